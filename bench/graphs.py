"""Plays one VapourSynth cell: `python -m bench.graphs JOB_AS_JSON`.

Like library.c, it writes a byte to standard output for each frame, and the first frames to a file.
"""

import json
import os
import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import vapoursynth as vs

from bench import y4m

# The best luma PSNR on the footage.
BM3D_SIGMAS = [17.0, 8.5]
DEGRAIN_THSAD = 900
FUNCTIONS = {"nl4d": "NL4D", "nlmeans": "NLMeans"}

core: Any = vs.core  # Plugins' namespaces have no types.
Clip = Any


def source(path: Path, length: int) -> Clip:
    """The footage in a loop, served from VapourSynth's cache after the first time round."""
    form, frames = y4m.read(path)
    blank = core.std.BlankClip(
        width=form.width,
        height=form.height,
        length=len(frames),
        format=core.query_video_format(vs.YUV, vs.INTEGER, form.depth, 1, 1).id,
        keep=True,
    )
    loaded = {}

    def load(n: int, f: Any) -> Any:
        if n not in loaded:
            loaded[n] = f.copy()
            for index, plane in enumerate(form.planes(frames[n])):
                np.asarray(loaded[n][index])[:] = plane
        return loaded[n]

    clip = blank.std.ModifyFrame(blank, load)
    clip.std.SetVideoCache(mode=1, fixedsize=True, maxsize=len(frames))
    return clip.std.Loop()[:length]


def bm3d(plugin: Any, clip: Clip, passes: int, **settings: Any) -> Clip:
    floats = clip.resize.Point(format=vs.YUV420PS)
    result = None
    for _ in range(passes):
        result = plugin.BM3Dv2(floats, ref=result, sigma=BM3D_SIGMAS, radius=2, **settings)
    return core.resize.Point(result, format=clip.format.id)


def knlmeans(plugin: Any, clip: Clip, settings: dict[str, Any]) -> Clip:
    for channels in ("Y", "UV"):
        clip = plugin.NLMeans(
            clip,
            d=settings["temporal_radius"],
            a=settings["search_radius"],
            s=settings["patch_radius"],
            h=settings["strength"],
            channels=channels,
            **{name: value for name, value in settings.items() if name == "num_streams"},
        )
    return clip


def degrain(clip: Clip) -> Clip:
    pyramid = clip.mv.Super()
    vectors = [
        pyramid.mv.Analyse(isb=backward, delta=delta, blksize=16, overlap=8)
        for delta in (1, 2)
        for backward in (True, False)
    ]
    return clip.mv.Degrain2(pyramid, *vectors, thsad=DEGRAIN_THSAD, thscd1=DEGRAIN_THSAD)


def vsavd_filter(clip: Clip, function: str, settings: dict[str, Any]) -> Clip:
    from vsavd import _plugin  # Only its own cells need it installed.

    _plugin.ensure_loaded(core)
    return getattr(core.avd, function)(clip, **settings)


def filtered(clip: Clip, job: dict[str, Any]) -> Clip:
    tool, settings, function = job["tool"], job["settings"], FUNCTIONS[job["algorithm"]]
    if tool == "vapoursynth":
        return clip
    if tool == "plugin":
        core.std.LoadPlugin(job["plugin"])
        return getattr(core.unfleck, function)(clip, **settings)
    if tool == "vsavd":
        return vsavd_filter(clip, function, settings)
    if tool == "mvtools":
        return degrain(clip)
    plugin = getattr(core, tool.replace("-", "_"))
    if "passes" in settings:
        return bm3d(plugin, clip, **settings)
    return knlmeans(plugin, clip, settings)


def play(clip: Clip) -> Iterator[Any]:
    """The frames in order, with enough requests ahead to keep every thread busy.

    R79's own `frames()` hangs when the core has one thread.
    """
    requests = (clip.get_frame_async(number) for number in range(clip.num_frames))
    pending = deque(islice(requests, core.num_threads * 3 // 2))
    while pending:
        frame = pending.popleft().result()
        pending.extend(islice(requests, 1))
        yield frame


def main() -> None:
    job = json.loads(sys.argv[1])
    os.environ.pop("VAPOURSYNTH_EXTRA_PLUGIN_PATH", None)  # It may hold another unfleck.
    core.num_threads = job["settings"].pop("vs_threads", core.num_threads)
    core.max_cache_size = job["cache_megabytes"]
    clip = filtered(source(Path(job["input"]), job["frames"]), job)
    with Path(job["sample"]).open("ab", buffering=0) as sample:
        for number, frame in enumerate(play(clip)):
            if number < job["sample_frames"]:
                sample.write(y4m.FRAME + b"".join(np.asarray(plane).tobytes() for plane in frame))
            os.write(1, b".")


if __name__ == "__main__":
    main()
