"""Frame properties, arguments, failures and lifetime."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import vapoursynth as vs
from samples import moving, raw, run_python, through_command, to_clip, to_planes

import unfleck
from unfleck.options import Nl4dOptions, NlmOptions

AV_DENOISE_0_4 = {
    *("mismatch_scale", "luma_mismatch_scale", "chroma_mismatch_scale"),
    *("no_confidence_variance", "windowed_noise_estimation"),
}


def test_properties_are_kept_and_the_noise_is_attached():
    source = to_clip(moving(40), props=lambda n: {"Tag": f"frame {n}", "_Matrix": 9})
    for n, frame in enumerate(unfleck.Nl4d(source).frames()):
        assert (frame.props["Tag"], frame.props["_Matrix"]) == (f"frame {n}", 9)
        assert frame.props["UnfleckSceneStart"] == (n == 0)
        assert frame.props["UnfleckSigma"] == pytest.approx([8 / 255] * 3, rel=0.25)


def test_an_earlier_filter_s_noise_is_not_passed_on():
    assert "UnfleckSigma" not in unfleck.Nlm(unfleck.Nl4d(to_clip(moving()))).get_frame(0).props


@pytest.mark.parametrize(("key", "number"), [("_SceneChangePrev", 6), ("_SceneChangeNext", 5)])
def test_scene_properties_cut(key, number):
    noisy = moving(12)
    cleaned = unfleck.Nl4d(to_clip(noisy, props=lambda n: {key: int(n == number)}))
    starts = [n for n, frame in enumerate(cleaned.frames()) if frame.props["UnfleckSceneStart"]]
    assert starts == [0, 6]
    swapped = [np.concatenate([a[:6], b[6:]]) for a, b in zip(moving(seed=1), noisy, strict=True)]
    other = unfleck.Nl4d(to_clip(swapped, props=lambda n: {key: int(n == number)}))
    assert raw(to_planes(other[6:])) == raw(to_planes(cleaned[6:]))


@pytest.mark.parametrize("requests", ["forward", "shuffled"])
def test_each_frame_is_cleaned_as_its_own_field_flag_says(build_folder, requests):
    noisy, flags = moving(12), np.array([0, 0, 0, 2, 2, 0, 2, 1, 1, 1, 0, 0])
    whole, fields = (unfleck.denoise(noisy, interlaced=flag) for flag in (False, True))
    assert raw(whole) != raw(fields) == through_command(build_folder, noisy, "It C420", "nl4d")
    expected = [np.where(flags[:, None, None], f, w) for f, w in zip(fields, whole, strict=True)]
    source = to_clip(noisy, props=lambda n: {"_FieldBased": int(flags[n])})
    assert raw(to_planes(unfleck.Nl4d(source), requests, at_once=True)) == raw(expected)


def test_a_change_of_field_flag_does_not_double_the_reading():
    vs.core.num_threads, reads = 1, Counter()
    source = to_clip(
        moving(400, width=32, height=32),
        props=lambda n: reads.update([n]) or {"_FieldBased": int(n >= 20)},
    )
    source.std.SetVideoCache(mode=0)
    to_planes(unfleck.Nl4d(source, accelerators="cpu"))
    assert {reads[n] for n in range(150, 400)} == {1}


@pytest.mark.parametrize("detecting", [False, True])
def test_the_av1an_recipe_skips_the_filter_while_scenes_are_sought(monkeypatch, detecting):
    page = (Path(__file__).parents[2] / "docs/av1an.md").read_text()
    script = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0]
    if detecting:
        monkeypatch.setenv("AV1AN_PERFORM_SCENE_DETECTION", "1")
    exec(re.sub(r"vs\.core\.bs\..*", "source", script), {"source": to_clip(moving())})
    frame = vs.get_output().clip.get_frame(0)
    vs.clear_outputs()
    assert ("UnfleckSigma" in frame.props) != detecting


def test_a_black_guide_leaves_flat_grey_flat_from_the_first_frame():
    grey = vs.core.std.BlankClip(format=vs.YUV420P8, width=64, height=64, length=6, color=[128] * 3)
    cleaned = unfleck.Nlm(grey, guide=grey.std.BlankClip(color=[0] * 3), temporal_radius=2)
    assert set(raw(to_planes(cleaned))) == {128}


@pytest.mark.parametrize(
    ("function", "typed", "others"),
    [
        ("NL4D", Nl4dOptions, {"clip", *AV_DENOISE_0_4}),
        ("NLMeans", NlmOptions, {"clip", "guide", "variant"}),
    ],
)
def test_the_package_s_types_name_every_argument(function, typed, others):
    signature = getattr(vs.core.unfleck, function).signature
    arguments = {part.partition(":")[0] for part in signature.split(";") if part}
    assert arguments == set(typed.__annotations__) | others


def test_a_call_written_for_vsavd():
    clip = to_clip(moving())
    cleaned = unfleck.Nl4d(
        clip,
        preset="fast",
        channel_mode="lumachroma",
        device=None,
        accelerators=["vulkan", "cpu"],
        noise_map=False,
        enable_psy=True,
        psy_line_ring=8,
    )
    assert cleaned.get_frame(0).width == clip.width


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"temporal_radius": 99}, "temporal_radius must be"),
        ({"lambda_ht_scale": float("nan")}, "lambda_ht_scale must be"),
        ({"preset": "quick"}, "preset must be .*'quick'"),
        ({"sigma": 5}, "sigma .* divide by 255"),
        ({"channel_mode": "yuv"}, "channel_mode yuv needs 4:4:4"),
        ({"mc_blksize": 8, "mc_overlap": 8}, "mc_overlap .* mc_blksize"),
        ({"kernel_cache": "x" * 5000}, "kernel_cache is too long"),
        ({"luma_strength": 1.0}, "luma_strength"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(vs.Error, match=message):
        unfleck.Nl4d(to_clip(moving()), **arguments)


def test_a_bad_clip_is_named():
    blank = vs.core.std.BlankClip
    for clip, message in [
        (blank(format=vs.YUV420PH), "not YUV420PH"),
        (blank(format=vs.GRAY32), "not Gray32"),
        (blank(varsize=True), "one format and one size"),
        (blank(width=20000, height=2), "20000x2"),
    ]:
        with pytest.raises(vs.Error, match=message):
            unfleck.Nl4d(clip)
    with pytest.raises(vs.Error, match="guide must have"):
        unfleck.Nlm(blank(length=5), guide=blank(length=4))


def test_the_device_opens_on_the_first_frame():
    """Av1an evaluates scripts that it takes no cleaned frame from."""
    cleaned = unfleck.Nl4d(to_clip(moving()), device="discrete:99")
    for n in (0, 5):
        with pytest.raises(vs.Error, match=r"unfleck\.NL4D: .*discrete:99"):
            cleaned.get_frame(n)


def test_a_source_failure_costs_only_the_frames_near_it():
    def props(n):
        if n == 100:
            raise OSError("bad sector")
        return {}

    noisy = moving(200, width=32, height=32)
    cleaned = unfleck.Nl4d(to_clip(noisy, props=props))
    with pytest.raises(vs.Error, match="bad sector"):
        cleaned.get_frame(99)
    assert raw(to_planes(cleaned[190:])) == raw([p[190:] for p in unfleck.denoise(noisy)])


# The heap in use, unlike the resident size, leaves out what glibc's arenas merely keep.
MEASURE = """
import ctypes, psutil, pynvml, vapoursynth as vs
from bench.machine import nvidia_gpu
class Heap(ctypes.Structure):
    _fields_ = [("figures", ctypes.c_size_t * 10)]
mallinfo = ctypes.CDLL(None).mallinfo2
mallinfo.restype = Heap
def use():
    process, heap = psutil.Process(), mallinfo().figures
    users = pynvml.nvmlDeviceGetComputeRunningProcesses(nvidia_gpu()) if nvidia_gpu() else []
    gpu = sum(user.usedGpuMemory or 0 for user in users if user.pid == process.pid)
    kilobytes = heap[4] + heap[7] >> 10, gpu >> 10
    return *kilobytes, process.num_threads(), process.num_fds()
"""


def test_100_cores_neither_crash_nor_leak():
    program = """
class Policy(vs.EnvironmentPolicy):
    def on_policy_registered(self, api): self.api = api
    def get_current_environment(self): return self.current
    def set_environment(self, environment): pass
policy = Policy()
vs.register_policy(policy)
def play():
    policy.current = policy.api.create_environment()
    blank = vs.core.std.BlankClip(format=vs.YUV420P8, width=320, height=240, length=3)
    cleaned = blank.unfleck.NL4D()
    cleaned.get_frame(1).close()
    return cleaned
# A GPU's driver would take back what had leaked, were nothing left open.
kept = play(), policy.current
for cycle in range(100):
    play()
    policy.api.destroy_environment(policy.current)
    if cycle in (19, 99):
        print(*use())
"""
    early, late = np.loadtxt(run_python(MEASURE + program).splitlines())
    assert (late - early <= [256, 0, 0, 0]).all(), (early, late)


def test_memory_is_flat_over_a_long_clip():
    program = """
blank = vs.core.std.BlankClip(format=vs.GRAY8, width=128, height=64, length=16000)
for n, frame in enumerate(blank.unfleck.NLMeans(preset="veryfast")[::2].frames(close=True)):
    if n in (3000, 7900):
        print(*use())
"""
    early, late = np.loadtxt(run_python(MEASURE + program).splitlines())
    assert (late - early <= [768, 0, 0, 0]).all(), (early, late)
