"""y4m as tools write it, and as it goes wrong."""

import os
import resource
import subprocess
import time
from pathlib import Path

import pytest
from cli_support import (
    COPY,
    UNFLECK,
    attempt,
    body,
    ffmpeg,
    files,
    header,
    noisy_frames,
    pattern,
    refusal,
    save,
    tool,
    unfleck,
    words,
    y4m,
)


@pytest.mark.parametrize(
    ("tags", "samples", "depth"),
    [
        ("W32 H24", 1152, 8),
        ("C420p10 W32 H24 F24000:1001 Ip A0:0 XLENGTH=3", 1152, 10),
        ("H24 W32 F0:0 I? XYSCSS=422P12", 1536, 12),
        ("W33 H25 F25:1 It A10:11 C420mpeg2 XYSCSS=420MPEG2 XCOLORRANGE=FULL", 1267, 8),
        ("W32 H24 Ib C420paldv  Zunknown XNOTE=100%s", 1152, 8),
        ("W32 H24 C444p16 X" + "x" * 60000, 2304, 16),
        ("W1 H1 C420", 3, 8),
        ("W3 H2 Cmono", 6, 8),
        ("W32 H24 Cmono16", 768, 16),
        ("W30 H24 C411", 1104, 8),
        ("W32 H24 C410", 864, 8),
        ("W32 H24 C440", 1536, 8),
        ("W32 H24 C444alpha", 3072, 8),
    ],
    ids=lambda value: str(value)[:40],
)
def test_every_tag_and_sample_is_kept(tags, samples, depth):
    clip = save("in.y4m", y4m(noisy_frames(3, samples, depth), tags))
    assert unfleck(f"{COPY} -i in.y4m").stdout == clip
    assert unfleck(f"{COPY} -i -", input=clip).stdout == clip


def test_float_is_not_taken_for_8_bits():
    clip = y4m(noisy_frames(2, depth=32), "C420ps W32 H24")
    result = unfleck(f"{COPY} -i -", input=clip).stdout
    assert (header(result), len(result)) == (header(clip), len(clip))


def test_frame_parameters_are_kept_and_do_not_mislead_a_seek():
    frames = noisy_frames(40)
    tags, marker = "W32 H24 Im", b"FRAME Itii Xa=b\n"
    save("in.y4m", y4m(frames, tags, marker))
    assert unfleck(f"{COPY} -i in.y4m --start 37").stdout == y4m(frames[37:], tags, marker)


def test_short_reads_from_a_non_blocking_pipe():
    clip = y4m(noisy_frames(2, 6), "W2 H2")
    source, feed = os.pipe()
    os.set_blocking(source, False)
    line = [UNFLECK, *words(COPY), "-i", f"pipe:{source}"]
    with subprocess.Popen(line, pass_fds=[source], stdout=subprocess.PIPE) as process:
        for byte in clip:
            os.write(feed, bytes([byte]))
            time.sleep(0.005)
        os.close(feed)
        assert process.stdout.read() == clip
    os.close(source)


def test_a_clip_with_no_frames_gives_its_header():
    assert unfleck("nl4d -i -", input=y4m([])).stdout == y4m([])


@pytest.mark.parametrize(
    ("tags", "depth", "expected"),
    [
        ("W32 H24 C420mpeg2 XYSCSS=420MPEG2 XA=b", 10, "W32 H24 C420p10 XYSCSS=420P10 XA=b"),
        ("W32 H24", 16, "W32 H24 C420p16"),
    ],
)
def test_output_depth_rewrites_the_colour_tags(tags, depth, expected):
    result = unfleck(f"{COPY} -i - --output-depth {depth}", input=y4m([b"\x10" * 1152], tags))
    assert result.stdout == y4m([(16 << depth - 8).to_bytes(2, "little") * 1152], expected)


def test_full_range_white_stays_white_at_another_depth():
    clip = y4m([b"\xff" * 64], "W8 H8 Cmono XCOLORRANGE=FULL")
    result = unfleck(f"{COPY} -i - --output-depth 10", input=clip)
    assert body(result.stdout) == b"FRAME\n" + b"\xff\x03" * 64


def test_an_interlaced_tag_changes_the_filtering():
    frames = noisy_frames(3)
    plain, top, bottom = (
        body(unfleck("nl4d -i -", input=y4m(frames, f"W32 H24 I{order}")).stdout) for order in "ptb"
    )
    assert plain != top == bottom


@pytest.mark.parametrize("tag", ["", " Ip", " It"])
def test_field_order_overrides_the_tag(tag):
    frames = noisy_frames(3)
    forced = unfleck("nl4d -i - --field-order bff", input=y4m(frames, f"W32 H24{tag}"))
    assert forced.stdout == unfleck("nl4d -i -", input=y4m(frames, "W32 H24 Ib")).stdout


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (b"", "it is empty"),
        (b"YUV4MPEG2 W32 H2", "truncated inside the y4m header"),
        (y4m([], "W32"), "gives no height"),
        (y4m([], "W0 H24"), "not 0x24"),
        (y4m([], "W16385 H24"), "1x1 to 16384x16384"),
        (y4m([], "W99999999999 H24"), "bad tag, 'W99999999999'"),
        (y4m([], "W32 H24 F25"), "bad tag, 'F25'"),
        (y4m([], "W32 H24 C420ph"), "'420ph' is not supported"),
        (y4m([], "W32 H24 X" + "x" * 70000), "longer than 65536 bytes"),
        (y4m([b"short"], "W16384 H16384 C444p16"), "truncated inside frame 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_header_is_refused_in_little_memory(stream, cause):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    save("in.y4m", stream)
    assert cause in refusal("nl4d -i in.y4m -o out.y4m", preexec_fn=limit_memory)
    assert files() == ["in.y4m"]


@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        (b"FRAME\n123", "truncated inside frame 5"),
        (b"FRA", "truncated inside frame 5"),
        (b"rubbish" * 400, "frame 5 does not start with FRAME"),
        (y4m([], "W8 H8"), "second y4m header stands in place of frame 5"),
    ],
    ids=["samples", "marker", "rubbish", "header"],
)
def test_a_bad_stream_gives_the_whole_frames_that_it_had(tail, cause):
    clip = y4m(noisy_frames(5))
    save("in.y4m", clip + tail)
    piped = attempt(f"{COPY} -i -", input=clip + tail)
    assert (piped.returncode, piped.stdout) == (1, clip)
    assert cause in piped.stderr
    assert cause in refusal(f"{COPY} -i in.y4m -o out.y4m")
    assert files() == ["in.y4m", "out.partial.y4m"]
    assert Path("out.partial.y4m").read_bytes() == clip


@pytest.mark.parametrize("depth", [8, 10])
@pytest.mark.parametrize(
    "encoder",
    [
        "ffmpeg -i - -c:v ffv1 -f nut coded",
        "x264 --demuxer y4m --preset ultrafast --output-depth {} -o coded -",
        "x265 --y4m --input - --preset ultrafast --output-depth {} -o coded",
        "aomenc --rt --cpu-used=8 --passes=1 --bit-depth={} --ivf -o coded -",
        "SvtAv1EncApp -i stdin --preset 12 --lp 1 --input-depth {} -b coded",
    ],
    ids=lambda line: line.split()[0],
)
def test_encoders_read_our_y4m(encoder, depth):
    ffmpeg(f"{pattern(3, '96x64')} -c:v mpeg2video in.mkv")
    stream = unfleck(f"{COPY} -i in.mkv --output-depth {depth}").stdout
    name, _, flags = encoder.format(depth).partition(" ")
    tool(name, flags, input=stream)
    entries = "-show_entries stream=width,height,pix_fmt,nb_read_frames"
    report = tool("ffprobe", f"-v error -count_frames {entries} -of csv=p=0 coded").decode()
    assert report.strip() == f"96,64,{'yuv420p' if depth == 8 else 'yuv420p10le'},3"
