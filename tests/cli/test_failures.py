"""Files that must survive, full disks, closed and stalled pipes, and signals."""

import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from cli_support import (
    COPY,
    UNFLECK,
    body,
    decode,
    files,
    noisy_frames,
    refusal,
    samples,
    save,
    unfleck,
    words,
    y4m,
)


def start(line, **options):
    return subprocess.Popen([UNFLECK, *words(line)], stderr=subprocess.PIPE, **options)


def resume_frame(message):
    return int(re.search(r"resume with --start (\d+)", message)[1])


def test_an_existing_file_is_kept_unless_overwrite():
    clip = save("in.y4m", y4m(noisy_frames(2)))
    save("out.y4m", b"precious")
    assert "give --overwrite" in refusal(f"{COPY} -i in.y4m -o out.y4m")
    assert "truncated" in refusal(f"{COPY} -i - -o out.y4m --overwrite", input=clip[:-1])
    assert Path("out.y4m").read_bytes() == b"precious"
    unfleck(f"{COPY} -i in.y4m -o out.y4m --overwrite")
    assert Path("out.y4m").read_bytes() == clip


def test_the_input_is_never_the_output():
    clip = save("in.y4m", y4m(noisy_frames(2)))
    Path("soft.y4m").symlink_to("in.y4m")
    os.link("in.y4m", "hard.y4m")
    for name in ("./in.y4m", "soft.y4m", "hard.y4m"):
        assert "is the input" in refusal(f"nl4d -i in.y4m -o {name} --overwrite")
    with Path("in.y4m").open("ab") as appended:
        assert "is the input" in refusal("nl4d -i in.y4m", stdout=appended)
    assert Path("in.y4m").read_bytes() == clip


def test_an_earlier_partial_file_is_left_alone():
    save("out.partial.y4m", b"a night's work")
    clip = y4m(noisy_frames(3))
    assert "out.partial-2.y4m" in refusal(f"{COPY} -i - -o out.y4m -y", input=clip[:-1])
    unfleck(f"{COPY} -i - -o out.y4m -y", input=clip)
    assert Path("out.partial.y4m").read_bytes() == b"a night's work"


@pytest.mark.parametrize("extension", ["y4m", "mkv"])
def test_a_full_disk_leaves_the_frames_that_the_message_says(extension):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    frames = noisy_frames(100)
    save("in.y4m", y4m(frames))
    message = refusal(f"{COPY} -i in.y4m -o out.{extension}", preexec_fn=limit_files)
    assert "File too large" in message
    assert files() == ["in.y4m", f"out.partial.{extension}"]
    assert decode(f"out.partial.{extension}") == b"".join(frames[: resume_frame(message)])


def test_a_full_device_ends_the_run_though_the_input_has_stalled():
    with start(f"{COPY} -i - -o /dev/full", stdin=subprocess.PIPE) as process:
        process.stdin.write(y4m(noisy_frames(40)))
        process.stdin.flush()
        assert process.wait(20) == 1
        assert b"No space left" in process.stderr.read()


def test_a_closed_pipe_is_an_error():
    save("in.y4m", y4m(noisy_frames(1) * 3000))
    with start(f"{COPY} -i in.y4m", stdout=subprocess.PIPE) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert process.wait(20) == 1
        assert b"closed by its reader" in process.stderr.read()


def test_a_stalled_reader_stops_the_input_and_a_signal_still_ends_the_run():
    frame = b"FRAME\n" + noisy_frames(1, 128 * 128)[0]
    with start(f"{COPY} -i -", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(y4m([], "W128 H128 Cmono"))
        os.set_blocking(process.stdin.fileno(), False)
        taken, last_taken = 0, time.monotonic()
        while time.monotonic() - last_taken < 0.5:
            count = process.stdin.write(frame[taken % len(frame) :])
            if count:
                taken, last_taken = taken + count, time.monotonic()
            else:
                time.sleep(0.01)
            assert taken < 8 << 20
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM


@pytest.mark.parametrize(
    ("number", "extension"),
    [(signal.SIGINT, "y4m"), (signal.SIGTERM, "mkv"), (signal.SIGINT, "mp4")],
)
def test_an_interrupted_run_and_its_resumption_equal_a_whole_run(number, extension):
    frames = noisy_frames(70)
    save("in.y4m", y4m(frames))
    with start(f"nl4d -i - -o out.{extension} --progress", stdin=subprocess.PIPE) as process:
        process.stdin.write(y4m(frames[:60]))
        process.stdin.flush()
        while b"fps" not in process.stderr.readline():
            assert process.poll() is None
        process.send_signal(number)
        assert process.wait(20) == -number
        message = process.stderr.read().decode()
    assert "interrupted" in message
    assert files() == ["in.y4m", f"out.partial.{extension}"]
    rest = unfleck(f"nl4d -i in.y4m --start {resume_frame(message)}").stdout
    whole = unfleck("nl4d -i in.y4m").stdout
    assert len(body(rest)) < len(body(whole))
    assert decode(f"out.partial.{extension}") + samples(rest) == samples(whole)
