from pathlib import Path

import numpy as np
import pytest
from grainy import CUT, FORMAT, LENGTH, ffmpeg, read_png, refusal, run

from bench import footage

GAP, LABEL, LEAST_CELL = 8, 21, 266  # The sheet's layout, for small pictures.
ORANGE = (220, 120, 40)


def panels(*words, size=(FORMAT.width, FORMAT.height), **settings):
    """The sheet's pictures, by row and column."""
    run("compare", "-o", "sheet.png", "-y", "-i", *words, **settings)
    sheet, (width, height) = read_png("sheet.png"), size
    tops = range(GAP + LABEL, sheet.shape[0], LABEL + height + GAP)
    lefts = range(GAP, sheet.shape[1], max(width, LEAST_CELL) + GAP)
    return np.array([[sheet[y : y + height, x : x + width] for x in lefts] for y in tops])


def test_the_panels_are_the_source_the_real_result_and_their_difference(noisy):
    frame = CUT + 3
    [[source, result, difference]] = panels(noisy, "--frame", frame, "--gain", 2)
    assert (read_png("sheet.png")[GAP : GAP + LABEL] > 200).any(), "no label is drawn"
    assert np.mean(np.abs(128 + 2 * (source - result) - difference) <= 3) > 0.95
    run("nl4d", "-i", noisy, "-o", "clean.y4m")
    assert (panels("clean.y4m", "--frame", frame)[0, 0] == result).all()


def test_crop_and_zoom_pick_pixels(noisy):
    whole = panels(noisy)[0, :, 31:51, 17:57]
    part = panels(
        "-", "--crop", "40x20+17+31", "--zoom", 3, size=(120, 60), input=noisy.read_bytes()
    )
    assert (part[0] == whole.repeat(3, 1).repeat(3, 2)).all()


@pytest.mark.parametrize(("algorithm", "values"), [("nl4d", "0.3,0.6,1"), ("nlmeans", "0.1,.3,1")])
def test_greater_strengths_remove_more(noisy, algorithm, values):
    sheet = panels(noisy, "--frame", CUT + 3, "--algorithm", algorithm, "--strengths", values)
    assert sheet.shape[:2] == (2, 4)
    weak, middling, strong = (panel.std() for panel in sheet[1, 1:])
    assert weak < middling < strong


def orange_clip(pixel_format, scale="", *tags):
    colour = "color=0x{:02x}{:02x}{:02x}:s=72x56,format=rgb24".format(*ORANGE)
    filters = f"scale={scale}flags=accurate_rnd,format={pixel_format},crop=65:49:0:0:exact=1"
    ffmpeg(
        "-f", "lavfi", "-i", colour, "-vf", filters, "-frames", 1, *tags, "-c:v", "ffv1", "o.mkv"
    )
    return "o.mkv"


@pytest.mark.parametrize(
    "coding",
    [
        ("yuv420p",),
        ("yuv422p10", "out_color_matrix=bt709:", "-colorspace", "bt709"),
        ("yuv444p", "out_range=pc:", "-color_range", "pc"),
        ("yuv410p",),
        ("gbrp16",),
    ],
    ids=lambda coding: coding[0],
)
def test_colours_follow_the_tags(coding):
    assert np.abs(panels(orange_clip(*coding), size=(65, 49))[0, :2] - ORANGE).max() <= 2


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_mapped_for_an_ordinary_screen(transfer):
    colour = "color=0xa06030:s=64x48,format=gbrp"
    to_hdr = f"zscale=tin=709:pin=709:t={transfer}:p=2020:m=2020_ncl:r=tv:npl=203"
    to_hdr += ":agamma=0,format=yuv420p10"  # Its approximate HLG bends hues.
    ffmpeg("-f", "lavfi", "-i", colour, "-vf", to_hdr, "-frames", 1, "-c:v", "ffv1", "hdr.mkv")
    assert np.abs(panels("hdr.mkv", size=(64, 48))[0, 0] - (0xA0, 0x60, 0x30)).max() <= 3


def test_a_rotated_clip_is_upright(noisy):
    ffmpeg("-i", noisy, "-frames", 1, "-c:v", "libx264", "-qp", 0, "flat.mp4")
    ffmpeg("-i", "flat.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "turned.mp4")
    ffmpeg("-i", "turned.mp4", "upright.y4m")
    got, wanted = (
        panels(name, "--crop", "100x60+9+150", size=(100, 60))[0, 0]
        for name in ("turned.mp4", "upright.y4m")
    )
    assert np.abs(got - wanted).mean() < 2


def test_motion_is_drawn_as_confident_tails_along_the_pan():
    canvas = 128 + 90 * footage.texture(np.random.default_rng(0), 144, 400)
    grey = np.full((72, 128), 128)
    frames = (footage.encode(FORMAT, [canvas[:, 10 * n :][:, :256], grey, grey]) for n in range(6))
    Path("pan.y4m").write_bytes(FORMAT.header + b"".join(frames))
    motion = panels("pan.y4m", "--frame", 3, "--motion")[0, 3, 16:-16, 16:-32]
    green = motion[..., 1] - motion[..., 0] > 40
    assert green.mean(1).max() > 0.6 > green.mean(0).max()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--frame", LENGTH], f"has {LENGTH} frames"),
        (["--crop", "200x100+100+0"], "outside the picture"),
        (["--crop", "10:10:0:0"], "WIDTHxHEIGHT+X+Y"),
        (["--strengths", "1,,2"], "--strengths"),
        (["--zoom", 0], "--zoom"),
        (["--gain", 0], "--gain"),
        (["--zoom", 16, "--strengths", "1,1,1,1,1,1,1,1"], "use --crop"),
        (["-o", "sheet.jpg"], ".png"),
    ],
)
def test_bad_requests_name_their_cause(noisy, words, cause):
    assert cause in refusal("compare", "-i", noisy, "-o", "sheet.png", *words)
    assert not list(Path().iterdir())
