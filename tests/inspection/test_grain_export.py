from pathlib import Path

import numpy as np
import pytest
from grainy import (
    CPU,
    CUT,
    FORMAT,
    LENGTH,
    UNFLECK,
    entries,
    ffmpeg,
    refusal,
    run,
    write_two_scenes,
)

from bench import footage, grain
from bench.y4m import Format

TABLE = Path("grain.tbl")
EXPORT = ["--export-av1-fgs", TABLE]
TICKS = 400_000  # In a frame.


@pytest.mark.parametrize("depth", [8, 10])
def test_a_decoder_gives_each_scene_its_grain_back(tmp_path, depth):
    form = Format(512, 288, depth)
    noisy = write_two_scenes(tmp_path / "noisy.y4m", form)
    clean = grain.load(write_two_scenes(tmp_path / "clean.y4m", form, sigmas=(0, 0)))
    added = grain.subtract(grain.load(noisy), clean)
    synthesised = grain.round_trip([UNFLECK, "nl4d", *CPU], "aomenc", noisy, tmp_path)
    assert entries(TABLE) == [(0, CUT * TICKS, 1), (CUT * TICKS, LENGTH * TICKS, 1)]
    for scene in (slice(CUT), slice(CUT, LENGTH)):
        got, wanted = ([plane[scene] for plane in video] for video in (synthesised, added))
        for mismatch in grain.compare(got, wanted, clean[0][scene]):
            assert abs(mismatch.band) < 0.15
            assert abs(mismatch.correlation) < 0.1
    assert all(frame.std() < 3 for frame in synthesised[0][:CUT])
    assert all(frame.std() > 6 for frame in synthesised[0][CUT:])


@pytest.mark.parametrize("algorithm", ["nl4d", "nlmeans"])
def test_a_clean_scene_gets_no_grain(algorithm):
    clip = write_two_scenes(Path("half.y4m"), sigmas=(0, 8))
    run(algorithm, "-i", clip, *EXPORT)
    assert [entry[2] for entry in entries(TABLE)] == [0, 1]


def test_the_table_does_not_depend_on_the_width():
    rng, tables = np.random.default_rng(0), []
    for width in (1920, 1456, 1460, 2880):
        form, shapes = Format(width, 48, 8), [(48, width), (24, width // 2), (24, width // 2)]
        frames = ([128 + 6 * footage.grain(rng, *shape) for shape in shapes] for _ in range(8))
        clip = form.header + b"".join(footage.encode(form, frame) for frame in frames)
        run("nl4d", "-i", "-", *EXPORT, "-y", input=clip)
        fields = {line.split()[0]: line.split()[1:] for line in TABLE.read_text().splitlines()}
        taps = np.array(fields["cY"] + fields["cCb"], int) / (1 << int(fields["p"][1]))
        tables.append((taps, np.array(fields["sY"][2::2], int).mean() / (1 << int(fields["p"][3]))))
    for taps, strength in tables[1:]:
        assert taps == pytest.approx(tables[0][0], abs=0.08)
        assert strength == pytest.approx(tables[0][1], rel=0.05)


def test_the_video_is_unchanged_and_av_denoise_s_flag_works(noisy):
    exported = run("nl4d", "-i", noisy, "--unstable-export-av1-fgs", TABLE)
    assert exported.stdout == run("nl4d", "-i", noisy).stdout
    assert len(entries(TABLE)) == 2


def test_a_chunk_starts_at_time_zero(noisy):
    run("nl4d", "-i", noisy, *EXPORT, "--start", CUT - 3, "--end", CUT + 4)
    assert entries(TABLE) == [(0, 3 * TICKS, 1), (3 * TICKS, 8 * TICKS, 1)]


def test_the_single_form_has_one_entry(noisy):
    assert b"--av1-fgs-single" in run("nl4d", "-i", noisy, *EXPORT).stderr
    single = run("nl4d", "-i", noisy, *EXPORT, "-y", "--av1-fgs-single", "--output-depth", 10)
    assert b"SvtAv1EncApp" not in single.stderr
    assert entries(TABLE) == [(0, LENGTH * TICKS, 1)]


@pytest.mark.parametrize(("output", "cut"), [("out.mkv", CUT + 25), ("out.y4m", CUT)])
def test_times_are_those_of_the_output(noisy, output, cut):
    ffmpeg("-i", noisy, "-vf", "setpts=PTS+25*gte(N\\,8)", "-vsync", 0, "-c:v", "ffv1", "gap.mkv")
    run("nl4d", "-i", "gap.mkv", "-o", output, *EXPORT)
    assert entries(TABLE)[1][0] == cut * TICKS


def test_no_file_is_lost_to_the_table(noisy):
    TABLE.write_text("mine")
    assert "exists" in refusal("nl4d", "-i", noisy, *EXPORT)
    assert TABLE.read_text() == "mine"
    assert "is the input" in refusal("nl4d", "-i", noisy, "--export-av1-fgs", noisy, "-y")
    for files in (["-"], ["./out.y4m", "-o", "out.y4m"]):
        assert "a file each" in refusal("nl4d", "-i", noisy, "-y", "--export-av1-fgs", *files)


def test_a_failed_run_leaves_only_a_partial_table(noisy):
    frames = noisy.read_bytes()[: len(FORMAT.header) + 5 * FORMAT.frame_bytes + 100]
    assert "grain.partial.tbl" in refusal("nl4d", "-i", "-", *EXPORT, input=frames)
    assert entries(Path("grain.partial.tbl")) == [(0, 5 * TICKS, 1)]
    assert not TABLE.exists()


def test_a_format_that_av1_lacks_is_refused_before_work(noisy):
    ffmpeg("-i", noisy, "-pix_fmt", "yuv411p", "dv.y4m")
    assert "4:2:0" in refusal("nl4d", "-i", "dv.y4m", "-o", "out.y4m", *EXPORT)
    assert [path.name for path in Path().iterdir()] == ["dv.y4m"]
