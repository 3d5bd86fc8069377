"""Makes a grainy clip, cleans it, and shows the result.

demo.py COMMAND FOLDER
"""

import subprocess
import sys
import time
from pathlib import Path

import landscape
import numpy as np

FRAMES = 48
HEADER = f"YUV4MPEG2 W{landscape.WIDTH} H{landscape.HEIGHT} F24:1 Ip A1:1 C420jpeg\n".encode()
MARKER = b"FRAME\n"
LUMA_SIZE = landscape.WIDTH * landscape.HEIGHT


def to_yuv(rgb: np.ndarray) -> list[np.ndarray]:
    """Limited-range 4:2:0, with the BT.601 matrix that players assume at this size."""
    red, green, blue = rgb
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    chroma = np.array([(blue - luma) / 1.772, (red - luma) / 1.402])
    halved = chroma.reshape(2, landscape.HEIGHT // 2, 2, landscape.WIDTH // 2, 2).mean((2, 4))
    return [16 + 219 * luma, *(128 + 224 * halved)]


def grain(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Noise of deviation 1, a little coarser than a pixel."""
    noise = rng.standard_normal(shape, np.float32)
    for axis in (0, 1):
        noise += 0.25 * (np.roll(noise, 1, axis) + np.roll(noise, -1, axis))
    return noise / float(noise.std())


def add_grain(rng: np.random.Generator, planes: list[np.ndarray]) -> list[np.ndarray]:
    deviations = [13 - 7 * planes[0] / 255, 4, 4]
    return [p + d * grain(rng, p.shape) for p, d in zip(planes, deviations, strict=True)]


def to_samples(planes: list[np.ndarray]) -> np.ndarray:
    samples: np.ndarray = np.concatenate([plane.ravel() for plane in planes]).round()
    return samples.clip(0, 255).astype(np.uint8)


def write_clip(path: Path, frames: list[np.ndarray]) -> None:
    path.write_bytes(HEADER + b"".join(MARKER + frame.tobytes() for frame in frames))


def luma_psnr(path: Path, clean: list[np.ndarray]) -> float:
    body = np.frombuffer(path.read_bytes().partition(b"\n")[2], np.uint8)
    frames = body.reshape(FRAMES, -1)[:, len(MARKER) :]
    errors = [
        np.mean((frame[:LUMA_SIZE].astype(np.float32) - truth[:LUMA_SIZE]) ** 2)
        for frame, truth in zip(frames, clean, strict=True)
    ]
    return float(np.mean(10 * np.log10(255**2 / np.array(errors))))


def run(*words: str | Path) -> float:
    """Shows a command, runs it and returns the seconds that it took."""
    print("$", *words, flush=True)
    start = time.perf_counter()
    subprocess.run([*words, "--overwrite"], check=True)
    return time.perf_counter() - start


def main() -> None:
    command, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    noisy, cleaned, sheet = (folder / name for name in ("noisy.y4m", "cleaned.y4m", "compare.png"))

    print(f"Drawing {FRAMES} frames of {landscape.WIDTH}x{landscape.HEIGHT} and adding grain")
    rng = np.random.default_rng(1)
    pictures = [to_yuv(rgb) for rgb in landscape.frames(FRAMES)]
    clean = [to_samples(planes) for planes in pictures]
    write_clip(noisy, [to_samples(add_grain(rng, planes)) for planes in pictures])

    seconds = run(command, "nl4d", "-i", noisy, "-o", cleaned)
    print(
        f"Luma PSNR: {luma_psnr(noisy, clean):.2f} dB before, {luma_psnr(cleaned, clean):.2f} dB "
        f"after, at {FRAMES / seconds:.0f} fps with start-up"
    )
    view = ["--frame", "24", "--crop", "280x290+330+55", "--gain", "2"]
    run(command, "compare", "-i", noisy, *view, "-o", sheet)
    print(f"Open {sheet} to see the source, the result and what was removed.")


if __name__ == "__main__":
    main()
