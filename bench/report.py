"""The tables, the plot and the page that holds them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.cells import FILTERS, PLAIN_NLM, PRESETS, ROUTES, row_of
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


def filter_order(name: str) -> tuple[str, int, str]:
    family, _, preset = name.partition("-")
    return family, PRESETS.index(preset) if preset in PRESETS else 0, name


def row_order(record: Record) -> tuple[object, ...]:
    tool, name, backend, size = record["cell"].split("/")
    size, variant = re.split(r"(?=[+@])|$", size, maxsplit=1)
    return size, backend == "cpu", tool, backend, filter_order(name), variant


def rival_of(peer: str) -> str:
    """Our row for the same job, on the same kind of processor."""
    _, name, backend, size = row_of(peer).split("/")
    route = "plugin" if size.endswith("+short") else "library"
    backend = "cpu" if backend == "cpu" else "cuda"
    return "/".join((route, name if name in FILTERS else "nl4d-base", backend, size))


def lead_over(peer: Record, rows: Rows) -> tuple[str, str]:
    """In speed and in PSNR, with a loss in bold."""
    ours = rows.get(rival_of(peer["cell"]), {})
    if "fps" not in ours or "/copy/" in peer["cell"]:
        return "", ""
    ratio, gain = ours["fps"] / peer["fps"], ours["psnr"] - peer["psnr"]
    speed, quality = f"{number(ratio)}x", f"{gain:+.2f}"
    return f"**{speed}**" if ratio < 1 else speed, f"**{quality}**" if gain < 0 else quality


def cell_tables(rows: Rows) -> str:
    ours, peers, failed = [], [], []
    for record in sorted(rows.values(), key=row_order):
        name = f"`{record['cell']}`"
        if "error" in record:
            failed.append((name, record["error"]))
        elif record["cell"].partition("/")[0] in ROUTES:
            ours.append((name, *figures(record)))
        else:
            peers.append((name, *figures(record), *lead_over(record, rows)))
    parts = (
        ("unfleck", ("Cell", *COLUMNS.values()), ours),
        ("Peers", ("Cell", *COLUMNS.values(), "unfleck's speed", "unfleck's PSNR"), peers),
        ("Did not run", ("Cell", "Reason"), failed),
    )
    return "\n".join(f"### {title}\n\n{table(head, body)}" for title, head, body in parts if body)


def section(machine: Machine, rows: Rows) -> str:
    by_age = sorted(rows.values(), key=lambda record: record["run"])
    versions = {name: version for r in by_age for name, version in r["versions"].items()}
    listed = ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))
    seconds = min(record["seconds"] for record in by_age)
    return (
        f"## {machine}\n\nRun with `--seconds {seconds:g}`. {listed}.\n\n"
        f"{verdict_table(machine, rows)}\n{cell_tables(rows)}"
    )


def curve_order(tool: str, name: str) -> tuple[object, ...]:
    return tool != "unfleck", tool, filter_order(name)


def curves(rows: Rows, on_cpu: bool) -> dict[str, list[tuple[float, float, str]]]:
    """1080p speed and PSNR on each tool's fastest back end. The library stands for us."""
    fastest: dict[tuple[str, str], Record] = {}
    for record in sorted(rows.values(), key=lambda record: record.get("fps", 0)):
        tool, name, backend, size = row_of(record["cell"]).split("/")
        is_drawn = tool not in ROUTES[1:] and name != "copy" and (backend == "cpu") == on_cpu
        is_off_its_curve = tool in ("library", "vsavd") and name in PLAIN_NLM
        if is_drawn and not is_off_its_curve and size == "1080p" and "fps" in record:
            fastest["unfleck" if tool == "library" else tool, name] = record
    found: dict[str, list[tuple[float, float, str]]] = {}
    for (tool, name), record in sorted(fastest.items(), key=lambda item: curve_order(*item[0])):
        family, _, preset = name.partition("-")
        label, point = (f"{tool} {family}", preset) if preset in PRESETS else (tool, name)
        found.setdefault(label, []).append((record["fps"], record["psnr"], point))
    return found


def plot(machine: Machine, rows: Rows, path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, and only the page needs it.

    panels = {"GPU": curves(rows, on_cpu=False), "CPU": curves(rows, on_cpu=True)}
    panels = {title: lines for title, lines in panels.items() if lines}
    figure = Figure(figsize=(12, 5.5), layout="constrained")
    figure.suptitle(str(machine), fontsize=10)
    for index, (title, lines) in enumerate(panels.items()):
        first = figure.axes[0] if index else None
        axes = figure.add_subplot(1, len(panels), index + 1, sharey=first)
        for label, points in lines.items():
            speeds, scores, names = zip(*points, strict=True)
            marker = "o" if label.startswith("unfleck") else "^"
            axes.plot(speeds, scores, marker + ("-" if names[0] in PRESETS else ""), label=label)
            for speed, score, name in points:
                axes.annotate(name, (speed, score), (4, 4), textcoords="offset points", fontsize=7)
        axes.set(title=title, xscale="log", xlabel="1080p frames a second", ylabel="Luma PSNR (dB)")
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.margins(0.08)
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8)
    figure.savefig(path, dpi=100)


def write_page(records: list[Record], page: Path) -> None:
    machines = rows_by_machine(records)
    plot(*next(iter(machines.items())), page.with_suffix(".png"))
    results = "\n".join(section(machine, rows) for machine, rows in machines.items())
    page.write_text(Path(__file__).with_name("page.md").read_text().replace("{results}\n", results))
