import sys
from dataclasses import asdict

import pytest

from bench import footage, results, y4m
from bench.cells import Cell, all_cells, row_of
from bench.machine import Machine
from bench.runs import measure
from bench.targets import Target, all_targets, judge
from bench.timing import CellError, Child, Limits, steady_fps

MACHINE = Machine("CPU", 16, 16, "GPU")
LIMITS = Limits(seconds=0.1, timeout=30, batch=16)


def record(cell, run="1", **figures):
    return {"cell": cell, "run": run, "machine": asdict(MACHINE), **figures}


def verdict(target, *records):
    return judge(target, results.rows_by_machine(results.merge(list(records)))[MACHINE])


def test_every_target_names_cells_that_exist():
    rows = {row_of(cell.name) for cell in all_cells(list(footage.SIZES), MACHINE.threads)}
    assert {row for t in all_targets(MACHINE) for row in (t.row, *t.against)} <= rows


def test_speed_leaves_out_the_start():
    progress = [(5, 1), (5.01, 16), (6, 100), (8, 300)]
    assert steady_fps(progress, batch=16) == 100


def test_a_ratio_is_to_the_fastest_tuning_of_the_fastest_peer():
    target = Target("", "ours", 2, ("a", "b"))
    peers = record("a@streams=2", fps=10), record("a@streams=4", fps=60), record("b", fps=40)
    assert verdict(target, record("ours", fps=90), *peers) == ("1.5x", "**missed**")


def test_a_verdict_says_what_it_lacks():
    target = Target("", "ours", 2, ("a", "b"))
    ours, broken = record("ours", fps=90), record("b", error="crashed")
    assert verdict(target, ours, broken) == ("", "not measured")
    found = verdict(target, ours, broken, record("a", run="2", fps=30))
    assert found == ("3x", "met; without b; from two runs")


def test_a_later_run_replaces_an_earlier_one_even_if_slower():
    runs = record("ours", run="2", fps=5), record("ours", run="1", fps=50)
    assert verdict(Target("", "ours", 10), *runs) == ("5 fps", "**missed**")


@pytest.mark.parametrize(
    ("program", "timeout", "reason"),
    [
        ("import os; os.write(2, b'no device'); os.kill(os.getpid(), 9)", 30, "SIGKILL: no device"),
        ("import time; time.sleep(60)", 0.1, "only 0 frames after 0.1 s"),
    ],
)
def test_a_crash_or_hang_gives_its_reason(tmp_path, program, timeout, reason):
    child = Child([sys.executable, "-c", program], tmp_path / "log")
    with pytest.raises(CellError, match=reason):
        child.watch(lambda: 0, Limits(1, timeout, 1))
    assert child.process.returncode is not None


@pytest.mark.parametrize("depth", [8, 10])
@pytest.mark.parametrize("tool", ["cat", "vapoursynth"])
def test_a_copy_scores_the_grain(tmp_path, tool, depth):
    form = y4m.Format(128, 72, depth)
    clip = footage.Footage(form, tmp_path / "noisy.y4m", tmp_path / "clean.y4m")
    footage.write(clip, footage.drawn_scene(form))
    figures = measure(Cell(tool, "copy", "cpu", "own", short=True), clip, tmp_path, LIMITS)
    assert figures["psnr"] == pytest.approx(32.57, abs=0.15)  # 20 log10(255 / 6)
