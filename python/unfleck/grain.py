"""AV1 film grain tables for VapourSynth clips."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, cast

from vapoursynth import VideoNode, core

from unfleck.clips import Nl4d
from unfleck.job import GRAY, RGB, YUV, Array, Arrays, Job, library

SOURCE = "UnfleckSource"


def describe(frame: Any) -> object:
    planes = range(frame.format.num_planes)
    return Arrays(*(Array(frame.get_read_ptr(p), 0, frame.get_stride(p)) for p in planes))


def layout(frame: Any) -> tuple[int, ...]:
    """The format but for its depth, as job.c takes it."""
    form = frame.format
    if form.bits_per_sample not in ((32,) if form.sample_type.name == "FLOAT" else range(8, 17)):
        raise ValueError(f"samples must be 8 to 16-bit integers or 32-bit floats, not {form.name}")
    family = {"GRAY": GRAY, "YUV": YUV, "RGB": RGB}[form.color_family.name]
    return frame.width, frame.height, family, form.subsampling_w, form.subsampling_h


def source_of(frame: Any, clip: VideoNode) -> Any:
    source = frame.props.get(SOURCE)
    if source is None:
        raise ValueError("denoise must filter the clip that it is given, and keep its properties")
    if layout(source) != layout(frame):
        raise ValueError("denoise may change the depth, but not the size or the subsampling")
    if source.format.id != clip.format.id:
        raise ValueError("denoise must return frames of the clip that it is given")
    return source


def grain_table(
    clip: VideoNode, denoise: Callable[[VideoNode], VideoNode] = Nl4d, *, single: bool = False
) -> bytes:
    """Plays `denoise(clip)`, and returns a `filmgrn1` table of the grain that it removed.

    There is one entry for each scene, or with `single` one in all, for encoders that read only
    the first. Times count from the first frame of the result, so `denoise` can trim to a chunk.
    """
    # Each frame carries its source, which would otherwise be decoded twice.
    cleaned = denoise(cast("Any", clip).std.ClipToProp(clip, prop=SOURCE))
    if not (cleaned.format and cleaned.width):
        raise ValueError("the clip must have one format and one size")
    prefetch = max(core.num_threads, 2)  # With 1, R74 and R79 spin for ever.
    with closing(Job()) as job:
        for number, frame in enumerate(cleaned.frames(prefetch, close=True)):
            source = source_of(frame, clip)
            if number == 0:
                full_range = source.props.get("_Range") == 1
                job.call(
                    "set_format", *layout(source), source.format.bits_per_sample, full_range, False
                )
                rate = cleaned.fps_num, cleaned.fps_den
                job.call("open_grain", frame.format.bits_per_sample, *rate)
            cut = frame.props.get("UnfleckSceneStart", frame.props.get("_SceneChangePrev"))
            job.call("add_grain", describe(source), describe(frame), bool(cut), number)
        return bytes(library().uf_job_grain_table(job.handle, single))
