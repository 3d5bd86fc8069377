"""Which cells a run takes, and in what order."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import product

from bench.cells import Cell, row_of
from bench.machine import Machine
from bench.results import Record
from bench.targets import all_targets


def target_rows(machine: Machine) -> list[str]:
    return [row for target in all_targets(machine) for row in (target.row, *target.against)]


def survey_rows() -> Iterator[str]:
    """Each axis in turn, around the library at 1080p. Their whole product would take an hour."""
    yield "library/*/*/1080p"
    yield from (f"{tool}/*/*/1080p" for tool in ("bm3dcuda", "vszipcu", "mvtools", "ffmpeg"))
    for tool in ("command", "plugin", "vsavd"):
        yield f"{tool}/nl4d-base/*/1080p+short"
    for route in ("command", "plugin"):
        yield f"{route}/*-base/*/1080p"
    for size in ("480p", "4k"):
        yield f"library/*-base/*/{size}"
    yield "library/nlm-r0/*/1080p+patch_radius=16"
    yield "vsavd/nlmeans-*/*/1080p"
    for size, tool in product(("480p", "4k"), ("command", "plugin", "vsavd")):
        yield f"{tool}/nl4d-base/c*/{size}"


def matches(cell: Cell, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, p) for p in patterns for name in (cell.name, row_of(cell.name)))


def in_order(cells: list[Cell], patterns: Sequence[str]) -> list[Cell]:
    return list(
        {cell.name: cell for p in patterns for cell in cells if matches(cell, [p])}.values()
    )


def is_outrun(cell: Cell, records: list[Record]) -> bool:
    """Whether another thread count has won on this back end.

    vsavd takes one frame at a time whatever the filter, so one row is enough to tune it.
    """
    tried = [
        r for r in records if fnmatchcase(r["cell"], f"vsavd/*/{cell.backend}/*") and "fps" in r
    ]
    if cell.tool != "vsavd" or not tried:
        return False
    first = row_of(tried[0]["cell"])
    best = max((r for r in tried if row_of(r["cell"]) == first), key=lambda r: r["fps"])
    tuning = best["cell"].removeprefix(first)
    return row_of(cell.name) != first and cell.name != row_of(cell.name) + tuning
