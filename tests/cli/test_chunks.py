"""--start and --end."""

import os
import re
from pathlib import Path

import pytest
from cli_support import (
    COPY,
    ROOT,
    UNFLECK,
    body,
    decode,
    ffmpeg,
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

FRAME_SIZE = 64 * 48 * 3 // 2
VARIABLE_RATE = "-vf settb=1/1000,setpts=N*20+N*N -fps_mode passthrough -enc_time_base:v 1/1000"


@pytest.mark.parametrize("command", ["nl4d", "nlmeans"])
def test_chunks_joined_equal_the_whole_run(command):
    ffmpeg(f"{pattern(80, '32x32')} in.y4m")
    whole = unfleck(f"{command} -i in.y4m").stdout
    first = unfleck(f"{command} -i in.y4m --end 30").stdout
    second = unfleck(f"{command} -i - --start 31 --end 31", input=Path("in.y4m").read_bytes())
    third = unfleck(f"{command} -i in.y4m --start 32 --end 999").stdout
    assert first + body(second.stdout) + body(third) == whole


def test_a_late_start_among_large_frames():
    ffmpeg(f"{pattern(30, '256x192')} in.y4m")
    found = samples(unfleck(f"{COPY} -i in.y4m --start 28").stdout)
    assert found == decode("in.y4m")[-2 * 256 * 192 * 3 // 2 :]


@pytest.mark.parametrize(
    "flags",
    [
        f"{VARIABLE_RATE} -x264-params open-gop=1:keyint=12:b-adapt=0:scenecut=0 in.mkv",
        "-x264-params intra-refresh=1:keyint=12 in.mp4",
        "-c:v libx265 -x265-params keyint=12:b-adapt=0:log-level=error in.mp4",
        "-c:v mpeg2video -g 12 -bf 2 in.ts",
        "-c:v mpeg2video -g 12 -bf 2 in.vob",
        "-c:v libvpx -g 20 in.webm",
        "-c:v ffv1 -g 12 in.mkv",
        "-c:v libx264 -g 12 in.avi",
    ],
    ids=lambda flags: flags[-40:],
)
def test_a_late_start_is_exact(flags):
    name = flags.split()[-1]
    ffmpeg(f"{pattern(90)} {flags}")
    whole = decode(name)
    for start in (59, 73, 88):
        found = samples(unfleck(f"{COPY} -i {name} --start {start} --end {start + 1}").stdout)
        assert found == whole[start * FRAME_SIZE : (start + 2) * FRAME_SIZE], start


def test_a_late_start_is_exact_in_a_file_that_was_cut_between_keyframes():
    ffmpeg(f"{pattern(120)} -x264-params open-gop=1:keyint=12:b-adapt=0:scenecut=0 film.mp4")
    ffmpeg("-ss 0.7 -i film.mp4 -c copy in.mp4")
    whole = decode("in.mp4")
    assert samples(unfleck(f"{COPY} -i in.mp4").stdout) == whole
    assert samples(unfleck(f"{COPY} -i in.mp4 --start 70").stdout) == whole[70 * FRAME_SIZE :]


def test_a_late_start_does_not_decode_the_early_frames():
    ffmpeg(f"{pattern(120)} -c:v mpeg2video -q 2 -g 12 in.mkv")
    whole, early = decode("in.mkv"), int(packets(probe("in.mkv"), 0)[30]["pos"])
    data = bytearray(Path("in.mkv").read_bytes())
    data[early + 100 : early + 300] = bytes(200)
    save("in.mkv", data)
    assert "damaged" in refusal(f"{COPY} -i in.mkv")
    assert samples(unfleck(f"{COPY} -i in.mkv --start 110").stdout) == whole[110 * FRAME_SIZE :]


def test_each_packet_of_sound_goes_to_one_chunk():
    ffmpeg(f"{pattern(100)} -f lavfi -i anoisesrc=d=4.2 -g 12 -c:a mp2 in.ts")
    found = []
    for index, flags in enumerate(["--end 9", "--start 10 --end 69", "--start 70"]):
        unfleck(f"{COPY} -i in.ts -o {index}.mkv {flags}")
        found += hashes(probe(f"{index}.mkv"), 1)
    assert found == hashes(probe("in.ts"), 1)


def test_the_manuals_recipe_for_many_gpus():
    page = (ROOT / "docs" / "command.md").read_text()
    recipe = re.search(r"```sh\n(export workers=.*?)```", page, re.DOTALL)[1]
    local_ssh = 'ssh() { echo "$1" >>hosts; bash -c "${2/discrete:?/cpu}"; }; export -f ssh\n'
    ffmpeg(f"{pattern(60)} -f lavfi -i sine=d=2.4 {VARIABLE_RATE} -g 12 -c:a flac noisy.mkv")
    path = f"{Path(UNFLECK).parent}:{os.environ['PATH']}"
    script = local_ssh + recipe.replace("size=2000", "size=25")
    tool("bash", ["-ec", script], env=os.environ | {"PATH": path, "HOME": str(Path.cwd())})
    assert sorted(Path("hosts").read_text().split()) == ["alpha", "alpha", "beta"]
    assert decode("clean.mkv") == samples(unfleck("nl4d -i noisy.mkv").stdout)
    before, after = probe("noisy.mkv"), probe("clean.mkv")
    assert times(after) == times(before)
    assert hashes(after, 1) == hashes(before, 1)
