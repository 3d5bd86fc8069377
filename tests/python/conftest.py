import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("UNFLECK_BUILD", ROOT / "build")).resolve()

os.environ["VAPOURSYNTH_EXTRA_PLUGIN_PATH"] = str(BUILD / "vapoursynth")
sys.path.insert(0, str(BUILD / "python"))


vs = pytest.importorskip("vapoursynth", reason="VapourSynth needs Python 3.12")


@pytest.fixture
def build_folder():
    return BUILD


@pytest.fixture(autouse=True)
def threads():
    vs.core.num_threads = 8
