"""The plugin, the numpy call and the command agree, however the frames are asked for."""

import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import vapoursynth as vs
from samples import error, moving, raw, through_command, to_clip, to_planes

import unfleck

FILTERS = {
    "Nl4d": ({}, ["nl4d"]),
    "NlmHQ": ({"algorithm": "nlmeans", "variant": "hq"}, ["nlmeans", "--variant", "hq"]),
    "Nlm": ({"algorithm": "nlmeans", "variant": "fast"}, ["nlmeans", "--variant", "fast"]),
}
LONG = 90  # Longer than a window, so that requests really seek.


@pytest.mark.parametrize("name", FILTERS)
def test_three_ways_in(build_folder, name):
    noisy, (settings, words) = moving(LONG), FILTERS[name]
    expected = through_command(build_folder, noisy, "C420", *words)
    assert expected != raw(noisy)
    assert raw(unfleck.denoise(noisy, **settings)) == expected
    assert raw(to_planes(getattr(unfleck, name)(to_clip(noisy)))) == expected


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("requests", ["forward", "reversed", "shuffled"])
@pytest.mark.parametrize("name", ["Nl4d", "NlmHQ"])
def test_any_order(name, requests, at_once):
    noisy = moving(LONG, width=32, height=32)
    cleaned = getattr(unfleck, name)(to_clip(noisy), threads=1)
    expected = unfleck.denoise(noisy, threads=1, **FILTERS[name][0])
    assert raw(to_planes(cleaned, requests, at_once)) == raw(expected)


@pytest.mark.parametrize("threads", [1, 8])
def test_two_16_bit_instances_under_shuffled_requests(threads):
    vs.core.num_threads = threads
    noisy = moving(40, vs.YUV420P16, 32, 32)
    chain = unfleck.Nlm(unfleck.Nl4d(to_clip(noisy, vs.YUV420P16)), strength=3)
    once = unfleck.denoise(noisy, depth=16)
    twice = unfleck.denoise(once, depth=16, strength=3, **FILTERS["Nlm"][0])
    assert raw(to_planes(chain, "shuffled", at_once=True)) == raw(twice)


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNFLECK_TEST_EFFORT", "1")) * 6))
def test_runs_jumps_and_repeats_from_many_threads(seed):
    rng = random.Random(seed)
    vs.core.num_threads = rng.choice([1, 2, 5, 16])
    name, length = rng.choice(list(FILTERS)), rng.choice([1, 7, 150, 300])
    options = {"temporal_radius": rng.choice([1, 2, 8]), "threads": rng.choice([1, 2])}
    noisy = moving(length, vs.GRAY8, 24, 24)
    expected = unfleck.denoise(noisy[0], **options, **FILTERS[name][0])
    cleaned = getattr(unfleck, name)(to_clip(noisy, vs.GRAY8), **options)
    cleaned.std.SetVideoCache(mode=0)
    numbers = []
    for _ in range(6):
        start, step = rng.randrange(length), rng.choice([1, 1, -1, 0, 2, 9])
        numbers += [(start + step * n) % length for n in range(rng.randrange(1, 40))]
    for number, future in [(n, cleaned.get_frame_async(n)) for n in numbers]:
        np.testing.assert_array_equal(future.result(timeout=60)[0], expected[number])


@pytest.mark.parametrize(("threads", "step"), [(1, 1), (8, 1), (1, 3)])
def test_playback_reads_each_frame_once(threads, step):
    vs.core.num_threads, reads = threads, Counter()
    source = to_clip(moving(200, width=32, height=32), props=lambda n: reads.update([n]) or {})
    cleaned = unfleck.Nl4d(source)[::step]
    cleaned.get_frame(0)
    assert len(list(cleaned[1:].frames(max(threads, 2)))) == 199 // step
    assert reads == Counter(range(200))


# `vapoursynth config`, told of the shared library that conda's static Python does not name.
CONFIGURE = """
import runpy, sys, sysconfig
sysconfig.get_config_vars()["INSTSONAME"] = f"libpython{sysconfig.get_python_version()}.so.1.0"
sys.argv = ["vapoursynth", "config"]
runpy.run_module("vapoursynth", run_name="__main__")
"""


def test_vspipe_chunks(tmp_path):
    script = tmp_path / "clean.vpy"
    script.write_text(
        f"import sys; sys.path[:0] = {sys.path!r}\n"
        "import samples, unfleck\n"
        f"unfleck.Nl4d(samples.to_clip(samples.moving({LONG}))).set_output()\n"
    )
    vspipe = Path(vs.__file__).with_name("vspipe")
    env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", CONFIGURE], env=env, check=True)
    chunks = [
        subprocess.check_output(
            [vspipe, "-s", str(first), "-e", str(last), script, "-"], env=env, timeout=60
        )
        for first, last in ((0, 0), (1, 50), (51, LONG - 1))
    ]
    assert b"".join(chunks) == raw(unfleck.denoise(moving(LONG)))


@pytest.mark.parametrize(
    "form",
    [
        *(vs.GRAY8, vs.GRAYS, vs.YUV410P8, vs.YUV440P8, vs.YUV422P10),
        *(vs.YUV444P16, vs.YUV420PS, vs.RGB24, vs.RGB48, vs.RGBS),
    ],
)
def test_formats(form):
    noisy, clean = moving(6, form), moving(6, form, sigma=0)
    cleaned = to_planes(unfleck.Nl4d(to_clip(noisy, form)))
    assert error(cleaned, clean) < 0.7 * error(noisy, clean)

    form = vs.core.get_video_format(form)
    join = {vs.GRAY: lambda p: p[0], vs.RGB: lambda p: np.stack(p, 3), vs.YUV: tuple}
    frames, expected = (join[form.color_family](planes) for planes in (noisy, cleaned))
    np.testing.assert_equal(unfleck.denoise(frames, depth=form.bits_per_sample), expected)


def test_sigma_is_in_the_units_of_av_denoise_s_plugin(build_folder):
    noisy = moving()
    expected = through_command(build_folder, noisy, "C420", "nl4d", "--sigma", "7")
    assert raw(to_planes(unfleck.Nl4d(to_clip(noisy), sigma=7 / 255))) == expected
    assert raw(unfleck.denoise(noisy, sigma=7 / 255)) == expected


@pytest.mark.parametrize(("full", "tag"), [(False, "LIMITED"), (True, "FULL")])
def test_output_depth_follows_the_range(build_folder, full, tag):
    noisy = moving()
    words = f"C420 XCOLORRANGE={tag}", "nl4d", "--output-depth", "10"
    expected = through_command(build_folder, noisy, *words)
    cleaned = unfleck.Nl4d(to_clip(noisy).std.SetFrameProps(_Range=full), output_depth=10)
    assert cleaned.format.id == vs.YUV420P10
    assert raw(to_planes(cleaned)) == expected
    assert raw(unfleck.denoise(noisy, full_range=full, output_depth=10)) == expected


def test_guide():
    noisy, guide = moving(), moving(sigma=0)
    settings = {"strength": 4, **FILTERS["Nlm"][0]}
    guided = to_planes(unfleck.Nlm(to_clip(noisy), guide=to_clip(guide), strength=4), at_once=True)
    assert raw(guided) == raw(unfleck.denoise(noisy, guide=guide, **settings))
    assert error(guided, guide) < error(unfleck.denoise(noisy, **settings), guide)
