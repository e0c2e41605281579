from functools import cache

import pytest

from miml_core import write_dataset
from miml_core._runtime import workspace
from miml_core.cli import main
from tests.brute_force import learnable


@pytest.fixture
def miml(capsys):
    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:  # --help and --version
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def file(tmp_path):
    return write_dataset(learnable(), tmp_path / "my set.miml")[0]


@pytest.fixture
def restart(tmp_path, monkeypatch):
    """Give the test a data folder of its own, and a way to forget all that is in memory."""
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))

    def forget():
        monkeypatch.setattr(workspace, "_process_memory", cache(workspace.Memory))

    forget()
    return forget
