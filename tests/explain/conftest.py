import pytest

from miml_core.evaluation import Experiment
from miml_core.explain import SideBySide


@pytest.fixture(scope="session")
def outfits_sides(outfits):
    """The Euclidean and the learned side on the first fold of Outfits."""
    return SideBySide(Experiment(outfits), 0)
