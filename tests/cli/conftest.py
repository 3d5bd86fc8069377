import os

import pytest


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, on the CPU, with none of the user's variables."""
    for name in list(os.environ):
        if name.startswith(("UNFLECK_", "AVD_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AVD_ACCELERATORS", "cpu")
    monkeypatch.chdir(tmp_path)
