import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miml_core import bag_distances
from miml_core.datasets.bags import as_bags
from miml_core.neighbors import screening, search
from miml_core.neighbors.distances import as_distance
from tests.brute_force import CASES, KINDS, awkward_bags


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(screening, "SCREENED_FROM_BAGS", 0)
    monkeypatch.setattr(search, "BLOCK_BAGS", 70)


def assert_exact(bags, k, kind):
    matrix = search.rounded(bag_distances(bags, kind=kind))
    np.fill_diagonal(matrix, np.inf)
    expected = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    found = screening.quickest_nearest_others(as_bags(bags), k, kind)
    np.testing.assert_array_equal(found.indices, expected)
    np.testing.assert_allclose(found.distances, np.take_along_axis(matrix, expected, 1), rtol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", CASES)
def test_it_finds_what_sorting_the_matrix_finds(case, kind):
    assert_exact(awkward_bags(case, 160), 3, kind)


@pytest.mark.parametrize("crowded", [40, 150])
def test_neighbors_too_close_for_single_precision_are_searched_in_full(crowded):
    bags = awkward_bags("ragged", 160)
    assert_exact([50 + bag * 1e-5 for bag in bags[:crowded]] + bags[crowded:], 4, "average")


def test_on_ordinary_bags_the_bound_settles_every_list(monkeypatch):
    monkeypatch.setattr(screening, "nearest_among", lambda *_: pytest.fail("searched in full"))
    assert_exact(awkward_bags("ragged", 160), 4, "average")


@given(st.integers(0, 10**6), st.sampled_from(KINDS), st.integers(1, 64), st.integers(-7, 0))
def test_the_lower_bounds_hold_and_are_close(seed, kind, n_features, closeness):
    random = np.random.default_rng(seed)
    bags = random.normal(size=n_features) + 10.0**closeness * random.normal(
        size=(12, 5, n_features)
    )
    bags = as_bags(bags / np.linalg.norm(bags, axis=2).max())
    exact, bounds = bag_distances(bags, kind=kind), as_distance(kind).lower_bounds(bags, bags)
    assert (bounds <= exact * (1 + 10 * np.finfo(np.float32).eps)).all()
    assert (bounds >= exact - 0.01).all()
