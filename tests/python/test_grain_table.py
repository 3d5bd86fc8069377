from collections import Counter

import pytest
import vapoursynth as vs
from samples import moving, through_command, to_clip

import unfleck

NOISY = moving(16, width=128, height=96)


def clip(props=lambda _: {}):
    return to_clip(NOISY, props=props).std.AssumeFPS(fpsnum=25)


def entries(table):
    return [line.split()[1:3] for line in table.splitlines() if line.startswith(b"E")]


@pytest.mark.parametrize(
    ("denoise", "words"),
    [
        (unfleck.Nl4d, ["nl4d"]),
        (lambda c: unfleck.NlmHQ(c, output_depth=10), ["nlmeans", "--output-depth", "10"]),
    ],
)
def test_the_table_is_the_command_s(build_folder, tmp_path, denoise, words):
    through_command(build_folder, NOISY, "C420", *words, "--export-av1-fgs", tmp_path / "table")
    reads = Counter()
    table = unfleck.grain_table(clip(lambda n: reads.update([n]) or {}), denoise)
    assert table == (tmp_path / "table").read_bytes()
    assert len(entries(table)) == 1
    assert reads.total() < 24


def test_scenes_and_chunks():
    source = clip(lambda n: {"_SceneChangePrev": int(n == 10)})
    chunk = unfleck.grain_table(source, lambda c: unfleck.Nl4d(c)[5:15])
    assert entries(chunk) == [[b"0", b"2000000"], [b"2000000", b"4000000"]]
    assert entries(unfleck.grain_table(source, single=True)) == [[b"0", b"6400000"]]


@pytest.mark.parametrize(
    ("denoise", "message"),
    [
        (lambda c: c.std.Crop(left=8), "not the size"),
        (lambda c: unfleck.Nl4d(clip()), "the clip that it is given"),
        (lambda c: c.resize.Point(format=vs.YUV420PH), "not YUV420PH"),
    ],
)
def test_a_bad_filter_is_named(denoise, message):
    with pytest.raises(ValueError, match=message):
        unfleck.grain_table(clip(), denoise)


def test_rgb_is_refused():
    with pytest.raises(ValueError, match="needs grey, or YUV"):
        unfleck.grain_table(to_clip(moving(2, vs.RGB24), vs.RGB24))
