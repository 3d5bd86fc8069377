"""The speed and memory targets, and the verdict on each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from bench.cells import PRESETS
from bench.machine import Machine
from bench.results import Rows

UNITS = {"fps": " fps", "first_frame_s": " s", "host_mb": " MB", "psnr": " dB"}


@dataclass(frozen=True)
class Target:
    """A row's figure or, with `against`, its ratio to the one of those rows that `pick` picks."""

    text: str
    row: str
    goal: float
    against: tuple[str, ...] = ()
    metric: str = "fps"
    at_most: bool = False
    pick: Callable[[Iterable[Any]], Any] = max

    @property
    def unit(self) -> str:
        return "x" if self.against and self.metric != "psnr" else UNITS[self.metric]


def row(tool: str, backend: str, name: str = "nl4d-base", size: str = "1080p") -> str:
    return f"{tool}/{name}/{backend}/{size}"


def vsavd(name: str) -> tuple[str, ...]:
    return row("vsavd", "cuda", name), row("vsavd", "vulkan", name)


def cpu_targets(machine: Machine) -> Iterator[Target]:
    base, veryfast = row("library", "cpu"), row("library", "cpu", "nl4d-veryfast")
    two_pass, one_pass = (row("bm3dcpu", "cpu", name) for name in ("two-pass", "one-pass"))
    yield Target("CPU, against two-pass BM3DCPU", base, 20, (two_pass,))
    yield Target("CPU veryfast, against one-pass BM3DCPU", veryfast, 8, (one_pass,))
    yield Target("CPU veryfast, PSNR over one-pass BM3DCPU", veryfast, 0, (one_pass,), "psnr")
    yield Target("CPU, AVX2 against AVX-512", base + "+isa=avx2", 0.6, (base + "+isa=avx512",))
    yield Target("CPU, all threads against one", base, 0.8 * machine.cores, (base + "+threads=1",))
    yield Target("CPU, 4K against 1080p", row("library", "cpu", size="4k"), 1 / 4 / 1.2, (base,))
    yield Target("CPU, host memory", row("pipe", "cpu"), 400, metric="host_mb", at_most=True)
    command = row("command", "cpu")
    yield Target("Command on the CPU, with a grain table", command + "+grain", 0.9, (command,))
    for name, peer, goal in (("r0", "nlm-ispc", 3), ("r2", "nlm-ispc", 3), ("r0", "ffmpeg", 5)):
        ours, theirs = (row(tool, "cpu", f"nlm-{name}") for tool in ("library", peer))
        yield Target(f"CPU nlm-{name}, against {peer}", ours, goal, (theirs,))


def gpu_targets() -> Iterator[Target]:
    base = row("library", "cuda")
    yield Target("CUDA", base, 2000)
    yield Target("CUDA veryfast", row("library", "cuda", "nl4d-veryfast"), 4000)
    yield Target("CUDA, 4K 10-bit", row("library", "cuda", size="4k"), 450)
    yield Target("OpenCL against CUDA", row("library", "opencl"), 0.7, (base,))
    for preset in sorted(PRESETS, key=lambda preset: preset != "base"):
        ours, theirs = row("library", "cuda", f"nl4d-{preset}"), vsavd(f"nl4d-{preset}")
        yield Target(f"CUDA {preset}, against vsavd", ours, 4, theirs)
        text = f"CUDA {preset}, GPU memory against vsavd"
        yield Target(text, ours, 1, theirs, "gpu_mb", at_most=True, pick=min)
    for name, goal in (("nlm-r0", 5000), ("nlm-r2", 2000)):
        ours = row("library", "cuda", name)
        peers = (*vsavd(name), row("nlm-cuda", "cuda", name), row("vszipcu", "cuda", name))
        yield Target(f"CUDA {name}", ours, goal)
        yield Target(f"CUDA {name}, against the fastest peer", ours, 2, peers)


def command_targets() -> Iterator[Target]:
    command, cat = row("command", "cuda"), row("cat", "cpu", "copy")
    yield Target("Command on CUDA, file to /dev/null", command, 1200)
    yield Target("Command on CUDA, with a grain table", command + "+grain", 0.9, (command,))
    yield Target("Command on CUDA, pipe to pipe against cat", row("pipe", "cuda"), 0.85, (cat,))
    yield Target("Command on CUDA, first frame", command, 0.6, (), "first_frame_s", at_most=True)


def plugin_targets() -> Iterator[Target]:
    for backend, label in (("cuda", "Plugin on CUDA"), ("cpu", "Plugin on the CPU")):
        plugin = row("plugin", backend)
        bounds = row("library", backend), row("vapoursynth", "cpu", "copy")
        yield Target(f"{label}, against library or pass-through", plugin, 0.85, bounds, pick=min)
        yield Target(f"{label}, first frame", plugin, 1, metric="first_frame_s", at_most=True)
    for name in ("nl4d-base", "nlmeans-base", "nlm-r0"):
        text = f"Plugin on CUDA, {name} against vsavd"
        yield Target(text, row("plugin", "cuda", name), 2, vsavd(name))


def all_targets(machine: Machine) -> list[Target]:
    targets = [*gpu_targets(), *command_targets(), *plugin_targets(), *cpu_targets(machine)]
    return [target for target in targets if machine.gpu or "/cpu/" in target.row]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def judge(target: Target, rows: Rows) -> tuple[str, str]:
    """The figure and the verdict."""
    measured = {name: record for name, record in rows.items() if record.get(target.metric)}
    peers = [(measured[name][target.metric], name) for name in target.against if name in measured]
    if target.row not in measured or (target.against and not peers):
        return "", "not measured"
    value, notes = measured[target.row][target.metric], []
    if peers:
        theirs, name = target.pick(peers)
        value = value - theirs if target.metric == "psnr" else value / theirs
        notes = [f"without {name}" for name in target.against if name not in measured]
        if measured[name]["run"] != measured[target.row]["run"]:
            notes.append("from two runs")
    met = value <= target.goal if target.at_most else value >= target.goal
    return number(value) + target.unit, "; ".join(["met" if met else "**missed**", *notes])
