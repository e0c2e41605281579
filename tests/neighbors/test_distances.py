import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from miml_core import Dataset, MIMLError, MIMLMetricLearner, bag_distances, scale_bags
from miml_core.neighbors import tiles
from tests import brute_force
from tests.brute_force import ALL_KINDS, CASES, KINDS, awkward_bags, some_labels


@pytest.fixture(params=["compiled", "compiled in threads", "numpy", "numpy in threads"])
def tiling(request, monkeypatch):
    monkeypatch.setenv("MIML_KERNEL", request.param.split()[0])
    if "threads" in request.param:
        for name, value in {
            "_ROW_INSTANCES": 9,
            "_COLUMN_BYTES": 160,
            "_BLOCK_VALUES": 40,
            "_PANEL_VALUES": 150,
            "_THREADED_FROM_PAIRS": 0,
        }.items():
            monkeypatch.setattr(tiles, name, value)


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("case", CASES)
def test_equals_the_definition(case, kind, tiling):
    bags = awkward_bags(case)
    expected = brute_force.distances(bags, bags, kind)
    # A mean of values near 1e8 is rounded to 1e-8, and so is a cosine near 1 to 1e-16.
    close = {"rtol": 1e-10, "atol": 0 if kind in KINDS else 1e-15 * np.max(np.vstack(bags))}
    np.testing.assert_allclose(bag_distances(bags, kind=kind), expected, **close)
    np.testing.assert_allclose(bag_distances(bags[:9], bags[5:], kind), expected[:9, 5:], **close)


@given(st.integers(0, 10**6), st.sampled_from(KINDS), st.integers(-6, 6), st.integers(0, 9))
def test_close_pairs_keep_their_digits_beside_far_ones(seed, kind, scale, far):
    bags = [bag * 10.0**scale for bag in awkward_bags("ragged", 8, seed)]
    bags = [bag[:2] for bag in bags] if seed % 2 else bags  # many of a size suit the C kernel
    bags += [bag + 10.0 ** (scale + far) for bag in bags[:3]] + [bags[0] * (1 + 1e-9)]
    expected = brute_force.distances(bags, bags, kind)
    np.testing.assert_allclose(bag_distances(bags, kind=kind), expected, rtol=1e-9)


def wide_bags(count=24):
    """Single precision, off the origin, with a copy and a near copy of the first bag."""
    random = np.random.default_rng(0)
    bags = [5 + random.normal(size=(size, 70)) for size in random.integers(1, 5, count)]
    return [bag.astype(np.float32) for bag in (*bags, bags[0], bags[0] + 1e-3)]


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_single_precision_keeps_five_digits_and_those_of_close_pairs(kind, tiling):
    bags = wide_bags()
    found, expected = bag_distances(bags, kind=kind), brute_force.distances(bags, bags, kind)
    # Angles are taken between instances that were rounded again at length 1.
    np.testing.assert_allclose(found, expected, 1e-5, 1e-11 if kind in ALL_KINDS[5:] else 0)
    assert found.dtype == np.float64 and (found[0] == found[-2]).all()


def test_single_precision_stays_from_the_set_to_the_product(monkeypatch):
    bags, seen, squares = wide_bags(), set(), tiles.Tile.squares
    monkeypatch.setattr(
        tiles.Tile,
        "squares",
        lambda left, right: seen.add(left.factor.dtype.name) or squares(left, right),
    )
    data = Dataset(bags, some_labels(len(bags)))
    assert data.bags[0] is bags[0]
    scaled = scale_bags(data.bags, "cosine")
    bag_distances(MIMLMetricLearner("all", ridge=1).fit_transform(scaled, data.labels))
    bag_distances(scaled, kind="maxsim")
    assert seen == {"float32"}


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_single_precision_is_left_where_its_squares_would_not_fit(size):
    bags = [bag * np.float32(size) for bag in wide_bags(5)]
    expected = brute_force.distances(bags, bags, "average")
    np.testing.assert_allclose(bag_distances(bags), expected, rtol=1e-9)


def test_symmetry_and_duplicates_are_exact(tiling):
    bags = awkward_bags("ragged")
    found = bag_distances([*bags, bags[3].copy()])
    assert (found == found.T).all()
    assert (found[3] == found[-1]).all()
    assert not found.diagonal().any()


def test_unsigned_counts_do_not_wrap_around():
    assert bag_distances([np.uint8([[1]])], [np.uint8([[200]])]) == 199


def test_huge_bags_are_never_held_whole():
    first, second = np.random.default_rng(0).normal(size=(2, 3000, 2))
    tracemalloc.start()
    found = bag_distances([first, second, first[:2]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    gaps = cdist(first, second)
    assert found[0, 1] == pytest.approx((gaps.min(0).sum() + gaps.min(1).sum()) / 6000)
    assert peak < gaps.nbytes


@pytest.mark.parametrize(
    ("bags", "message"),
    [
        ([], "no bags"),
        ([np.zeros((0, 2))], "Bag 0 is empty"),
        ([[[1, 2]], [[1, 2, 3]]], "Bag 1 has 3 features, but the first bag has 2"),
        ([[[1, np.nan]]], "instance 1, feature 2 is missing"),
        (np.float32([[[np.inf]]]), "feature 1 is infinite"),
        ([[1, 2]], r"shape \(2,\)"),
        ([[["a"]]], "not a rectangular table of numbers"),
    ],
)
def test_bad_bags_are_named(bags, message):
    with pytest.raises(MIMLError, match=message):
        bag_distances(bags)


def test_a_matrix_past_the_memory_budget_is_refused():
    with pytest.raises(MIMLError, match="30,000 × 30,000 matrix needs about"):
        bag_distances([np.zeros((1, 1))] * 30_000)


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("none", [[0, 0.1], [4, 0.1]]),
        ("minmax", [[0, 0], [1, 0]]),
        ("standard", [[-1, 0], [1, 0]]),
        ("unit", [[0, 1], [4 / 16.01**0.5, 0.1 / 16.01**0.5]]),
    ],
)
def test_scaling_spans_the_whole_set_and_survives_a_constant_feature(scaling, expected):
    np.testing.assert_allclose(np.vstack(scale_bags([[[0, 0.1]], [[4, 0.1]]], scaling)), expected)


@pytest.mark.parametrize("scaling", ["standard", "minmax", "unit"])
@pytest.mark.parametrize("size", [1e-200, 1e-300, 1e90])
def test_scaling_is_the_same_at_any_size(scaling, size):
    bags = awkward_bags("ragged")
    found, expected = (
        np.vstack(scale_bags([bag * unit for bag in bags], scaling)) for unit in (size, 1)
    )
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_values_too_small_to_measure_unscaled_are_refused():
    with pytest.raises(MIMLError, match="too little to take distances"):
        scale_bags([bag * 1e-200 for bag in awkward_bags("ragged")], "none")


def test_a_large_set_is_scaled_in_parts_to_the_same_values():
    bags = np.random.default_rng(0).normal(3, 2, (30, 100, 100))
    whole = np.vstack(bags)
    expected = (whole - whole.mean(axis=0)) / whole.std(axis=0)
    np.testing.assert_allclose(np.vstack(scale_bags(bags, "standard")), expected, atol=1e-12)
