import json
from pathlib import Path

import numpy as np
import pytest
from grainy import CORRELATION, CUT, FORMAT, LENGTH, SIGMAS, read_png, refusal, run

from bench import footage


def analyze(*words):
    return json.loads(run("analyze", "--json", "-i", *words).stdout)


def test_each_scene_has_its_level_and_grain_size(noisy):
    scenes = analyze(noisy)["scenes"]
    assert [(s["start"], s["end"]) for s in scenes] == [(0, CUT - 1), (CUT, LENGTH - 1)]
    assert scenes[1]["seconds"] == CUT / 25
    assert scenes[0]["planes"]["Y"]["sigma"] == pytest.approx(SIGMAS[0], rel=0.15)
    for plane in scenes[1]["planes"].values():
        assert plane["sigma"] == pytest.approx(SIGMAS[1], rel=0.05)
        assert plane["correlation"] == pytest.approx(CORRELATION, abs=0.05)
        assert plane["grain_size"] == pytest.approx(2, abs=0.2)


def test_the_curve_follows_brightness():
    rng, ramp = np.random.default_rng(0), np.tile(np.linspace(40, 220, 256), (144, 1))
    grey = np.full((72, 128), 128)
    frames = [[ramp + rng.normal(0, 12 - ramp / 24), grey, grey] for _ in range(12)]
    Path("ramp.y4m").write_bytes(
        FORMAT.header + b"".join(footage.encode(FORMAT, f) for f in frames)
    )
    planes = analyze("ramp.y4m")["planes"]
    assert planes["Y"]["curve"][4:13:4] == pytest.approx([12 - 64 / 24, 12 - 128 / 24, 4], rel=0.1)
    assert planes["Y"]["grain_size"] < 1.1
    assert planes["U"]["sigma"] < 0.3


def test_the_table_says_what_the_json_says(noisy):
    chunk = [noisy, "--start", CUT + 1]
    row = run("analyze", "-i", *chunk).stdout.decode().splitlines()[2].split()
    luma = analyze(*chunk)["planes"]["Y"]
    assert row[:4] == ["1", f"{CUT + 1}-{LENGTH - 1}", "0:00:00.5", "Y"]
    figures = [luma["sigma"], luma["grain_size"], *luma["curve"][1::2]]
    assert list(map(float, row[4:])) == pytest.approx(figures, abs=0.06)


def test_the_plot_shows_the_level_rising(noisy):
    run("analyze", "-i", noisy, "--plot", "plot.png")
    timeline = read_png("plot.png")[50:300]
    luma = np.abs(timeline - (0xF2, 0xD5, 0x7E)).max(2) < 40
    before, after = (250 - np.flatnonzero(luma[:, x]).mean() for x in (300, 900))
    assert after / before == pytest.approx(SIGMAS[1] / SIGMAS[0], rel=0.2)
    assert "exists" in refusal("analyze", "-i", noisy, "--plot", "plot.png")


def test_an_empty_or_cut_off_clip_gives_no_report(noisy):
    assert "no frames" in refusal("analyze", "-i", "-", input=FORMAT.header)
    assert not run("analyze", "-i", "-", status=1, input=noisy.read_bytes()[:-9]).stdout
