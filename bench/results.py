"""Results as JSON: a list of records, one for each cell on each machine."""

import json
from pathlib import Path
from typing import Any

from bench.cells import row_of
from bench.machine import Machine

Record = dict[str, Any]
Rows = dict[str, Record]


def load(path: Path) -> list[Record]:
    return list(json.loads(path.read_text()))


def save(path: Path, records: list[Record]) -> None:
    """Replaces the file in one step, so that a run which is killed leaves whole results."""
    partial = path.with_suffix(".partial")
    partial.write_text("[\n" + ",\n".join(json.dumps(record) for record in records) + "\n]\n")
    partial.replace(path)


def merge(records: list[Record]) -> list[Record]:
    """Keeps the latest record of each cell on each machine."""
    by_age = sorted(records, key=lambda record: record["run"])
    return list({(Machine(**r["machine"]), r["cell"]): r for r in by_age}.values())


def rows_by_machine(records: list[Record]) -> dict[Machine, Rows]:
    """The fastest tuning of each row."""
    machines: dict[Machine, Rows] = {}
    for record in sorted(records, key=lambda record: record.get("fps", 0)):
        machines.setdefault(Machine(**record["machine"]), {})[row_of(record["cell"])] = record
    return dict(sorted(machines.items(), key=lambda item: (not item[0].gpu, str(item[0]))))
