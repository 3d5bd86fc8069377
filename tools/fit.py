"""Fits the constants marked UF_TUNED to footage whose clean form is known.

    meson setup build/tuning -Dc_args=-DUF_TUNING && ninja -C build/tuning unfleck
    python -m tools.fit 'build/tuning/unfleck nl4d' FOLDER src/nl4d/shrinkage.c

FOLDER holds 4:2:0 clips: NAME.clean.y4m, and any number of noisy NAME.KIND.y4m. The named sources
are rewritten after each round. The score is luma's mean PSNR plus a third of chroma's.
"""

import argparse
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench import y4m

MARK = re.compile(r"UF_TUNED\((\w+), ([\d.]+)f?\)")
LEAST_GAIN = 0.0005  # In dB; less is chance.

Constants = dict[str, float]


def psnr(command: list[str], noisy: Path, constants: Constants) -> tuple[float, float]:
    """Luma's and chroma's, each the mean over frames."""
    environment = os.environ | {f"UF_{name}": str(value) for name, value in constants.items()}
    with tempfile.NamedTemporaryFile() as cleaned:
        argv = [*command, "--threads", "1", "-i", str(noisy)]
        subprocess.run(argv, stdout=cleaned, stderr=subprocess.DEVNULL, env=environment, check=True)
        form, result = y4m.read(Path(cleaned.name))
        truth = y4m.read(noisy.with_name(noisy.name.split(".")[0] + ".clean.y4m"))[1]
        errors = []
        for got, wanted in zip(result, truth, strict=True):
            pairs = zip(form.planes(got), form.planes(wanted), strict=True)
            y, u, v = (np.mean(np.square(a.astype(np.float32) - b)) for a, b in pairs)
            errors.append((y, (u + v) / 2))
    luma, chroma = np.mean(10 * np.log10((2**form.depth - 1) ** 2 / np.maximum(errors, 1e-6)), 0)
    return float(luma), float(chroma)


def improve(score: Callable[[Constants], float], constants: Constants, step: float) -> float:
    """Moves each constant in turn, by factors of `step`, for as long as the score rises."""
    best = score(constants)
    for name in constants:
        start = constants[name]
        for factor in (step, 1 / step):
            while True:
                value = float(f"{constants[name] * factor:.3g}")
                trial = score(constants | {name: value})
                if trial < best + LEAST_GAIN:
                    break
                best, constants[name] = trial, value
            if constants[name] != start:
                break
        print(f"{best:.4f} {name}={constants[name]}", flush=True)
    return best


def rewrite(source: Path, constants: Constants) -> None:
    def marked(match: re.Match[str]) -> str:
        return f"UF_TUNED({match[1]}, {constants[match[1]]}f)"

    source.write_text(MARK.sub(marked, source.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", type=shlex.split)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--steps", type=float, nargs="+", default=[1.3, 1.15, 1.07])
    args = parser.parse_args()

    clips = [p for p in sorted(args.folder.glob("*.y4m")) if not p.name.endswith(".clean.y4m")]
    marks = (mark for source in args.sources for mark in MARK.findall(source.read_text()))
    constants = {name: float(value) for name, value in marks}

    def score(trial: Constants) -> float:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            luma, chroma = np.mean([*pool.map(lambda c: psnr(args.command, c, trial), clips)], 0)
        return float(luma + chroma / 3)

    for step in args.steps:
        improve(score, constants, step)
        for source in args.sources:
            rewrite(source, constants)


if __name__ == "__main__":
    main()
