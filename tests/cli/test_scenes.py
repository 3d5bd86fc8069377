"""--scenes."""

import json

import pytest
from cli_support import noisy_frames, refusal, save, unfleck, y4m

FRAMES = noisy_frames(12)
AV1AN = {
    "frames": 12,
    "scenes": [{"start_frame": a, "end_frame": b} for a, b in [(0, 4), (4, 9), (9, 12)]],
    "split_scenes": [{"start_frame": 0, "end_frame": 2}, {"start_frame": 2, "end_frame": 12}],
}


def clean(scenes, frames=FRAMES):
    return unfleck(["nl4d", "-i", "-", "--scenes", scenes], input=y4m(frames)).stdout


def test_nothing_crosses_a_given_cut():
    other, tail = FRAMES[:7:-1] + FRAMES[4:], -8 * len(FRAMES[0])
    assert clean("4")[tail:] == clean("4", other)[tail:]
    assert clean("off")[tail:] != clean("off", other)[tail:]


@pytest.mark.parametrize(
    "text",
    [
        b"9\n4\n",
        b"\xef\xbb\xbf# cuts\r\n4\r\n\r\n9 # last",
        b"0; 4; 9; 500",
        json.dumps(AV1AN).encode(),
    ],
    ids=["lines", "windows", "one line", "av1an"],
)
def test_a_file_gives_the_same_cuts_as_a_list(text):
    save("cuts", text)
    assert clean("cuts") == clean("4,9")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"4\n00:00:01.2\n", "line 2, '00:00:01.2'"),
        (b"4\n1,200\n", "line 2 has several numbers"),
        (b"", "empty"),
        ("4\n9\n".encode("utf-16"), "UTF-16"),
        (b'{"scenes": [{"start_frame": 4}', "not valid"),
        (b'{"scenes": [{"start_frame": 1.5}]}', "scene 1 has no whole number"),
        (b'{"cuts": [4]}', 'no list called "scenes"'),
    ],
)
def test_an_unclear_file_is_refused(text, cause):
    save("cuts", text)
    assert cause in refusal("nl4d -i - --scenes cuts", input=y4m(FRAMES))
