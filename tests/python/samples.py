"""Small noisy clips, as arrays, as VapourSynth clips and as y4m."""

import random
import subprocess
import sys

import numpy as np
import vapoursynth as vs


def moving(frames=12, form=vs.YUV420P8, width=64, height=48, sigma=8, seed=0):
    """Planes of shape (frames, rows, columns): drifting waves with fresh noise."""
    form = vs.core.get_video_format(form)
    rng, planes = np.random.default_rng(seed), []
    for index in range(form.num_planes):
        shift_x, shift_y = (form.subsampling_w, form.subsampling_h) if index else (0, 0)
        t, y, x = np.mgrid[:frames, : height >> shift_y, : width >> shift_x]
        picture = 128 + 50 * np.sin((x + t) / 7 + index) * np.cos(y / 9)
        picture += rng.normal(0, sigma, picture.shape)
        if form.sample_type == vs.FLOAT:
            chroma = index > 0 and form.color_family == vs.YUV
            planes.append(np.float32(picture / 255 - 0.5 * chroma))
        else:
            codes = np.rint(picture.clip(0, 255) * (1 << form.bits_per_sample - 8))
            planes.append(codes.astype(f"u{form.bytes_per_sample}"))
    return tuple(planes)


def to_clip(planes, form=vs.YUV420P8, props=lambda _: {}):
    length, height, width = planes[0].shape
    blank = vs.core.std.BlankClip(width=width, height=height, length=length, format=form)

    def fill(n, f):
        frame = f.copy()
        frame.props.update(props(n))
        for index, plane in enumerate(planes):
            np.asarray(frame[index])[:] = plane[n]
        return frame

    return blank.std.ModifyFrame(blank, fill)


def order(name, length):
    numbers = list(range(length))
    if name == "shuffled":
        random.Random(1).shuffle(numbers)
    return numbers[::-1] if name == "reversed" else numbers


def to_planes(clip, requests="forward", at_once=False):
    numbers = order(requests, clip.num_frames)
    if at_once:
        futures = {n: clip.get_frame_async(n) for n in numbers}
        frames = {n: future.result(timeout=60) for n, future in futures.items()}
    else:
        frames = {n: clip.get_frame(n) for n in numbers}
    return tuple(
        np.stack([np.asarray(frames[n][index]) for n in sorted(frames)])
        for index in range(clip.format.num_planes)
    )


def raw(planes, separator=b""):
    return b"".join(separator + b"".join(map(bytes, frame)) for frame in zip(*planes, strict=True))


def through_command(build, planes, colour, *arguments):
    """The command's output frames, without their headers."""
    _, height, width = planes[0].shape
    y4m = f"YUV4MPEG2 W{width} H{height} F25:1 {colour}\n".encode() + raw(planes, b"FRAME\n")
    argv = [build / "unfleck", *arguments, "-i", "-"]
    output = subprocess.run(argv, input=y4m, stdout=subprocess.PIPE, check=True, timeout=60).stdout
    frames = np.frombuffer(output.partition(b"\n")[2], np.uint8).reshape(len(planes[0]), -1)
    return frames[:, len(b"FRAME\n") :].tobytes()


def error(planes, truth):
    return max(np.std(np.float64(a) - b) for a, b in zip(planes, truth, strict=True))


def run_python(program):
    argv = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}\n{program}"]
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True, timeout=120).stdout
