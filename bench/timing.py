"""Times a process from outside, in the same way for every tool."""

import re
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.machine import gpu_memory_used

POLL_SECONDS = 0.004
MEMORY_POLL_SECONDS = 0.1
WARM_UP_SECONDS = 0.2
MEGABYTE = 1e6

Progress = list[tuple[float, int]]  # Seconds since the start, and frames done by then.


class CellError(Exception):
    """Costs one cell, and is reported as its result."""


@dataclass(frozen=True)
class Limits:
    seconds: float  # Of steady running.
    timeout: float
    batch: int  # Frames come in bursts of up to this many, one from each thread.


@dataclass(frozen=True)
class Timing:
    progress: Progress
    seconds: float
    host_mb: float
    gpu_mb: float


def steady_part(progress: Progress, batch: int) -> Progress:
    """What follows the warm-up, which takes a batch of frames and a moment."""
    return [p for p in progress if p[1] >= batch and p[0] >= progress[0][0] + WARM_UP_SECONDS]


def steady_fps(progress: Progress, batch: int) -> float:
    part = steady_part(progress, batch)
    if len(part) < 2:
        raise CellError("too few frames to time after the warm-up")
    return (part[-1][1] - part[0][1]) / (part[-1][0] - part[0][0])


def long_enough(progress: Progress, limits: Limits) -> bool:
    part = steady_part(progress, limits.batch)
    if not part:
        return False
    return (
        part[-1][0] - part[0][0] >= limits.seconds and part[-1][1] - part[0][1] >= 2 * limits.batch
    )


class Child:
    """A process under measurement, whose messages go to `log`."""

    def __init__(self, argv: list[str], log: Path, **streams: Any) -> None:
        self.log = log
        self.idle_gpu = gpu_memory_used()
        self.start = time.monotonic()
        with log.open("wb") as file:
            self.process = subprocess.Popen(argv, stderr=file, **streams)

    def figure(self, file: str, name: str) -> int:
        """A figure from /proc, or 0 once the process has gone."""
        with suppress(OSError):
            text = Path(f"/proc/{self.process.pid}/{file}").read_text()
            if found := re.search(rf"{name}:\s*(\d+)", text):
                return int(found[1])
        return 0

    def failure(self, what: str) -> CellError:
        last_words = " ".join(self.log.read_text(errors="replace").strip().splitlines()[-2:])
        return CellError(f"{what}: {last_words[-400:].strip()}" if last_words else what)

    def has_ended(self) -> bool:
        if code := self.process.poll():
            raise self.failure(f"killed by {signal.Signals(-code).name}" if code < 0 else "failed")
        return code is not None

    def watch(self, frames_done: Callable[[], int], limits: Limits) -> Timing:
        """Follows the process until it ends or has run long enough, and ends it."""
        try:
            return self.follow(frames_done, limits)
        finally:
            self.process.kill()
            self.process.wait()

    def follow(self, frames_done: Callable[[], int], limits: Limits) -> Timing:
        progress: Progress = []
        host = gpu = 0
        memory_due = 0.0
        while True:
            ended, frames, now = self.has_ended(), frames_done(), time.monotonic() - self.start
            advanced = frames > (progress[-1][1] if progress else 0)
            if advanced:
                progress.append((now, frames))
            if now >= memory_due:
                memory_due = now + MEMORY_POLL_SECONDS
                host = max(host, self.figure("status", "VmHWM") * 1024)
                gpu = max(gpu, gpu_memory_used() - self.idle_gpu)
            if ended or (advanced and long_enough(progress, limits)):
                return Timing(progress, now, host / MEGABYTE, gpu / MEGABYTE)
            if now > limits.timeout:
                raise self.failure(f"only {frames} frames after {limits.timeout:g} s")
            time.sleep(POLL_SECONDS)
