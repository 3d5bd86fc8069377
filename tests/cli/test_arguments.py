"""Flags, variables, help and av-denoise's command lines."""

import os
import pty
import re
from pathlib import Path

import pytest
from cli_support import ROOT, UNFLECK, noisy_frames, refusal, save, tool, unfleck, y4m


@pytest.fixture(autouse=True)
def clip(scratch_folder):
    return save("in.y4m", y4m(noisy_frames(4)))


def clean(line, **variables):
    return unfleck(f"{line} -i in.y4m", env=os.environ | variables).stdout


AV_DENOISE_LINES = [
    "--preset fast -A vulkan,cpu -d default --channel-mode luma --progress nl4d",
    "nl4d --preset=slow --accelerators=metal,rocm,cpu --device cpu --channel-mode both -W4",
    "nl4d --workers 2 --frame-budget 1GiB --temporal-radius 1 --mc-blksize 8 --mc-overlap 4"
    " --mc-search 2 --mc-pyramid-levels 3 --spatial-radius 16 --refine 4 --lambda-ht 5.2"
    " --luma-lambda-ht 4 --chroma-lambda-ht 3 --lambda-ht-scale 0.1 --sigma 6 --sigma-scale 10"
    " --thsad-scale 2 --c-min 0 --kaiser-beta 8 --field-lambda 0 --windowed-noise-estimation",
    "nl4d --mismatch-scale 2 --luma-mismatch-scale 1 --chroma-mismatch-scale 0"
    " --no-confidence-variance",
    "nl4d --no-noise-map --no-pooled-threshold --enable-psy --psy-flat-boost 3"
    " --psy-chroma-flat-boost 1 --psy-shadow-soften 0.1 --psy-flat-texture-cut 1 --psy-line-ring 0",
    "nlmeans --variant fast --search-radius 0 --patch-radius 16 --strength 2 --luma-strength 1"
    " --chroma-strength 3 --self-weight 0 --prefilter bilateral:3.0,0.02 --temporal-radius 0",
    "nlmeans --variant hq --prefilter nlm:0.5 --motion-compensation --hq-sigma 255"
    " --hq-sigma-scale 0.1 --hq-thsad-scale 2 --hq-no-auto-strength --hq-no-noise-floor"
    " --hq-no-temporal-confidence --mc-blksize 32",
]


@pytest.mark.parametrize("line", AV_DENOISE_LINES, ids=range(len(AV_DENOISE_LINES)))
def test_av_denoise_command_lines_run_and_are_documented(line, clip):
    assert len(clean(line)) == len(clip)
    page = (ROOT / "docs" / "av-denoise.md").read_text()
    assert [flag for flag in re.findall(r"--[a-z-]+", line) if f"{flag}`" not in page] == []


def test_a_flag_with_no_use_gets_a_notice_and_changes_nothing():
    result = unfleck("nl4d -i in.y4m --mismatch-scale 4")
    assert "--mismatch-scale has no effect" in result.stderr
    assert result.stdout == clean("nl4d")


def test_flags_beat_our_variables_which_beat_av_denoises():
    fast, base = clean("nl4d --preset veryfast"), clean("nl4d")
    assert fast != base
    assert clean("nl4d", AVD_PRESET="veryfast") == fast
    assert clean("nl4d", AVD_PRESET="veryfast", UNFLECK_PRESET="base") == base
    assert clean("--preset veryfast nl4d", UNFLECK_PRESET="nonsense") == fast
    message = refusal("nl4d -i in.y4m", env=os.environ | {"AVD_CHANNEL_MODE": "rgb"})
    assert "AVD_CHANNEL_MODE: channel-mode must be" in message


def test_a_preset_does_not_override_a_flag_that_came_before_it():
    spelled_out = "--temporal-radius 1 --variant hq --search-radius 2"
    assert clean(f"nlmeans {spelled_out} --preset veryslow") == clean("nlmeans --preset fast")


def test_scale_multiplies_given_thresholds():
    scaled = clean("nl4d --lambda-ht 2 --lambda-ht-scale 2")
    assert scaled == clean("nl4d --luma-lambda-ht 4 --chroma-lambda-ht 4")
    assert scaled != clean("nl4d --lambda-ht 2")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nl4d --lamda-ht 3", "did you mean --lambda-ht?"),
        ("nl4d -preset slow", "did you mean --preset?"),
        ("nlmean", "did you mean nlmeans?"),
        ("-i in.y4m -o out.mkv", "a command is missing"),
        ("nl4d", "needs an input"),
        ("nl4d in.y4m", "the input goes after -i"),
        ("nl4d -i", "--input needs a value"),
        ("nl4d -i absent.y4m", "absent.y4m: No such file"),
        ("nl4d -i pipe:77", "pipe:77: Bad file descriptor"),
        ("nl4d --strength 2", "nl4d does not take --strength"),
        ("nl4d --temporal-radius 0", "1 to 8, not '0'"),
        ("nl4d --field-order top", "progressive, tff or bff, not 'top'"),
        ("nl4d --refine 1.5", "a whole number"),
        ("nl4d --sigma -1", "above 0 and up to 255"),
        ("nl4d --sigma nan", "not 'nan'"),
        ("nl4d --sigma 1,5", "not '1,5'"),
        ("nl4d --c-min 1", "0 to below 1"),
        ("nlmeans --prefilter bilateral:12,0.1", "up to 11"),
        ("nl4d -i in.y4m --mc-blksize 8 --mc-overlap 8", "less than mc-blksize"),
        ("nl4d -i in.y4m --channel-mode yuv", "needs 4:4:4"),
        ("nl4d -i in.y4m --output-depth 17", "8 to 16, or 32"),
        ("nl4d -i in.y4m --start 2 --end 1", "--end comes before --start"),
        ("nl4d -i in.y4m --start 4", "no frame 4: in.y4m has 4 frames"),
        ("nl4d -i in.y4m --start 400", "no frame 400: in.y4m has 4 frames"),
        ("nl4d -i in.y4m -o out.wav", "cannot tell a video format"),
        ("nl4d -i in.y4m --codec ffv1", "need -o with a container"),
    ],
)
def test_a_bad_command_line_names_its_fault(line, message):
    assert message in refusal(line)


def test_the_first_and_last_lines_name_the_device_and_the_noise():
    first, last = unfleck("nl4d -i in.y4m --sigma 5").stderr.splitlines()
    assert first.startswith("unfleck: using cpu")
    assert re.fullmatch(r"unfleck: 4 frames in .* fps\) on .*; noise Y 5.00, U 5.00, V 5.00", last)
    assert unfleck("nl4d -i in.y4m --quiet").stderr == ""


def test_each_listed_device_says_how_to_select_it():
    assert unfleck("list-devices -A cpu").stdout.split()[:4] == [b"-A", b"cpu", b"-d", b"cpu"]


def on_a_terminal(line):
    """What a shell command line prints, with a terminal as its stdout and stderr."""
    screen, terminal = pty.openpty()
    name = os.ttyname(terminal)
    tool("sh", ["-c", f'exec >{name} 2>&1; "$0" {line}; echo "status $?"', UNFLECK])
    text = b""
    while b"status" not in text:
        text += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    return text.decode()


def test_a_terminal_gets_a_progress_bar_and_never_video():
    bar = r"\[#+\.+\] 1/4 frames, [\d.]+ fps, 0:00:\d\d left"
    assert re.search(bar, on_a_terminal("nl4d -i in.y4m -o out.y4m"))
    assert not re.search(bar, on_a_terminal("nl4d -i in.y4m | cat >/dev/null"))
    assert re.search(bar, unfleck("nl4d -i in.y4m --progress").stderr)
    refused = on_a_terminal("nl4d -i in.y4m")
    assert "would go to a terminal" in refused
    assert "YUV4MPEG2" not in refused


def test_help_shows_the_everyday_flags_first():
    text = unfleck("nl4d --help").stdout.decode()
    assert text.index("--lambda-ht-scale") < text.index("More flags") < text.index("--kaiser-beta")
    assert "--patch-radius" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_the_reference_page_is_current():
    page = (ROOT / "docs" / "options.md").read_bytes()
    assert unfleck("manual markdown").stdout == page, "unfleck manual markdown > docs/options.md"


def test_the_man_page_has_every_flag():
    page = unfleck("manual man").stdout.decode().replace("\\-", "-")
    for command in ("nl4d", "nlmeans"):
        flags = re.findall(r"--[a-z-]+ ", unfleck(f"{command} -h").stdout.decode())
        assert [flag for flag in flags if flag.strip() not in page] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("nl", "nl4d nlmeans"),
        ("nl4d --kai", "--kaiser-beta"),
        ("nlmeans --preset very", "veryfast veryslow"),
    ],
)
def test_bash_completes(typed, offered):
    Path("completion").write_bytes(unfleck("manual bash").stdout)
    script = f"""source ./completion; COMP_WORDS=(unfleck {typed}); COMP_CWORD={len(typed.split())}
        _unfleck unfleck "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}" """
    assert tool("bash", ["-c", script]).decode().strip() == offered
