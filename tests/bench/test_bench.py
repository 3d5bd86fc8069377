import sys
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from bench import footage, plan, report, results, y4m
from bench.cells import Cell, all_cells, row_of
from bench.machine import Machine
from bench.runs import measure, warm_caches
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


def test_every_pattern_of_the_survey_matches():
    cells = list(all_cells(list(footage.SIZES), MACHINE.threads))
    assert [p for p in plan.survey_rows() if not plan.in_order(cells, [p])] == []


def test_vsavd_keeps_the_threads_that_won_on_its_first_row():
    cells = plan.in_order(list(all_cells(["4k"], 1)), ["vsavd/nlm-r?/cuda/4k"])
    done = []
    for cell in cells:
        if not plan.is_outrun(cell, done):
            done.append(record(cell.name, fps=9 if cell.settings["vs_threads"] == 4 else 1))
    assert [r["cell"] for r in done] == [cells[n].name for n in (0, 1, 2, 4)]


def test_the_page_shows_losses_and_failures(tmp_path):
    rest = {"first_frame_s": 1, "host_mb": 1, "gpu_mb": 0, "versions": {}, "seconds": 1}
    records = [
        record("library/nl4d-base/cpu/1080p", fps=50, psnr=41, **rest),
        record("ffmpeg/hqdn3d/cpu/1080p", fps=100, psnr=35, **rest),
        record("mvtools/degrain2/cpu/1080p", error="a | b", **rest),
    ]
    report.write_page(records, tmp_path / "page.md")
    page = (tmp_path / "page.md").read_text()
    assert "| **0.5x** | +6.00 |" in page
    assert "| `mvtools/degrain2/cpu/1080p` | a / b |" in page
    assert (tmp_path / "page.png").read_bytes().startswith(b"\x89PNG")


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


def small_footage(folder, depth):
    form = y4m.Format(128, 72, depth)
    clip = footage.Footage(form, folder / "noisy.y4m", folder / "clean.y4m")
    footage.write(clip, footage.drawn_scene(form))
    return clip


def test_a_failure_to_compile_is_paid_for_once(tmp_path):
    cells = plan.in_order(list(all_cells(["own"], 1)), ["library/nl4d-*slow/*/own"])
    cold = warm_caches(cells, {"own": small_footage(tmp_path, 8)}, tmp_path / "no build", LIMITS)
    assert set(cold) == {"library/nl4d-slow/opencl/own", "library/nl4d-veryslow/opencl/own"}


def test_every_route_does_the_same_work(tmp_path):
    pytest.importorskip("vapoursynth")
    clip, build = small_footage(tmp_path, 10), Path(__file__).parents[2] / "build"
    cells = plan.in_order(
        list(all_cells(["own"], 1)), ["*/nl4d-base/cpu/own", "*4d-base/cpu/*+grain"]
    )
    found = [measure(replace(cell, short=True), clip, build, LIMITS) for cell in cells]
    scores = [figures.get("error") or figures["psnr"] for figures in found]
    assert scores == scores[:1] * 5
    assert scores[0] > 35


@pytest.mark.parametrize("depth", [8, 10])
@pytest.mark.parametrize("tool", ["cat", "vapoursynth"])
def test_a_copy_scores_the_grain(tmp_path, tool, depth):
    pytest.importorskip("vapoursynth")
    clip = small_footage(tmp_path, depth)
    figures = measure(Cell(tool, "copy", "cpu", "own", short=True), clip, tmp_path, LIMITS)
    assert figures["psnr"] == pytest.approx(32.57, abs=0.15)  # 20 log10(255 / 6)
