"""Everything that can be timed.

A cell is named tool/filter/backend/size, then +variant for each thing that makes it a row of its
own, then @tuning for a setting of which only the fastest value counts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

Settings = dict[str, str | int | float]

PRESETS = ("veryfast", "fast", "base", "slow", "veryslow")
ROUTES = ("library", "command", "pipe", "plugin")
VSAVD_THREADS = (1, 4, 16)
# By temporal radius, nlm-ispc's best for luma PSNR on the footage. FFmpeg's is 0.9 times as much.
NLM_STRENGTHS = {0: 8.0, 2: 10.0}

NL4D: dict[str, Settings] = {f"nl4d-{preset}": {"preset": preset} for preset in PRESETS}
NLMEANS: dict[str, Settings] = {f"nlmeans-{preset}": {"preset": preset} for preset in PRESETS}
PLAIN_NLM: dict[str, Settings] = {
    f"nlm-r{radius}": {
        "variant": "fast",
        "search_radius": 2,
        "patch_radius": 4,
        "temporal_radius": radius,
        "strength": strength,
    }
    for radius, strength in NLM_STRENGTHS.items()
}
FILTERS = NL4D | NLMEANS | PLAIN_NLM
BM3D: dict[str, Settings] = {
    "two-pass": {"passes": 2, "block_step": 4},
    "one-pass": {"passes": 1, "block_step": 8},
}
FFMPEG: dict[str, Settings] = {
    "nlm-r0": {"graph": f"nlmeans=s={0.9 * NLM_STRENGTHS[0]:g}:p=9:r=5"},
    "hqdn3d": {"graph": "hqdn3d=16:8:4:3"},
}


@dataclass(frozen=True)
class Cell:
    tool: str
    filter: str
    backend: str
    size: str
    settings: Settings = field(default_factory=dict)
    suffix: str = ""
    short: bool = False
    grain: bool = False  # Exports a grain table too.

    @property
    def name(self) -> str:
        return f"{self.tool}/{self.filter}/{self.backend}/{self.size}{self.suffix}"

    @property
    def algorithm(self) -> str:
        return "nl4d" if self.filter in NL4D else "nlmeans"

    def having(self, mark: str, setting: str, value: str | int) -> "Cell":
        suffix = f"{self.suffix}{mark}{setting}={value}"
        return replace(self, settings=self.settings | {setting: value}, suffix=suffix)

    def shortened(self) -> "Cell":
        return replace(self, short=True, suffix=self.suffix + "+short")


def row_of(name: str) -> str:
    return name.partition("@")[0]


def our_cells(size: str, threads: int) -> Iterator[Cell]:
    for route, name, backend in product(ROUTES, FILTERS, ("cuda", "opencl", "cpu")):
        cell = Cell(route, name, backend, size, FILTERS[name] | {"accelerators": backend})
        yield cell
        if route in ("command", "plugin"):
            yield cell.shortened()
        if route == "command":
            yield replace(cell, grain=True, suffix="+grain")
        if route == "library" and name in PLAIN_NLM:
            yield cell.having("+", "patch_radius", 16)
        if route == "library" and backend == "cpu":
            yield from (cell.having("+", "isa", isa) for isa in ("baseline", "avx2", "avx512"))
            counts = (1 << power for power in range((threads - 1).bit_length()))
            yield from (cell.having("+", "threads", count) for count in counts)


def gpu_peer_cells(size: str) -> Iterator[Cell]:
    for name, backend in product(FILTERS, ("cuda", "vulkan")):
        cell = Cell("vsavd", name, backend, size, FILTERS[name] | {"accelerators": backend})
        yield from (cell.having("@", "vs_threads", count) for count in VSAVD_THREADS)
        yield from (cell.shortened().having("@", "vs_threads", count) for count in VSAVD_THREADS)
    for tool, name, streams in product(("nlm-cuda", "vszipcu"), PLAIN_NLM, (2, 4, 8)):
        yield Cell(tool, name, "cuda", size, PLAIN_NLM[name]).having("@", "num_streams", streams)
    for name, settings in BM3D.items():
        yield Cell("bm3dcuda", name, "cuda", size, settings)
        fused = Cell("vszipcu", name, "cuda", size, settings | {"fast_fused": 1})
        yield from (fused.having("@", "num_streams", streams) for streams in (4, 8))


def cpu_peer_cells(size: str) -> Iterator[Cell]:
    for tool, filters in (("bm3dcpu", BM3D), ("nlm-ispc", PLAIN_NLM), ("ffmpeg", FFMPEG)):
        yield from (Cell(tool, name, "cpu", size, settings) for name, settings in filters.items())
    yield Cell("mvtools", "degrain2", "cpu", size)
    yield Cell("vapoursynth", "copy", "cpu", size)
    yield Cell("cat", "copy", "cpu", size)


def all_cells(sizes: list[str], threads: int) -> Iterator[Cell]:
    for size in sizes:
        yield from our_cells(size, threads)
        yield from gpu_peer_cells(size)
        yield from cpu_peer_cells(size)
