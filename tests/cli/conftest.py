import pytest

from miml_core import write_dataset
from miml_core.cli import main
from tests.brute_force import learnable


@pytest.fixture
def miml(capsys):
    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def file(tmp_path):
    return write_dataset(learnable(), tmp_path / "my set.miml")[0]
