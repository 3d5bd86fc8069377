"""Time unfleck beside its peers, and judge the figures against the targets."""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from bench import footage, plan, report, results
from bench.cells import Cell, all_cells
from bench.machine import Machine, this_machine, versions
from bench.runs import measure, warm_caches
from bench.timing import Limits

ROOT = Path(__file__).parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("cells", nargs="*", help="patterns of names, run in this order (default: a survey)")
    add("--targets", action="store_true", help="run only the cells that the targets need")
    add("--skip", action="append", default=[], metavar="PATTERN", help="leave these cells out")
    add("--list", action="store_true", help="print the cells' names and run nothing")
    add("--seconds", type=float, default=1.5, help="steady time for each cell (%(default)s)")
    add("--timeout", type=float, default=90, help="seconds before a cell fails (%(default)s)")
    add("--compile-timeout", type=float, default=300, help="the same when warming (%(default)s)")
    add("--budget", type=float, help="start no cell after this many seconds")
    add("--footage", type=Path, metavar="Y4M", help='clean 4:2:0 footage for the size "own"')
    add("--build", type=Path, default=ROOT / "build", help="the build folder")
    add("--scratch", type=Path, default=Path("/dev/shm"), help="memory-backed (%(default)s)")
    add("--out", type=Path, help="results to add to (default: bench.json in the build folder)")
    add("--publish", type=Path, nargs="*", metavar="JSON", help="merge results and write the page")
    return parser.parse_args()


def select(args: argparse.Namespace, machine: Machine) -> list[Cell]:
    cells = list(all_cells([*footage.SIZES, *(["own"] if args.footage else [])], machine.threads))
    for pattern in args.cells:
        if not plan.in_order(cells, [pattern]):
            sys.exit(f"no cell matches {pattern}; --list '*' prints their names")
    if not args.cells and not machine.gpu:
        cells = [cell for cell in cells if cell.backend == "cpu"]
    usual = [*plan.target_rows(machine), *(() if args.targets else plan.survey_rows())]
    return [c for c in plan.in_order(cells, args.cells or usual) if not plan.matches(c, args.skip)]


def run(args: argparse.Namespace, machine: Machine, cells: list[Cell], scratch: Path) -> None:
    start, out = time.monotonic(), args.out or args.build / "bench.json"
    limits = Limits(args.seconds, args.timeout, machine.threads)
    sizes = {cell.size for cell in cells}
    with ThreadPoolExecutor() as pool:
        made = pool.map(lambda size: footage.make(scratch, size, args.footage), sizes)
        clips = dict(zip(sizes, made, strict=True))
    cold = warm_caches(cells, clips, args.build, replace(limits, timeout=args.compile_timeout))
    print(f"{time.monotonic() - start:4.0f} s  footage drawn and kernels compiled", flush=True)

    earlier = results.load(out) if out.exists() else []
    records: list[results.Record] = []
    context = {
        "run": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": args.seconds,
        "machine": asdict(machine),
        "versions": versions(args.build),
    }
    for cell in cells:
        if args.budget and time.monotonic() - start > args.budget:
            print(f"out of time at {cell.name}")
            break
        if cell.name not in args.cells and plan.is_outrun(cell, records):
            continue
        figures = cold.get(cell.name) or measure(cell, clips[cell.size], args.build, limits)
        shown = " ".join(f"{name}={value}" for name, value in figures.items())
        print(f"{time.monotonic() - start:4.0f} s  {cell.name:44} {shown}", flush=True)
        records.append({"cell": cell.name, **figures, **context})
        results.save(out, results.merge(earlier + records))
    rows = results.rows_by_machine(results.merge(earlier + records)).get(machine, {})
    print("\n" + report.verdict_table(machine, rows))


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
