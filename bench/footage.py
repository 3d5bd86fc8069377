"""Moving footage with fresh grain in every frame, and the score of a cleaned copy."""

import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import y4m
from bench.y4m import Format, Samples

SIZES = {
    "480p": Format(854, 480, 8),
    "1080p": Format(1920, 1080, 8),
    "4k": Format(3840, 2160, 10),
}
PERIOD = 32  # Longer than any temporal window, so that none holds the same grain twice.
SCORED = range(8, 12)
GRAIN_SIGMAS = (6.0, 3.0, 3.0)
GRAIN_TAP = 0.25

Scene = Callable[[int], list[Samples]]  # A frame's number to its planes, in 8-bit units.


@dataclass(frozen=True)
class Footage:
    format: Format
    noisy: Path
    clean: Path

    def psnr(self, cleaned: Path) -> float:
        """Mean luma PSNR over the scored frames of a y4m file."""
        peak = 2**self.format.depth - 1
        result, truth = y4m.read(cleaned)[1], y4m.read(self.clean)[1]
        errors = []
        for n in SCORED:
            got, wanted = (self.format.planes(frames[n])[0] for frames in (result, truth))
            errors.append(np.mean((got.astype(np.float32) - wanted) ** 2))
        return float(np.mean(10 * np.log10(peak**2 / np.maximum(errors, 1e-6))))

    def looped(self, frames: int) -> Path:
        """The noisy clip at this length, or as long as fits in a quarter of the free storage."""
        path = self.noisy.with_suffix(f".{frames}.y4m")
        if not path.exists():
            room = shutil.disk_usage(path.parent).free // 4 // self.format.frame_bytes
            source = y4m.read(self.noisy)[1]
            with path.open("wb") as file:
                file.write(self.format.header)
                file.writelines(source[n % PERIOD].data for n in range(min(frames, room)))
        return path


def texture(rng: np.random.Generator, height: int, width: int) -> Samples:
    """Patches with sharp edges, from flat to rough, whose spectrum falls as a photograph's does."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    phases = np.exp(2j * np.pi * rng.random(frequency.shape, np.float32))
    detail = np.fft.irfft2(phases / (frequency + 0.005) ** 1.5, (height, width))
    detail /= detail.std()
    picture = detail * 0.15
    for _ in range(300):
        top, left = rng.integers((height, width))
        rows, columns = rng.integers(2, height // 4, 2)
        patch = np.s_[top : top + rows, left : left + columns]
        picture[patch] = rng.normal(0, 0.8) + rng.exponential(0.2) * detail[patch]
    return np.asarray(np.tanh(picture * 0.6), np.float32)


def view(canvas: Samples, top: float, left: float, height: int, width: int) -> Samples:
    """A crop at a fractional position."""
    y, x = int(top), int(left)
    crop = canvas[y : y + height + 1, x : x + width + 1]
    rows = crop[:-1] + (crop[1:] - crop[:-1]) * np.float32(top - y)
    return np.asarray(rows[:, :-1] + (rows[:, 1:] - rows[:, :-1]) * np.float32(left - x))


def draw(canvas: Samples, height: int, width: int, number: int) -> Samples:
    """A circling camera and three discs that circle against it, so that the clip loops."""
    angle, radius, size = 2 * np.pi * number / PERIOD, height / 40, height // 4
    picture = view(
        canvas, radius * (1 + np.sin(angle)), radius * (1 + np.cos(angle)), height, width
    )
    axis = np.linspace(-1, 1, size)
    disc = np.hypot(axis[:, None], axis) < 1
    for i in (1, 2, 3):
        top = int(height * 3 / 8 + i * radius * np.cos(angle + i))
        left = int(width * i / 4 - size / 2 + i * radius * np.sin(angle + i))
        skin = -canvas[:size, i * size : (i + 1) * size]
        np.copyto(picture[top : top + size, left : left + size], skin, where=disc)
    return picture


def drawn_scene(form: Format) -> Scene:
    rng = np.random.default_rng(0)
    shapes = [(form.height >> shift, form.width >> shift) for shift in (0, 1, 1)]
    canvases = [
        texture(rng, height * 9 // 8, width * 9 // 8) * contrast
        for (height, width), contrast in zip(shapes, (100, 30, 30), strict=True)
    ]
    return lambda n: [128 + draw(c, *shape, n) for c, shape in zip(canvases, shapes, strict=True)]


def filmed_scene(form: Format, frames: Samples) -> Scene:
    if len(frames) < PERIOD:
        raise ValueError(f"the footage has {len(frames)} frames and needs {PERIOD}")
    return lambda n: [p / np.float32(1 << form.depth - 8) for p in form.planes(frames[n])]


def grain(rng: np.random.Generator, height: int, width: int) -> Samples:
    """Gaussian noise of deviation 1 in which neighbours correlate."""
    noise = rng.standard_normal((height + 2, width + 2), np.float32)
    noise = noise[1:-1] + GRAIN_TAP * (noise[:-2] + noise[2:])
    noise = noise[:, 1:-1] + GRAIN_TAP * (noise[:, :-2] + noise[:, 2:])
    return np.asarray(noise / (1 + 2 * GRAIN_TAP**2))


def encode(form: Format, planes: list[Samples]) -> bytes:
    codes = (np.clip(np.rint(p * (1 << form.depth - 8)), 0, 2**form.depth - 1) for p in planes)
    return y4m.FRAME + b"".join(plane.astype(form.dtype).tobytes() for plane in codes)


def write(footage: Footage, scene: Scene) -> None:
    def render(number: int) -> tuple[bytes, bytes]:
        rng, clean = np.random.default_rng(number), scene(number)
        noisy = [p + s * grain(rng, *p.shape) for p, s in zip(clean, GRAIN_SIGMAS, strict=True)]
        truth = encode(footage.format, clean) if number < SCORED.stop else b""
        return truth, encode(footage.format, noisy)

    with (
        footage.clean.open("wb") as clean_file,
        footage.noisy.open("wb") as noisy_file,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        clean_file.write(footage.format.header)
        noisy_file.write(footage.format.header)
        for clean, noisy in pool.map(render, range(PERIOD)):
            clean_file.write(clean)
            noisy_file.write(noisy)


def make(folder: Path, size: str, own: Path | None) -> Footage:
    """Draws footage of a named size or, for the size "own", adds grain to a clean y4m file."""
    if size == "own" and own:
        form, frames = y4m.read(own)
        scene = filmed_scene(form, frames)
    else:
        form = SIZES[size]
        scene = drawn_scene(form)
    footage = Footage(form, folder / f"{size}.y4m", folder / f"{size}-clean.y4m")
    write(footage, scene)
    return footage
