"""Starts each kind of cell and turns what it did into figures."""

import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import psutil

from bench import y4m
from bench.cells import Cell
from bench.footage import PERIOD, SCORED, Footage
from bench.machine import gpu_memory_free
from bench.timing import CellError, Child, Limits, Timing, steady_fps

WARMING_FRAMES = 24
WARMING_BYTES = 4 << 30  # Of GPU memory, allowed for each process.
ENDLESS_FRAMES = 1_000_000
FILE_BYTES = {"cpu": 1 << 30, "cuda": 6 << 30, "opencl": 6 << 30}
UNBATCHED_TOOLS = ("library", "command", "pipe")
PIPED_TOOLS = ("pipe", "cat", "ffmpeg")


@dataclass(frozen=True)
class Run:
    cell: Cell
    footage: Footage
    build: Path
    limits: Limits
    frames: int
    folder: Path

    @property
    def sample(self) -> Path:
        return self.folder / "sample.y4m"

    def start(self, argv: list[Any], **streams: Any) -> Child:
        return Child([str(word) for word in argv], self.folder / "log", **streams)


def option_words(cell: Cell, prefix: str) -> list[str]:
    pairs = ((prefix + name.replace("_", "-"), str(value)) for name, value in cell.settings.items())
    return [word for pair in pairs for word in pair]


def library_argv(run: Run) -> list[Any]:
    form = run.footage.format
    return [
        *(run.build / "bench/library", run.footage.noisy, form.width, form.height, form.depth),
        *(run.frames, run.sample, SCORED.stop, run.cell.algorithm, *option_words(run.cell, "")),
    ]


def graph_argv(run: Run) -> list[Any]:
    job = {
        "tool": run.cell.tool,
        "algorithm": run.cell.algorithm,
        "settings": run.cell.settings,
        "plugin": str(run.build / "vapoursynth/libvsunfleck.so"),
        "input": str(run.footage.noisy),
        "frames": run.frames,
        "sample": str(run.sample),
        "sample_frames": SCORED.stop,
        "cache_megabytes": psutil.virtual_memory().total >> 21,
    }
    return [sys.executable, "-m", "bench.graphs", json.dumps(job)]


def command_argv(run: Run, source: Path | str) -> list[Any]:
    cell = run.cell
    if cell.tool == "cat":
        return ["cat", source]
    if cell.tool == "ffmpeg":
        output = ["-strict", "-1", "-f", "yuv4mpegpipe", "-"]
        return ["ffmpeg", "-v", "error", "-i", source, "-vf", cell.settings["graph"], *output]
    table = ["--export-av1-fgs", run.folder / "grain.tbl", "--overwrite"] if cell.grain else []
    return [run.build / "unfleck", cell.algorithm, "-i", source, *option_words(cell, "--"), *table]


def time_ticks(run: Run, argv: list[Any]) -> Timing:
    """For programs that write a byte for each frame and save their own sample."""
    run.sample.write_bytes(run.footage.format.header)
    with (run.folder / "ticks").open("wb") as ticks:
        child = run.start(argv, stdout=ticks)
        return child.watch(lambda: os.fstat(ticks.fileno()).st_size, run.limits)


def feed(run: Run, pipe: IO[bytes]) -> None:
    frames = y4m.read(run.footage.noisy)[1]
    with suppress(BrokenPipeError), pipe:
        pipe.write(run.footage.format.header)
        for number in range(run.frames):
            pipe.write(frames[number % PERIOD].data)


def time_pipe(run: Run) -> Timing:
    frame_bytes, received = run.footage.format.frame_bytes, 0

    def receive(pipe: IO[bytes]) -> None:
        nonlocal received
        buffer = memoryview(bytearray(1 << 20))
        with pipe, run.sample.open("wb") as sample:
            while count := os.readv(pipe.fileno(), [buffer]):
                if received < (SCORED.stop + 1) * frame_bytes:
                    sample.write(buffer[:count])
                received += count

    child = run.start(command_argv(run, "-"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.process.stdin
    assert child.process.stdout
    with ThreadPoolExecutor() as threads:
        threads.submit(feed, run, child.process.stdin)
        threads.submit(receive, child.process.stdout)
        return child.watch(lambda: received // frame_bytes, run.limits)


def time_file(run: Run) -> Timing:
    """From a file to /dev/null. That leaves nothing to score, so a short piped run comes first."""
    time_pipe(replace(run, frames=PERIOD, limits=replace(run.limits, seconds=0)))
    frame_bytes = run.footage.format.frame_bytes
    source = run.footage.looped(min(run.frames, FILE_BYTES[run.cell.backend] // frame_bytes))
    child = run.start(command_argv(run, source), stdout=subprocess.DEVNULL)
    return child.watch(lambda: child.figure("io", "wchar") // frame_bytes, run.limits)


def time_cell(run: Run) -> Timing:
    if run.cell.tool in PIPED_TOOLS:
        return time_pipe(run)
    if run.cell.tool == "command":
        return time_file(run)
    return time_ticks(run, library_argv(run) if run.cell.tool == "library" else graph_argv(run))


def figures_of(run: Run) -> dict[str, Any]:
    timing = time_cell(run)
    if not timing.progress:
        raise CellError("no frame came out")
    batch = run.limits.batch
    fps = run.frames / timing.seconds if run.cell.short else steady_fps(timing.progress, batch)
    return {
        "fps": round(fps, 2),
        "psnr": round(run.footage.psnr(run.sample), 2),
        "first_frame_s": round(timing.progress[0][0], 3),
        "host_mb": round(timing.host_mb),
        "gpu_mb": round(timing.gpu_mb),
    }


def measure(
    cell: Cell, footage: Footage, build: Path, limits: Limits, short_frames: int = 64
) -> dict[str, Any]:
    """A cell's figures, or under "error" the reason why it has none."""
    # A run lasts three batches or more, which must hold the scored frames.
    threads = int(cell.settings.get("vs_threads", limits.batch))
    batch = max(SCORED.stop // 2, 0 if cell.tool in UNBATCHED_TOOLS else threads)
    if cell.tool == "vapoursynth":
        batch = max(batch, PERIOD)  # Loading the footage would be most of its time.
    limits = replace(limits, batch=batch, seconds=math.inf if cell.short else limits.seconds)
    frames = short_frames if cell.short else ENDLESS_FRAMES
    try:
        with TemporaryDirectory(dir=footage.noisy.parent) as folder:
            return figures_of(Run(cell, footage, build, limits, frames, Path(folder)))
    except (CellError, OSError) as error:
        return {"error": str(error)}


def kernels_of(cell: Cell) -> tuple[str, ...] | None:
    """The same for cells that compile the same kernels on first use; None if it compiles none."""
    if cell.tool == "vsavd":
        return cell.filter, cell.backend, cell.size
    return (cell.algorithm,) if cell.backend == "opencl" else None


def warm_caches(
    cells: list[Cell], clips: dict[str, Footage], build: Path, limits: Limits
) -> dict[str, dict[str, Any]]:
    """Briefly runs the cells that compile, side by side. Returns the errors of those that fail."""
    firsts = {kernels_of(cell): cell for cell in reversed(cells) if kernels_of(cell)}

    def warm(cell: Cell) -> dict[str, Any]:
        return measure(replace(cell, short=True), clips[cell.size], build, limits, WARMING_FRAMES)

    side_by_side = min(os.cpu_count() or 1, gpu_memory_free() // WARMING_BYTES)
    with ThreadPoolExecutor(max(side_by_side, 1)) as pool:
        warmed = dict(zip(firsts, pool.map(warm, firsts.values()), strict=True))
    found = {cell.name: warmed.get(kernels_of(cell), {}) for cell in cells}
    return {name: figures for name, figures in found.items() if "error" in figures}
