"""Small clips with known grain, and the command."""

import os
import subprocess
from pathlib import Path

import numpy as np

from bench import footage
from bench.y4m import Format

UNFLECK = Path(os.environ.get("UNFLECK_BUILD", Path(__file__).parents[2] / "build")) / "unfleck"
CPU = ["-A", "cpu", "--threads", "1"]
FORMAT = Format(256, 144, 8)
CUT, LENGTH = 12, 24
SIGMAS = (2, 8)
CORRELATION = 2 * footage.GRAIN_TAP / (1 + 2 * footage.GRAIN_TAP**2)


def run(*words, status=0, **settings):
    argv = [UNFLECK, *map(str, words), *CPU]
    result = subprocess.run(argv, capture_output=True, timeout=120, **settings)
    assert result.returncode == status, result.stderr
    return result


def refusal(*words, **settings):
    return run(*words, status=1, **settings).stderr.decode()


def write_two_scenes(path, form=FORMAT, sigmas=SIGMAS):
    rng, scene = np.random.default_rng(1), footage.drawn_scene(form)
    with path.open("wb") as file:
        file.write(form.header)
        for n in range(LENGTH):
            planes = [p if n < CUT else 256 - p[::-1, ::-1] for p in scene(n)]
            noisy = [p + sigmas[n >= CUT] * footage.grain(rng, *p.shape) for p in planes]
            file.write(footage.encode(form, noisy))
    return path


def entries(table):
    """The start, the end and the switch of each entry."""
    lines = table.read_text().splitlines()
    assert lines[0] == "filmgrn1"
    return [tuple(map(int, line.split()[1:4])) for line in lines if line.startswith("E ")]


def ffmpeg(*words):
    argv = ["ffmpeg", "-v", "error", "-nostdin", *map(str, words)]
    return subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout


def read_png(path):
    """Rows, columns and RGB."""
    _, size, _, samples = ffmpeg("-i", path, "-c:v", "ppm", "-f", "image2pipe", "-").split(b"\n", 3)
    return np.frombuffer(samples, np.uint8).reshape(*map(int, size.split()[::-1]), 3).astype(int)
