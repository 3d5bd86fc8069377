"""Sends a grain table through a real encoder and decoder, and compares the grain with the truth.

python -m bench.grain [--encoder aomenc|PATH/SvtAv1EncApp] CLEAN.y4m NOISY.y4m [COMMAND ...]
"""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import y4m
from bench.y4m import Samples

BAND = 32  # Luma codes in a brightness band.
WELL_FILLED = 0.02  # The share of a plane's samples that a band must hold.

Video = list[Samples]  # Y, U and V, each [frame, row, column], in 8-bit codes.


@dataclass(frozen=True)
class Mismatch:
    """Synthesised grain against added grain in one plane. Each is the worst of its kind."""

    whole: float  # The relative error of the deviation.
    band: float  # The same within a brightness band.
    correlation: float  # The error of the correlation between neighbours, across or down.


def load(path: Path) -> Video:
    form, frames = y4m.read(path)
    planes = zip(*(form.planes(frame) for frame in frames), strict=True)
    return [np.array(plane, np.float32) / (1 << form.depth - 8) for plane in planes]


def subtract(video: Video, other: Video) -> Video:
    return [a - b for a, b in zip(video, other, strict=True)]


def encode(encoder: str, video: Path, table: Path) -> Path:
    stream, depth = video.with_suffix(".ivf"), y4m.read(video)[0].depth
    if Path(encoder).name == "aomenc":
        words = f"--rt --cpu-used=9 --end-usage=q --cq-level=20 --ivf --bit-depth={depth}".split()
        words += [f"--film-grain-table={table}", "-o", str(stream), str(video)]
    else:
        words = ["--preset", "10", "--crf", "20", "--fgs-table", str(table)]
        words += ["-i", str(video), "-b", str(stream)]
    subprocess.run([encoder, *words], check=True, capture_output=True)
    return stream


def synthesised_grain(stream: Path) -> Video:
    """What the decoder adds."""
    paths = [stream.with_suffix(f".{switch}.y4m") for switch in "10"]
    for switch, path in zip("10", paths, strict=True):
        subprocess.run(["dav1d", "-q", "--filmgrain", switch, "-i", stream, "-o", path], check=True)
    return subtract(load(paths[0]), load(paths[1]))


def correlations(grain: Samples) -> Samples:
    across, down = grain[:, :, 1:] * grain[:, :, :-1], grain[:, 1:] * grain[:, :-1]
    return np.array([across.mean(), down.mean()]) / max(float(np.mean(grain**2)), 1e-9)


def compare(synthesised: Video, added: Video, luma: Samples) -> list[Mismatch]:
    mismatches = []
    for index, (got, wanted) in enumerate(zip(synthesised, added, strict=True)):
        bands = (luma[:, ::2, ::2] if index else luma) // BAND
        masks = [bands == band for band in range(256 // BAND)]
        errors = [got[m].std() / wanted[m].std() - 1 for m in masks if m.mean() >= WELL_FILLED]
        shape = max(correlations(got) - correlations(wanted), key=abs)
        mismatches.append(Mismatch(got.std() / wanted.std() - 1, max(errors, key=abs), shape))
    return mismatches


def round_trip(command: list[str], encoder: str, noisy: Path, folder: Path) -> Video:
    """Cleans, encodes with the table and decodes. Leaves grain.tbl in the folder."""
    table, cleaned = folder / "grain.tbl", folder / "cleaned.y4m"
    files = ["-i", str(noisy), "-o", str(cleaned), "--export-av1-fgs", str(table)]
    subprocess.run([*command, *files, "--quiet", "--overwrite"], check=True)
    return synthesised_grain(encode(encoder, cleaned, table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="aomenc")
    parser.add_argument("clean", type=Path)
    parser.add_argument("noisy", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="default: build/unfleck nl4d")
    args = parser.parse_args()
    command = args.command or ["build/unfleck", "nl4d"]
    with tempfile.TemporaryDirectory() as folder:
        synthesised = round_trip(command, args.encoder, args.noisy, Path(folder))
    clean = load(args.clean)
    mismatches = compare(synthesised, subtract(load(args.noisy), clean), clean[0])
    for name, error in zip("YUV", mismatches, strict=True):
        print(
            f"{name}: deviation {error.whole:+.1%}, worst band {error.band:+.1%}, "
            f"correlation {error.correlation:+.3f}"
        )


if __name__ == "__main__":
    main()
