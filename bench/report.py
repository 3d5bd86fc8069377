"""The tables, the plot and the page that holds them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.cells import PRESETS, ROUTES
from bench.machine import Machine
from bench.results import Record, Rows, rows_by_machine
from bench.targets import all_targets, judge, number

COLUMNS = {
    "fps": "fps",
    "psnr": "PSNR (dB)",
    "first_frame_s": "First frame (s)",
    "host_mb": "Host (MB)",
    "gpu_mb": "GPU (MB)",
}


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(c.replace('|', '/') for c in line)} |\n" for line in lines)


def verdict_table(machine: Machine, rows: Rows) -> str:
    lines = []
    for target in all_targets(machine):
        goal = f"{'≤' if target.at_most else '≥'} {number(target.goal)}{target.unit}"
        lines.append((target.text, goal, *judge(target, rows)))
    return table(("Target", "Goal", "Measured", "Verdict"), lines)


def figures(record: Record) -> list[str]:
    return [
        f"{record[key]:.2f}" if key == "psnr" else number(record[key]) if record[key] else ""
        for key in COLUMNS
    ]


def row_order(record: Record) -> tuple[object, ...]:
    tool, name, backend, size = record["cell"].split("/")
    family, _, preset = name.partition("-")
    rank = PRESETS.index(preset) if preset in PRESETS else 0
    size, variant = re.split(r"(?=[+@])|$", size, maxsplit=1)
    return size, backend == "cpu", tool not in ROUTES, tool, backend, family, rank, name, variant


def cell_tables(rows: Rows) -> str:
    records = sorted(rows.values(), key=row_order)
    timed = [(f"`{r['cell']}`", *figures(r)) for r in records if "error" not in r]
    failed = [(f"`{r['cell']}`", r["error"]) for r in records if "error" in r]
    text = table(("Cell", *COLUMNS.values()), timed)
    return text + "\n" + table(("Did not run", "Reason"), failed) if failed else text


def section(machine: Machine, rows: Rows) -> str:
    by_age = sorted(rows.values(), key=lambda record: record["run"])
    versions = {name: version for r in by_age for name, version in r["versions"].items()}
    listed = ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))
    return f"## {machine}\n\n{listed}.\n\n{verdict_table(machine, rows)}\n{cell_tables(rows)}"


def curves(rows: Rows) -> dict[str, list[tuple[float, float, str]]]:
    """1080p speed and PSNR, with each tool's presets joined, and the library standing for us."""
    found: dict[str, list[tuple[float, float, str]]] = {}
    for record in sorted(rows.values(), key=row_order):
        tool, name, backend, size = record["cell"].partition("@")[0].split("/")
        if size == "1080p" and "fps" in record and tool not in ROUTES[1:] and name != "copy":
            family, _, preset = name.partition("-")
            family, name = (f" {family}", preset) if preset in PRESETS else ("", name)
            label = f"{'unfleck' if tool == 'library' else tool}{family} ({backend})"
            found.setdefault(label, []).append((record["fps"], record["psnr"], name))
    return found


def plot(machine: Machine, rows: Rows, path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, and only the page needs it.

    figure = Figure(figsize=(11, 6), layout="constrained")
    axes = figure.subplots()
    for label, points in curves(rows).items():
        speeds, scores, names = zip(*points, strict=True)
        marker = "o" if label.startswith("unfleck") else "s" if "cpu" in label else "^"
        axes.plot(speeds, scores, marker + ("-" if names[0] in PRESETS else ""), label=label)
        for speed, score, name in points:
            axes.annotate(name, (speed, score), (4, 4), textcoords="offset points", fontsize=7)
    axes.set(xscale="log", xlabel="1080p frames a second", ylabel="Luma PSNR (dB)")
    axes.set_title(str(machine), fontsize=10)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize=8)
    figure.savefig(path, dpi=100)


def write_page(records: list[Record], page: Path) -> None:
    machines = rows_by_machine(records)
    plot(*next(iter(machines.items())), page.with_suffix(".png"))
    results = "\n".join(section(machine, rows) for machine, rows in machines.items())
    page.write_text(Path(__file__).with_name("page.md").read_text().replace("{results}\n", results))
