"""Time unfleck beside its peers, and judge the figures against the targets."""

import argparse
import sys
import tempfile
import time
from dataclasses import asdict
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from bench import footage, report, results
from bench.cells import Cell, all_cells, row_of
from bench.machine import Machine, this_machine, versions
from bench.runs import measure
from bench.targets import all_targets
from bench.timing import Limits

ROOT = Path(__file__).parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("cells", nargs="*", help="patterns of names, run in this order (default: the targets')")
    add("--skip", action="append", default=[], metavar="PATTERN", help="leave these cells out")
    add("--list", action="store_true", help="print the cells' names and run nothing")
    add("--seconds", type=float, default=1.5, help="steady time for each cell (%(default)s)")
    add("--timeout", type=float, default=90, help="seconds before a cell fails (%(default)s)")
    add("--budget", type=float, help="start no cell after this many seconds")
    add("--footage", type=Path, metavar="Y4M", help='clean 4:2:0 footage for the size "own"')
    add("--build", type=Path, default=ROOT / "build", help="the build folder")
    add("--scratch", type=Path, default=Path("/dev/shm"), help="memory-backed (%(default)s)")
    add("--out", type=Path, help="results to add to (default: bench.json in the build folder)")
    add("--publish", type=Path, nargs="*", metavar="JSON", help="merge results and write the page")
    return parser.parse_args()


def matches(cell: Cell, pattern: str) -> bool:
    return fnmatchcase(cell.name, pattern) or fnmatchcase(row_of(cell.name), pattern)


def select(args: argparse.Namespace, machine: Machine) -> list[Cell]:
    cells = list(all_cells([*footage.SIZES, *(["own"] if args.footage else [])], machine.threads))
    for pattern in args.cells:
        if not any(matches(cell, pattern) for cell in cells):
            sys.exit(f"no cell matches {pattern}; --list '*' prints their names")
    patterns = args.cells or [row for t in all_targets(machine) for row in (t.row, *t.against)]
    chosen = {cell.name: cell for pattern in patterns for cell in cells if matches(cell, pattern)}
    return [cell for cell in chosen.values() if not any(matches(cell, p) for p in args.skip)]


def run(args: argparse.Namespace, machine: Machine, cells: list[Cell], scratch: Path) -> None:
    start, out = time.monotonic(), args.out or args.build / "bench.json"
    records = results.load(out) if out.exists() else []
    limits = Limits(args.seconds, args.timeout, max(machine.threads, footage.SCORED.stop // 2))
    footage_of = cache(lambda size: footage.make(scratch, size, args.footage))
    context = {
        "run": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": asdict(machine),
        "versions": versions(args.build),
    }
    for done, cell in enumerate(cells):
        if args.budget and time.monotonic() - start > args.budget:
            print(f"out of time with {len(cells) - done} cells to go, from {cell.name}")
            break
        figures = measure(cell, footage_of(cell.size), args.build, limits)
        shown = " ".join(f"{name}={value}" for name, value in figures.items())
        print(f"{time.monotonic() - start:4.0f} s  {cell.name:44} {shown}", flush=True)
        records = results.merge([*records, {"cell": cell.name, **figures, **context}])
        results.save(out, records)
    print("\n" + report.verdict_table(machine, results.rows_by_machine(records).get(machine, {})))


def publish(paths: list[Path]) -> None:
    kept = ROOT / "bench/results.json"
    sources = [kept, *paths] if kept.exists() else paths
    records = results.merge([record for path in sources for record in results.load(path)])
    if not records:
        sys.exit("no results to publish")
    results.save(kept, records)
    report.write_page(records, ROOT / "docs/benchmarks.md")


def main() -> None:
    args, machine = parse_arguments(), this_machine()
    if args.publish is not None:
        publish(args.publish)
    elif args.list:
        print("\n".join(cell.name for cell in select(args, machine)))
    else:
        with tempfile.TemporaryDirectory(prefix="unfleck-bench-", dir=args.scratch) as scratch:
            run(args, machine, select(args, machine), Path(scratch))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(str(error))
