"""Copies and near copies of a bag stay in one fold, wherever we deal the folds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from miml_core import Dataset, compare, predict, read_dataset
from miml_core.datasets.copies import find_copies
from miml_core.evaluation import Experiment, cautions
from miml_core.models._solvers.kernel_ridge import best_ridge_fit
from tests.brute_force import learnable

HABITS = Path(__file__).parents[1] / "fixtures" / "habits"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module", params=["copies-across-folds", "near-copies-across-folds"])
def fourfold(request):
    """Fifty bags, four times each, with random labels."""
    return read_dataset(HABITS / request.param / "train.csv")


def test_random_labels_cannot_be_learned_from_copies(fourfold):
    assert np.bincount(np.unique(fourfold.copies, return_inverse=True)[1]).tolist() == [4] * 50
    with pytest.warns(UserWarning, match="copies.* 150"):
        rows = compare(fourfold, "miml-knn")
    assert rows["average_precision"].mean() < 0.68
    with pytest.warns(UserWarning, match="no better than the label prior"):
        predict(fourfold, fourfold.bags[:3], "set-kernel")


@pytest.mark.parametrize("split", ["random", "stratified", "grouped"])
@pytest.mark.parametrize("folds", [5, "holdout"])
def test_every_kind_of_split_keeps_them_together(fourfold, split, folds):
    groups = np.unique(fourfold.copies, return_inverse=True)[1] // 2
    groups[0] = groups[-1]  # so one copy lies in another group
    experiment = Experiment(replace(fourfold, groups=groups), folds=folds, split=split, repeats=2)
    for one in experiment.splits:
        assert not {*fourfold.copies[one.train]} & {*fourfold.copies[one.test]}
        assert split != "grouped" or not {*groups[one.train]} & {*groups[one.test]}


def test_other_bags_of_the_same_things_keep_the_folds(fourfold):
    experiment = Experiment(fourfold)
    changed = experiment.changed(data=replace(fourfold, bags=learnable(200).bags, feature_names=()))
    assert [*changed.splits[0].test] == [*experiment.splits[0].test]


def test_given_folds_stay_with_a_warning():
    data = read_dataset(HABITS / "near-copies-across-split")
    with pytest.warns(UserWarning, match="near copy of 30 of the test bags"):
        assert len(compare(data, "miml-knn")) == 1


@pytest.mark.parametrize("distinct", [1, 3])
def test_a_set_of_few_distinct_bags_still_runs(distinct):
    some = learnable(distinct, seed=1)
    data = Dataset(list(some.bags) * 8, np.tile(some.labels, (8, 1)))
    grid = {"tuned": {"grid": {"r": [1, 2]}}}
    rows = compare(data, ["set-kernel", "miml-knn+tuned"], folds=4, parameters=grid)
    assert rows["hamming_loss"].notna().all() and cautions(Experiment(data))
    assert distinct == 1 or len(predict(data, some.bags, scaling="none")) == distinct


@pytest.mark.parametrize("width", [1, 2, 5, 50])
def test_bags_that_are_near_by_chance_are_no_copies(width):
    bags = list(np.random.default_rng(0).normal(size=(1000, 1, width)))
    assert len(set(find_copies(bags))) >= 999


def test_a_few_near_copies_are_found_in_any_units_and_any_order_of_instances():
    bags, random = list(learnable(300).bags), np.random.default_rng(0)
    bags += [bag[::-1] + random.normal(0, 0.005, bag.shape) for bag in bags[:10]]
    found = find_copies([bag * [1e6, 1, 1, 1e-6, 1] + 50 for bag in bags])
    assert found.tolist() == [*range(300), *range(10)]


def test_the_set_kernel_leaves_out_a_bag_with_its_copies():
    random = np.random.default_rng(0)
    points, labels = random.normal(size=(12, 3)), random.random((12, 2)) < 0.5
    kernel, units = points @ points.T, np.array([0, 0, 0, 1, 2, 3, 3, 4, 5, 6, 7, 8])
    found = best_ridge_fit(kernel, labels, [0.3], units).left_out
    for unit in range(9):
        rest = units != unit
        fit = best_ridge_fit(kernel[np.ix_(rest, rest)], labels[rest], [0.3])
        expected = kernel[np.ix_(~rest, rest)] @ fit.weights + fit.offsets
        np.testing.assert_allclose(found[~rest], expected, atol=1e-9)
