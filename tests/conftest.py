import os
from functools import cache

import pytest
from hypothesis import settings

from miml_core import load_dataset

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None)
settings.load_profile("quick")

MIRROR = os.environ.get("MIML_MIRROR")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes minutes; runs when MIML_TEST_SLOW is set")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("MIML_TEST_SLOW"):
        pytest.skip("takes minutes; set MIML_TEST_SLOW=1 to run it")


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """No test touches the user's cache, or a public address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIML_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("MIML_MIRROR", MIRROR or str(tmp_path_factory.mktemp("empty-mirror")))
        yield


@pytest.fixture(scope="session")
def downloaded():
    if not MIRROR:
        pytest.skip("needs the benchmark data: set MIML_MIRROR")
    return cache(load_dataset)


@pytest.fixture(scope="session")
def outfits():
    return load_dataset("outfits")
