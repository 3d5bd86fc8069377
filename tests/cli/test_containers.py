"""What goes in comes out: streams, times and tags."""

import json
from pathlib import Path

import pytest
from cli_support import (
    COPY,
    decode,
    ffmpeg,
    files,
    hashes,
    packets,
    pattern,
    probe,
    refusal,
    samples,
    save,
    times,
    tool,
    unfleck,
)

TONE = "-f lavfi -i sine=d=1:r=48000"
SUBTITLES = b"1\n00:00:00,200 --> 00:00:00,600\nHello\n"
CHAPTERS = b""";FFMETADATA1
title=Film
[CHAPTER]
TIMEBASE=1/1000
START=0
END=400
title=One
[CHAPTER]
TIMEBASE=1/1000
START=400
END=1000
title=Two
"""
PICTURE_TAGS = [
    "width",
    "height",
    "pix_fmt",
    "sample_aspect_ratio",
    "color_range",
    "color_space",
    "color_transfer",
    "color_primaries",
    "chroma_location",
    "field_order",
]


def chapters(report):
    return [
        (float(chapter["start_time"]), float(chapter["end_time"]), chapter["tags"]["title"])
        for chapter in report["chapters"]
    ]


def kinds(report):
    return [(stream["codec_type"], stream.get("codec_name")) for stream in report["streams"]]


def make_film():
    save("text.srt", SUBTITLES)
    save("chapters.txt", CHAPTERS)
    ffmpeg(f"{pattern(1, '96x96')} cover.png")
    ffmpeg(
        f"{pattern(25)} {TONE} -i text.srt -i chapters.txt -map 0 -map 1 -map 2 -map_metadata 3"
        " -vf setsar=10/11,setfield=bff -flags +ildct -c:v libx264 -c:a flac -c:s srt"
        " -color_range pc -colorspace bt709 -color_trc bt709 -color_primaries bt470bg"
        " -metadata:s:1 language=fra -disposition:s forced"
        " -attach text.srt -metadata:s:3 mimetype=text/plain"
        " -attach cover.png -metadata:s:4 mimetype=image/png in.mkv"
    )


def test_everything_in_a_film_is_kept():
    make_film()
    assert "cannot" not in unfleck(f"{COPY} -i in.mkv -o out.mkv").stderr
    before, after = probe("in.mkv"), probe("out.mkv")
    assert kinds(after) == [("video", "ffv1"), *kinds(before)[1:]]
    assert decode("out.mkv") == decode("in.mkv")
    for index in range(3):
        assert times(after, index) == times(before, index)
    for index in range(1, 5):
        assert hashes(after, index) == hashes(before, index)
        old, new = before["streams"][index], after["streams"][index]
        for key in ("disposition", "extradata_hash"):
            assert new.get(key) == old.get(key)
    video = before["streams"][0] | {"pix_fmt": "yuv420p"}
    assert [after["streams"][0][tag] for tag in PICTURE_TAGS] == [video[t] for t in PICTURE_TAGS]
    assert after["streams"][1]["tags"]["language"] == "fra"
    assert after["format"]["tags"]["title"] == "Film"
    assert chapters(after) == [(0, 0.4, "One"), (0.4, 1, "Two")]


def test_field_order_overrides_a_containers_flags():
    ffmpeg(f"{pattern(2)} -vf setfield=tff -flags +ildct in.mkv")
    for order, tag in [("bff", "bb"), ("progressive", "progressive")]:
        unfleck(f"{COPY} -i in.mkv -o {order}.mkv --field-order {order}")
        assert probe(f"{order}.mkv")["streams"][0]["field_order"] == tag


def test_a_change_of_aspect_or_to_fields_is_named():
    parts = ["-vf setsar=8/9", "-vf setsar=32/27,setfield=tff -flags +ildct"]
    save("in.h264", b"".join(ffmpeg(f"{pattern(5, '64x64')} {part} -f h264 -") for part in parts))
    message = unfleck(f"{COPY} -i in.h264").stderr
    assert "the aspect changes at frame 5" in message
    assert "turns interlaced at frame 5; give --field-order tff" in message


def test_an_excerpt_starts_at_zero_with_its_own_chapters():
    make_film()
    unfleck(f"{COPY} -i in.mkv -o out.mkv --start 5 --end 14")
    report = probe("out.mkv")
    assert times(report) == pytest.approx([frame / 25 for frame in range(10)])
    assert times(report, 2) == [0]
    assert chapters(report) == [(0, 0.2, "One"), (0.2, 0.4, "Two")]


def test_what_a_target_cannot_hold_is_named():
    make_film()
    message = unfleck(f"{COPY} -i in.mkv -o out.webm").stderr
    assert "cannot hold stream 1 (audio, flac); leaving it out" in message
    assert "cannot hold stream 3 (attachment" in message
    assert "stream 2 (subtitle, subrip); rewriting it as webvtt" in message
    assert decode("out.webm") == decode("in.mkv")
    message = unfleck(f"{COPY} -i in.mkv").stderr
    for loss in ("stream 1 (audio, flac)", "stream 4 (cover art, png)", "chapters", "colour tags"):
        assert loss in message


def test_a_phones_variable_rate_sound_and_subtitles_reach_mkv_and_mp4():
    save("text.srt", SUBTITLES)
    ffmpeg(
        f"{pattern(20)} {TONE} -i text.srt -vf settb=1/90000,setpts=N*N*170+N*900"
        " -fps_mode passthrough -enc_time_base:v 1/90000 -c:s mov_text -timecode 01:00:00:00 in.mp4"
    )
    before = probe("in.mp4")
    for name in ("out.mkv", "out.mp4"):
        message = unfleck(f"{COPY} -i in.mp4 -o {name}").stderr
        after = probe(name)
        assert ("stream 3 (data, tmcd)" in message) == (name == "out.mkv")
        assert "01:00:00:00" in after["streams"][0]["tags"].values()
        assert times(after) == pytest.approx(times(before), abs=0.001)
        assert hashes(after, 1) == hashes(before, 1)
        assert packets(after, 1)[5]["pts_time"][:4] == packets(before, 1)[5]["pts_time"][:4]
        assert b"00:00:00,200 --> 00:00:00,600" in ffmpeg(f"-copyts -i {name} -f srt -")
        assert decode(name) == decode("in.mp4")
    assert "frame rate varies" in unfleck(f"{COPY} -i in.mp4").stderr


@pytest.mark.parametrize(
    ("flags", "target"),
    [
        ("-ac 2 -c:a pcm_bluray -sample_fmt s32 in.m2ts", "out.mkv"),
        ("-ac 6 -c:a pcm_s24be in.mov", "out.mp4"),
        ("-c:a pcm_u8 in.mkv", "out.mp4"),
    ],
)
def test_uncompressed_sound_is_rewritten_without_loss(flags, target):
    name = flags.split()[-1]
    ffmpeg(f"{pattern(25)} -f lavfi -i aevalsrc='random(0)|random(1)/2:d=1:s=48000' {flags}")
    unfleck(f"{COPY} -i {name} -o {target}")
    assert ffmpeg(f"-i {target} -f s32le -") == ffmpeg(f"-i {name} -f s32le -")


def test_opus_keeps_its_place():
    ffmpeg(f"{pattern(5)} {TONE} -c:a libopus in.mkv")
    unfleck(f"{COPY} -i in.mkv -o out.mkv")
    assert times(probe("out.mkv"), 1) == pytest.approx(times(probe("in.mkv"), 1), abs=0.001)


def test_the_sound_that_a_trimmed_mp4_hides_stays_hidden():
    ffmpeg(f"{pattern(25)} {TONE} film.mp4")
    ffmpeg("-ss 0.8 -i film.mp4 -c copy in.mp4")
    unfleck(f"{COPY} -i in.mp4 -o out.mkv")
    report = probe("out.mkv")
    assert times(report)[0] == 0
    assert -0.2 < times(report, 1)[0] < 0


def test_a_broadcasts_time_of_day_is_no_lead_in():
    ffmpeg(f"{pattern(10)} {TONE} -output_ts_offset 61234 in.ts")
    unfleck(f"{COPY} -i in.ts -o out.mkv")
    before, after = probe("in.ts"), probe("out.mkv")
    start = float(before["format"]["start_time"])
    for index in range(2):
        expected = [time - start for time in times(before, index)]
        assert times(after, index) == pytest.approx(expected, abs=0.001)


def test_a_film_with_pulldown_has_the_films_rate():
    pulldown = "-vf settb=1001/60000,setpts='floor(N*2.5)' -enc_time_base:v 1001/60000"
    ffmpeg(f"{pattern(40)} {pulldown} -fps_mode passthrough -c:v mjpeg in.mov")
    result = unfleck(f"{COPY} -i in.mov")
    assert b" F24000:1001 " in result.stdout[:80]
    assert "varies" not in result.stderr


@pytest.mark.parametrize(
    "flags", ["-s 63x47", "-vf setfield=tff,noise=alls=30:allf=t"], ids=["odd", "interlaced"]
)
def test_mp4_is_lossless_where_x264_struggles(flags):
    ffmpeg(f"{pattern(25, '96x64')} {flags} in.y4m")
    unfleck(f"{COPY} -i in.y4m -o out.mp4")
    assert decode("out.mp4") == decode("in.y4m")


def test_time_runs_on_where_a_broadcasts_clock_starts_again():
    ffmpeg(f"{pattern(25)} -bf 0 part.ts")
    save("in.ts", Path("part.ts").read_bytes() * 2)
    unfleck(f"{COPY} -i in.ts -o out.mkv --allow-damage")
    found = times(probe("out.mkv"))
    assert found == pytest.approx([found[0] + frame / 25 for frame in range(50)])


def test_hdr_metadata_moves_from_the_bitstream_to_the_container():
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
    ffmpeg(
        f"{pattern(2, '64x64')} -pix_fmt yuv420p10le -c:v libx265 -color_trc smpte2084"
        f" -x265-params master-display={display}:max-cll=1000,400 in.mp4"
    )
    unfleck(f"{COPY} -i in.mp4 -o out.mkv")
    video = probe("out.mkv")["streams"][0]
    found = {key: value for data in video["side_data_list"] for key, value in data.items()}
    assert (video["color_transfer"], video["pix_fmt"]) == ("smpte2084", "yuv420p10le")
    assert (found["max_content"], found["max_luminance"]) == (1000, "1000/1")


def set_matrix(path, a, b, c, d):
    data = bytearray(Path(path).read_bytes())
    start = data.index(b"tkhd") + 44
    for offset, value in zip((0, 4, 12, 16), (a, b, c, d), strict=True):
        data[start + offset : start + offset + 4] = (value << 16).to_bytes(4, "big", signed=True)
    save(path, data)


@pytest.mark.parametrize("matrix", [(0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1)])
def test_a_rotation_is_stored_or_made(matrix):
    ffmpeg(f"{pattern(2)} in.mp4")
    set_matrix("in.mp4", *matrix)
    upright = decode("in.mp4")
    assert samples(unfleck(f"{COPY} -i in.mp4").stdout) == upright
    for name in ("out.mkv", "out.mp4"):
        unfleck(f"{COPY} -i in.mp4 -o {name}")
        assert decode(name) == upright
    assert probe("out.mp4")["streams"][0]["side_data_list"][0]["displaymatrix"]


def test_the_main_stream_is_picked_unless_another_is_asked_for():
    ffmpeg(
        f"{pattern(1, '128x96')} {pattern(3, '32x32')} {pattern(3)} -map 0 -map 1 -map 2"
        " -c:v ffv1 -disposition:0 0 -disposition:2 default in.mkv"
    )
    assert b" W64 H48 " in unfleck(f"{COPY} -i in.mkv").stdout
    assert b" W32 H32 " in unfleck(f"{COPY} -i in.mkv --stream 1").stdout
    assert "no stream 3" in refusal(f"{COPY} -i in.mkv --stream 3")


def test_a_container_on_a_pipe_keeps_its_sound():
    piped = ffmpeg(f"{pattern(25)} {TONE} -c:v ffv1 -c:a flac -f matroska -")
    save("in.mkv", piped)
    unfleck(f"{COPY} -i - -o out.mkv", input=piped)
    assert hashes(probe("out.mkv"), 1) == hashes(probe("in.mkv"), 1)
    assert decode("out.mkv") == decode("in.mkv")


def test_a_codec_and_its_options():
    ffmpeg(f"{pattern(5)} in.y4m")
    unfleck(f"{COPY} -i in.y4m -o out.mp4 --codec x264 --codec-options crf=31:pix_fmt=yuv444p")
    assert b"crf=31.0" in Path("out.mp4").read_bytes()
    report = json.loads(tool("ffprobe", "-v error -of json -show_streams out.mp4"))["streams"][0]
    assert (report["pix_fmt"], report["duration"]) == ("yuv444p", "0.200000")
    for flags, cause in [
        ("bad.mkv --codec x266", "no video encoder 'x266'"),
        ("bad.mkv --codec libx264 --codec-options crv=1", "no option 'crv'"),
        ("bad.mkv --codec libx264 --codec-options preset=no", "libx264 cannot encode it"),
        ("bad.webm --codec libx264", "webm cannot hold libx264"),
    ]:
        assert cause in refusal(f"{COPY} -i in.y4m -o {flags}")
    assert files() == ["in.y4m", "out.mp4"]
