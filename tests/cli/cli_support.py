"""Runs the command and FFmpeg's tools, and makes clips."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
UNFLECK = os.environ.get("UNFLECK", str(ROOT / "build" / "unfleck"))

# Leaves every sample as it was, so that a test sees only what reading and writing did.
COPY = "nlmeans --preset veryfast --keep-grain 1"


def words(line):
    return shlex.split(line) if isinstance(line, str) else line


def attempt(line, **options):
    options = {"stdout": subprocess.PIPE, "timeout": 60} | options
    result = subprocess.run([UNFLECK, *words(line)], stderr=subprocess.PIPE, check=False, **options)
    result.stderr = result.stderr.decode()
    return result


def unfleck(line, **options):
    result = attempt(line, **options)
    assert result.returncode == 0, result.stderr
    return result


def refusal(line, **options):
    """The last line that a failing run prints."""
    result = attempt(line, **options)
    assert result.returncode in (1, 2), result.stderr
    return result.stderr.splitlines()[-1]


def tool(name, line, **options):
    result = subprocess.run([name, *words(line)], capture_output=True, check=False, **options)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def ffmpeg(line):
    return tool("ffmpeg", f"-v error -nostdin -y {line}")


def pattern(frames, size="64x48"):
    """FFmpeg's input flags for a moving pattern at 25 fps with fresh noise in each frame."""
    return f"-f lavfi -i testsrc=s={size}:d={frames / 25},format=yuv420p,noise=alls=12:allf=t"


def decode(path, flags=""):
    return ffmpeg(f"-i {path} -map 0:V:0 -fps_mode passthrough {flags} -f rawvideo -")


def probe(path):
    flags = "-show_streams -show_chapters -show_format -show_packets -show_data_hash md5"
    return json.loads(tool("ffprobe", f"-v error -of json {flags} {path}"))


def packets(report, index):
    return [packet for packet in report["packets"] if packet["stream_index"] == index]


def times(report, index=0):
    return sorted(float(packet["pts_time"]) for packet in packets(report, index))


def hashes(report, index):
    return [packet["data_hash"] for packet in packets(report, index)]


def files():
    return sorted(path.name for path in Path().iterdir())


def noisy_frames(count, samples=32 * 24 * 3 // 2, depth=8):
    codes = np.random.default_rng(1).normal(120, 8, (count, samples))
    if depth == 32:
        return [row.tobytes() for row in (codes / 512).astype("<f4")]
    scaled = (codes * (1 << depth - 8)).astype("u1" if depth == 8 else "<u2")
    return [row.tobytes() for row in scaled]


def y4m(frames, tags="W32 H24 F25:1 Ip A1:1 C420jpeg", marker=b"FRAME\n"):
    return f"YUV4MPEG2 {tags}\n".encode() + b"".join(marker + frame for frame in frames)


def save(name, data):
    Path(name).write_bytes(data)
    return data


def header(stream):
    return stream.partition(b"\n")[0].decode()


def body(stream):
    return stream.partition(b"\n")[2]


def samples(stream):
    return body(stream).replace(b"FRAME\n", b"")
