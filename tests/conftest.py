import os
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from miml_core import load_dataset
from tests.tiny_model import write_tiny_dinov2

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None)
settings.load_profile("quick")

MIRROR = os.environ.get("MIML_MIRROR")
BUNDLED = ("outfits", "earth")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs Chromium or a download is left to `make test-slow`."""
    for item in items:
        named = item.callspec.params["name"] if "named_set" in item.fixturenames else BUNDLED[0]
        if {"browser", "downloaded", "real_models"} & set(
            item.fixturenames
        ) or named not in BUNDLED:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """No test touches the user's cache, or a public address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIML_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("MIML_MIRROR", MIRROR or str(tmp_path_factory.mktemp("empty-mirror")))
        patch.setenv("MIML_DINOV2", write_tiny_dinov2(tmp_path_factory.mktemp("model")))
        yield


@pytest.fixture
def real_models(monkeypatch):
    """Use the hub's DINOv2 in place of the tiny one. This may download it."""
    monkeypatch.delenv("MIML_DINOV2")


@pytest.fixture(scope="session")
def downloaded():
    if not MIRROR:
        pytest.skip("needs the benchmark data: set MIML_MIRROR")
    return cache(load_dataset)


@pytest.fixture(scope="session")
def outfits():
    return load_dataset("outfits")


@pytest.fixture
def named_set(request):
    """Load any set of the catalog. One that is not bundled skips the test if there is no mirror."""
    return lambda name: (
        load_dataset(name) if name in BUNDLED else request.getfixturevalue("downloaded")(name)
    )


@pytest.fixture
def own_file(tmp_path, monkeypatch):
    """A user's distances and metric learner, as mine.py in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Path(shutil.copy(Path(__file__).with_name("own_code.py"), tmp_path / "mine.py"))


@pytest.fixture
def no_model(monkeypatch, tmp_path):
    """Be a machine that has no model, and cannot reach the hub."""
    monkeypatch.delenv("MIML_DINOV2")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture
def photo_folder(tmp_path, outfits):
    """Four photos, in a subfolder for each of two labels."""
    for bag in range(4):
        (folder := tmp_path / "photos" / "ab"[bag % 2]).mkdir(parents=True, exist_ok=True)
        (folder / f"{bag}.jpg").write_bytes(outfits.pictures[bag])
    return tmp_path / "photos"
