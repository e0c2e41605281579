"""Does the bag help? The verdicts on settings without an order, and how often they are wrong."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, t
from sklearn.base import BaseEstimator, TransformerMixin

from miml_core import Dataset, MIMLError, compare, compare_settings, rebag, sweep
from miml_core.evaluation import BASELINE, BETTER, UNCLEAR
from tests.brute_force import learnable, some_labels

AP = "average_precision"


def needles(count=120):
    """Each label is a pair of opposite instances, which the mean cannot see."""
    random, labels = np.random.default_rng(0), np.eye(3, dtype=bool)[np.arange(count) % 3]
    return Dataset(3.0 * labels[:, None] * [[1], [-1]] + random.normal(size=(count, 2, 3)), labels)


def test_the_bag_is_set_against_the_better_pooled_vector_with_intervals_for_all_pairs():
    data, names = needles(), ["mean", "cosine", "average", "maxsim"]
    found = compare_settings(data, {"distance": names}, folds=5)
    folds = np.array([compare(data, "miml-knn", distance=name, folds=5)[AP] for name in names])
    baseline = folds[:2].mean(axis=1).argmax()
    gaps = folds[2] - folds[baseline]
    margin = t.ppf(1 - 0.05 / 6 / 2, 4) * np.sqrt((1 / 5 + 1 / 4) * gaps.var(ddof=1))
    assert found.table[AP].tolist() == pytest.approx(folds.mean(axis=1))
    assert found.table.loc[2, ["low", "high"]].tolist() == pytest.approx(
        [gaps.mean() - margin, gaps.mean() + margin]
    )
    assert found.table["verdict"][[baseline, 1 - baseline, 2]].tolist() == [
        BASELINE,
        UNCLEAR,
        BETTER,
    ]
    assert found.answer == "The bag helps." and found.reason in repr(found)


def test_one_split_gets_a_verdict_and_two_folds_get_none():
    grid = {"distance": ["mean", "average"]}
    assert compare_settings(needles(), grid, folds="holdout").answer == "The bag helps."
    assert compare_settings(needles(), grid, folds=2).answer.startswith("Too few to tell")
    with pytest.raises(MIMLError, match="without an order"):
        compare_settings(needles(), {"r": [2, 4]})


def test_the_pooled_vector_is_of_the_whole_bag_even_if_bags_are_summarized():
    data = replace(learnable(), labels=some_labels(90, 3, 0))
    grid = {"distance": ["mean", "average"]}
    whole, short = (sweep(data, grid=grid, folds=2, summarize=most)[AP] for most in (0, 2))
    assert whole[0] == short[0] and whole[1] != short[1]


def test_each_generator_sees_a_picture_once_and_is_tested_on_the_same_folds(outfits):
    data, seen = outfits.sample(30), []

    def corners(picture):
        seen.append(picture)
        return np.asarray(picture.resize((2, 2)).convert("RGB"))

    grid = {"generator": ["own", "sbn", corners], "distance": ["average", "cosine"]}
    rows = sweep(data, grid=grid, folds=2)
    assert len(seen) == 30 and rows["generator"].unique().tolist() == ["own", "sbn", "corners"]
    for name, bags in (("own", data), ("sbn", rebag(data, "sbn"))):
        swept = rows.query(f"generator == {name!r} and distance == 'cosine'")[AP]
        assert swept.tolist() == compare(bags, "miml-knn", distance="cosine", folds=2)[AP].tolist()


def test_folds_can_be_grouped_by_a_detail():
    data = replace(learnable(40), details={"site": list("abcd") * 10})
    with_groups = replace(data, groups=list("abcd") * 10)
    assert compare(data, "ml-knn", split="by:site")[AP].equals(compare(with_groups, "ml-knn")[AP])


class SomeFeatures(TransformerMixin, BaseEstimator):
    def __init__(self, start=0):
        self.start = start

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return [bag[:, self.start : self.start + 3] for bag in X]


def false_alarms(design, runs, n_bags=60, folds=5):
    """Count the runs that claim any difference, where by construction there is none.

    With "noise" no distance can learn anything. With "equals" each of six metrics sees features
    of its own, all equally telling.
    """
    alarms = 0
    for seed in range(runs):
        random, labels = np.random.default_rng(seed), some_labels(n_bags, 3, seed)
        bags, grid = random.normal(size=(n_bags, 3, 18)), None
        if design == "equals":
            bags += np.tile(labels, 6)[:, None]
            grid = {"metric": [SomeFeatures(start) for start in range(0, 18, 3)]}
        found = compare_settings(Dataset(bags, labels), grid, folds=folds, n_jobs=1)
        assert not found.answer.startswith("Too few")
        alarms += found.table["verdict"].str.contains("Significantly").any()
    return alarms


@pytest.mark.slow
@pytest.mark.parametrize("design", ["noise", "equals"])
def test_a_difference_is_seldom_claimed_where_there_is_none(design):
    assert false_alarms(design, 30) <= binom.ppf(0.95, 30, 0.05)
