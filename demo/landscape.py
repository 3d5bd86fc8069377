"""A clean moving clip, drawn from noise: balloons over a valley, filmed from a moving car."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

WIDTH, HEIGHT = 960, 540
CANVAS = WIDTH + 320  # Room for the fastest layer to slide.

Colour = tuple[float, float, float]


@dataclass
class Layer:
    """Premultiplied RGBA planes whose corner starts at (left, top) and slides to the left."""

    planes: np.ndarray
    left: int
    top: int
    speed: float


def layer(rgb: np.ndarray, alpha: np.ndarray, left: int, top: int, speed: float) -> Layer:
    alpha = np.clip(alpha, 0, 1)
    return Layer(np.concatenate([rgb * alpha, alpha[None]]).astype(np.float32), left, top, speed)


def paint(colour: Colour) -> np.ndarray:
    return np.array(colour)[:, None, None]


def mix(under: np.ndarray, over: np.ndarray, amount: np.ndarray) -> np.ndarray:
    mixed: np.ndarray = under + (over - under) * np.clip(amount, 0, 1)
    return mixed


def fractal(rng: np.random.Generator, rows: int, decay: float, stretch: float = 1) -> np.ndarray:
    """Noise of deviation 1 whose amplitude falls as frequency to the power `decay`."""
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(CANVAS) * stretch)
    spectrum = np.fft.rfft2(rng.normal(size=(rows, CANVAS))) / (frequency + 0.004) ** decay
    field = np.fft.irfft2(spectrum)
    unit: np.ndarray = (field - field.mean()) / field.std()
    return unit


def sky(rng: np.random.Generator) -> Layer:
    y, x = np.mgrid[:HEIGHT, :CANVAS]
    rgb = mix(paint((0.13, 0.24, 0.48)), paint((0.62, 0.55, 0.66)), y / 190)
    rgb = mix(rgb, paint((0.95, 0.68, 0.42)), (y - 130) / 170)
    rgb = mix(rgb, paint((0.97, 0.9, 0.7)), np.exp(-np.hypot(x - 170, y - 230) / 110))
    vapour = fractal(rng, HEIGHT, 1.9, stretch=3.5)
    underside = 0.5 + 1.1 * (vapour - np.roll(vapour, -4, 0))
    cloud = mix(paint((0.42, 0.36, 0.52)), paint((0.96, 0.72, 0.6)), underside)
    return layer(mix(rgb, cloud, 0.7 * (vapour - 0.3)), np.ones(y.shape), 0, 0, 0.3)


def mountains(rng: np.random.Generator) -> Layer:
    top, rows = 150, 300
    y = np.arange(rows)[:, None]
    ridge = 45 + 38 * np.abs(fractal(rng, 1, 1.6, stretch=4))
    relief = fractal(rng, rows, 2.0, stretch=0.7) - 1.5 * np.abs(fractal(rng, rows, 2.2, 0.6))
    light = 0.45 + 2.6 * np.gradient(relief, axis=1)
    rock = mix(paint((0.17, 0.18, 0.33)), paint((0.6, 0.42, 0.42)), light)
    snow = mix(paint((0.45, 0.5, 0.72)), paint((0.97, 0.82, 0.75)), light)
    rgb = mix(rock, snow, (100 - y) / 14 + 1.6 * fractal(rng, rows, 1.4))
    return layer(mix(rgb, paint((0.6, 0.54, 0.64)), (y - 90) / 190), y - ridge, 0, top, 0.7)


def forest(rng: np.random.Generator, top: int, size: int, colour: Colour, speed: float) -> Layer:
    """A hill of firs, each about `size` pixels tall."""
    rows = HEIGHT - top
    ground = 1.4 * size + 26 + 12 * np.clip(fractal(rng, 1, 2.5)[0], -2, 2)
    needles = fractal(rng, rows, 0.9, stretch=1.6)
    alpha = np.clip(np.arange(rows)[:, None] - ground, 0, 1)
    rgb = paint(colour) * (0.8 + 0.1 * needles)
    for sunk in np.sort(rng.uniform(0, 2.2 * size, 28000 // size)):
        centre, height = int(rng.integers(size, CANVAS - size)), size * rng.uniform(0.7, 1.3)
        tip = int(ground[centre] + sunk - height)
        area = np.s_[tip : min(tip + int(height), rows), centre - size : centre + size]
        down, across = np.mgrid[: needles[area].shape[0], -size:size]
        reach = down * (0.24 + 0.07 * np.sin(down * 55 / height) + 0.03 * needles[area]) + 0.6
        cover = np.clip(reach - np.abs(across), 0, 1) * np.clip((height - down) / size * 5, 0, 1)
        sun = np.clip(-across / reach.clip(1), 0, 1) * (1 - down / height) * rng.uniform(0.2, 1)
        tree = paint(colour) * (1.2 - 0.5 * down / height + 0.13 * needles[area])
        pixels = rgb[:, area[0], area[1]]
        pixels[:] = mix(pixels, mix(tree, paint((0.8, 0.62, 0.36)), sun), cover)
        alpha[area] = np.maximum(alpha[area], cover)
    return layer(rgb, alpha, 0, top, speed)


def balloon(left: int, top: int, radius: int, colours: list[Colour], speed: float) -> Layer:
    y, x = np.mgrid[-1.1 : 1.9 : 1 / radius, -1.2 : 1.2 : 1 / radius]
    half = np.where(y < 0.55, np.sqrt(np.clip(1 - y * y, 1e-4, 1)), 0.835 - (y - 0.55) * 0.78)
    envelope = np.minimum(np.minimum(half - np.abs(x), 1.36 - y), 1 - np.hypot(x, y.clip(None, 0)))
    longitude = np.arcsin(np.clip(x / half.clip(1e-2), -1, 1))
    gore = longitude * 12 / np.pi
    band = y * 4.5 + 0.5 * np.cos(longitude) + np.abs(gore % 2 - 1)
    palette = np.array(colours).T
    edge = np.clip(band % 1 * radius / 6, 0, 1)
    index = np.floor(band).astype(int)
    cloth = mix(palette[:, (index - 1) % len(colours)], palette[:, index % len(colours)], edge)
    light = 0.42 + 0.6 * np.cos(longitude + 0.6).clip(0) * (1 - 0.25 * y * y)
    cloth = cloth * light * (0.8 + 0.2 * np.abs(np.sin(gore * np.pi)) ** 0.5)
    ropes = np.minimum(0.007 - np.abs(np.abs(x) - 0.19 + 0.45 * (y - 1.36)), 0.14 - abs(y - 1.48))
    basket = np.minimum(0.09 - np.abs(x), 0.07 - np.abs(y - 1.67))
    rgb = mix(paint((0.24, 0.15, 0.1)), cloth, envelope * radius + 1.5)
    return layer(rgb, np.maximum.reduce([envelope, ropes, basket]) * radius + 0.5, left, top, speed)


def slide(planes: np.ndarray, fraction: float) -> np.ndarray:
    """Moves the planes left by a fraction of a pixel, with a cubic; they lose three columns."""
    t = fraction
    taps = (-t * (1 - t) ** 2, 2 - t * t * (5 - 3 * t), t + t * t * (4 - 3 * t), -t * t * (1 - t))
    columns = planes.shape[2] - 3
    moved: np.ndarray = np.sum(
        [w / 2 * planes[..., i : i + columns] for i, w in enumerate(taps)], 0
    )
    return moved


def draw(frame: np.ndarray, item: Layer, number: int) -> None:
    whole, fraction = divmod(item.speed * number, 1)
    left = item.left - int(whole)
    planes = slide(item.planes[..., max(-left, 0) : WIDTH - left + 3], fraction)
    area = frame[:, item.top : item.top + planes.shape[1], max(left, 0) :][..., : planes.shape[2]]
    area *= 1 - planes[3]
    area += planes[:3]


def frames(count: int) -> Iterator[np.ndarray]:
    """Up to 64 pictures, as R, G and B planes from 0 to 1."""
    rng = np.random.default_rng(7)
    red, gold, cream = (0.86, 0.2, 0.16), (0.96, 0.68, 0.16), (0.95, 0.9, 0.78)
    teal, navy = (0.1, 0.58, 0.62), (0.14, 0.22, 0.5)
    layers = [
        sky(rng),
        mountains(rng),
        balloon(640, 120, 26, [teal, cream, navy], 1.1),
        forest(rng, 330, 22, (0.26, 0.3, 0.42), 1.6),
        balloon(400, 60, 84, [red, gold, cream, teal, navy], 1.3),
        forest(rng, 350, 70, (0.13, 0.22, 0.21), 4.4),
    ]
    for number in range(count):
        frame = np.zeros((3, HEIGHT, WIDTH), np.float32)
        for item in layers:
            draw(frame, item, number)
        yield frame.clip(0, 1)
