import pytest

from miml_core import write_dataset
from miml_core.cli import main
from miml_core.models import registry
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


@pytest.fixture(autouse=True)
def no_own_algorithms_left_over():
    before = dict(registry.ALGORITHMS)
    yield
    for name in registry.ALGORITHMS.keys() - before.keys():
        del registry.ALGORITHMS[name]
