"""Input that cannot give a whole result."""

import re
from pathlib import Path

import pytest
from cli_support import (
    COPY,
    decode,
    ffmpeg,
    files,
    packets,
    pattern,
    probe,
    refusal,
    save,
    unfleck,
)

FRAME_SIZE = 64 * 48 * 3 // 2


def check_partial(message, whole):
    """The message names a frame, and only the good frames before it were kept."""
    frame = int(re.search(r"at (?:about )?frame (\d+)", message)[1])
    assert f"resume with --start {frame}" in message
    assert not Path("out.mkv").exists()
    assert decode("out.partial.mkv") == whole[: frame * FRAME_SIZE]
    return frame


@pytest.mark.parametrize(
    "flags", ["-c:v ffv1 in.mkv", "-bf 0 -movflags faststart in.mp4", "-c:v ffvhuff in.avi"]
)
def test_a_truncated_file(flags):
    name = flags.split()[-1]
    ffmpeg(f"{pattern(40)} {flags}")
    whole, middle = decode(name), packets(probe(name), 0)[30]
    save(name, Path(name).read_bytes()[: int(middle["pos"]) + int(middle["size"]) // 2])
    message = refusal(f"{COPY} -i {name} -o out.mkv")
    assert "damaged or truncated" in message
    assert check_partial(message, whole) == 30


@pytest.mark.parametrize(
    "flags",
    [
        "-c:v ffvhuff in.avi",
        "-c:v mpeg2video in.mxf",
        "-bf 0 -movflags frag_keyframe+empty_moov in.mov",
    ],
)
def test_a_file_that_is_cut_outside_its_video(flags):
    name = flags.split()[-1]
    ffmpeg(f"{pattern(40)} -f lavfi -i sine=d=1.6:r=48000 -c:a pcm_s16le {flags}")
    save(name, Path(name).read_bytes()[: int(packets(probe(name), 1)[20]["pos"]) + 100])
    assert "damaged or truncated" in refusal(f"{COPY} -i {name} -o out.mkv")
    assert files() == [name, "out.partial.mkv"]


@pytest.mark.parametrize(
    "flags",
    ["libx264 -qp 10 -bf 0", "mpeg2video -q 2", "ffv1 -level 3 -g 1", "mjpeg -pix_fmt yuvj420p"],
)
def test_damage_in_the_middle_stops_the_run_unless_it_is_allowed(flags):
    ffmpeg(f"{pattern(50)} -c:v {flags} in.mkv")
    whole, middle = decode("in.mkv"), packets(probe("in.mkv"), 0)[40]
    data = bytearray(Path("in.mkv").read_bytes())
    start = int(middle["pos"]) + int(middle["size"]) // 3
    data[start : start + 200] = bytes(200)
    save("in.mkv", data)
    assert 20 <= check_partial(refusal(f"{COPY} -i in.mkv -o out.mkv"), whole) <= 40
    unfleck(f"{COPY} -i in.mkv -o out.mkv --allow-damage")
    assert len(decode("out.mkv")) == len(whole)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("-s 32x32", "the size changes from 64x48 to 32x32 at frame 5"),
        ("-pix_fmt yuv444p", "the pixel format changes from yuv420p to yuv444p at frame 5"),
    ],
)
def test_a_change_in_mid_stream(second, cause):
    first = save("first.h264", ffmpeg(f"{pattern(5)} -f h264 -"))
    save("in.h264", first + ffmpeg(f"{pattern(5)} {second} -f h264 -"))
    message = refusal(f"{COPY} -i in.h264 -o out.mkv")
    assert cause in message
    check_partial(message, decode("first.h264"))


def test_a_song_with_cover_art_has_no_video():
    cover = "-map 0 -map 1 -c:v png -disposition:v attached_pic"
    ffmpeg(f"-f lavfi -i sine=d=0.1 {pattern(1)} {cover} song.flac")
    assert "song.flac: it has no video stream" in refusal("nl4d -i song.flac -o out.mkv")
    assert files() == ["song.flac"]


def test_an_unsupported_pixel_format():
    ffmpeg(f"{pattern(1)} -pix_fmt xyz12le -c:v rawvideo in.nut")
    assert "frame 0, xyz12le, is not supported" in refusal("nl4d -i in.nut -o out.mkv")
    assert files() == ["in.nut"]


def test_a_file_that_is_no_video():
    save("notes.mkv", b"These are not the frames that you are looking for.\n")
    assert "in no format that FFmpeg reads" in refusal("nl4d -i notes.mkv -o out.mkv")
    assert files() == ["notes.mkv"]
