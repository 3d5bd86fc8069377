import pytest
from grainy import write_two_scenes


@pytest.fixture(scope="session")
def noisy(tmp_path_factory):
    return write_two_scenes(tmp_path_factory.mktemp("clips") / "noisy.y4m")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
