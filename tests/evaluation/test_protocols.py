from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import t
from sklearn.model_selection import GroupKFold, KFold

from miml_core import MIMLError, compare, load_dataset, sweep
from miml_core.datasets.dataset import Presets
from miml_core.datasets.splitting import split_indices
from miml_core.evaluation import (
    Comparison,
    Experiment,
    fold_table,
    group_warning,
    make_entries,
    significance_tests,
)
from tests.brute_force import learnable

PLAIN = learnable(120)
DATA = replace(PLAIN, groups=np.arange(120) // 4)
NAMES = ["pooled-logistic", "label-prior"]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def outcomes_and_test(data, measure="average_precision", **settings):
    experiment = Experiment(data, **settings)
    outcomes = Comparison(experiment).complete(make_entries(experiment, NAMES), 1)
    return outcomes, significance_tests(outcomes, dict([NAMES]), measure, len(data)).iloc[0]


@pytest.mark.parametrize("split", ["random", "stratified", "grouped"])
def test_each_repeat_tests_every_bag_once_in_new_folds(split):
    experiment = Experiment(DATA, folds=5, split=split, repeats=2)
    table = fold_table(experiment)
    assert len(table) == 240 and table["fold"].value_counts().tolist() == [24] * 10
    assert len({one.test.tobytes() for one in experiment.splits}) == 10
    is_together = (table.groupby(["repeat", "group"])["fold"].nunique() == 1).all()
    assert is_together == (split == "grouped") == (group_warning(experiment) is None)
    held_out = fold_table(Experiment(DATA, folds="holdout", split=split, repeats=2))
    assert held_out["fold"].count() == pytest.approx(60, abs=4)


def test_stratified_folds_spread_a_rare_label():
    labels = np.random.default_rng(0).random((200, 4)) < [0.03, 0.1, 0.3, 0.5]
    folds = split_indices(labels, None, "stratified", 5, 1)
    spread = np.ptp([labels[test].sum(axis=0) for _, test in folds], axis=0)
    assert spread[0] <= 1 and spread.max() <= 3


def test_defaults_and_warnings():
    few = Experiment(replace(PLAIN, groups=np.arange(120) % 3)).settings
    assert (few.folds, few.split) == (3, "grouped")
    assert Experiment(replace(DATA, folds=np.arange(120) % 2)).settings.folds == "published"
    assert Experiment(load_dataset("earth")).settings.split == "grouped"
    assert len(compare(replace(DATA, presets=Presets(split="random")), "label-prior", folds=2)) == 2
    assert len(compare(DATA, "label-prior", folds=GroupKFold(3))) == 3
    with pytest.warns(UserWarning, match="both training and test"):
        compare(DATA, "label-prior", split="random")


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (DATA, {"folds": "published", "repeats": 2}, "cannot be repeated"),
        (DATA, {"folds": KFold(), "split": "grouped"}, "cannot be made grouped"),
        (DATA, {"folds": 31}, "30 groups, too few"),
        (DATA, {"split": "even"}, "Unknown split"),
        (PLAIN, {"split": "grouped"}, "no groups"),
    ],
)
def test_contradictions(data, settings, message):
    with pytest.raises(MIMLError, match=message):
        Experiment(data, **settings)


def test_repeats_count_on_and_add_a_column():
    settings = {"folds": 2, "repeats": 2}
    for rows in (compare(DATA, "label-prior", **settings), sweep(DATA, [2], [0], **settings)):
        assert rows[["fold", "repeat"]].values.tolist() == [[1, 1], [2, 1], [3, 2], [4, 2]]


def test_repeats_are_not_independent_evidence():
    outcomes, found = outcomes_and_test(DATA, folds=4, repeats=3)
    gaps = -np.diff(
        np.reshape([o.measures["average_precision"] for o in outcomes], (2, 12)), axis=0
    )
    ratio = abs(gaps.mean()) / gaps.std(ddof=1)
    assert found["corrected_p"] == pytest.approx(
        2 * t.sf(ratio / (1 / 12 + 1 / 3) ** 0.5, 11), rel=1e-9, abs=0
    )
    assert "paired_p" not in found


def test_a_single_split_is_tested_by_whole_groups():
    assert outcomes_and_test(DATA, folds="holdout")[1]["verdict"] == "Significantly better"
    few = replace(PLAIN, groups=np.arange(120) % 8)
    assert "it takes 6 test groups" in outcomes_and_test(few, folds="holdout")[1]["verdict"]
