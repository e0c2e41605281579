"""One label, features of any size, and other data at the edge of what models expect."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import average_precision_score, get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_predict

from miml_core import (
    MIMLRBF,
    Calibrated,
    CitationKNN,
    Dataset,
    MIMLError,
    MIMLkNN,
    MIMLMetricLearner,
    PooledForest,
    SetKernelRidge,
    Tuned,
    bag_distances,
    compare,
)
from miml_core.evaluation import Comparison, Experiment, make_entry
from miml_core.models import ALGORITHMS
from miml_core.models._solvers.pooling import pool_bags
from miml_core.models.ranking import beats_label_prior
from tests.brute_force import learnable

DATA = learnable(60)
BAGS, ONE = list(DATA.bags), DATA.labels[:, :1]


@pytest.mark.parametrize("labels", [ONE, ONE * 1, ONE * 2 - 1], ids=["boolean", "0/1", "±1"])
@pytest.mark.parametrize("model", [MIMLkNN(3, 3), Calibrated(MIMLRBF())], ids=repr)
def test_with_one_label_scikit_learns_scorers_are_the_right_way_up(model, labels):
    scores = model.fit(BAGS[:40], labels[:40]).decision_function(BAGS[40:])
    found = [
        get_scorer(name)(model, BAGS[40:], labels[40:]) for name in ("roc_auc", "average_precision")
    ]
    expected = [measure(ONE[40:], scores) for measure in (roc_auc_score, average_precision_score)]
    assert found == pytest.approx(expected) and min(found) > 0.8
    assert model.score(BAGS[40:], labels[40:]) == pytest.approx(expected[1])
    assert set(cross_val_predict(model, BAGS, labels, cv=2).flat) == set(model.classes_)


def test_with_one_label_tuning_still_picks_the_best():
    assert Tuned(CitationKNN(c=0), {"r": [39, 3]}).fit(BAGS, ONE).best_params_ == {"r": 3}


def test_tuning_keeps_the_probabilities_of_what_it_wraps():
    tuned = Tuned(Calibrated(MIMLkNN(c=0)), {"r": [2, 5]})
    assert not hasattr(Tuned(MIMLkNN()), "predict_proba")
    found = tuned.fit(BAGS, DATA.labels).predict_proba(BAGS)
    np.testing.assert_array_equal(found, tuned.best_estimator_.predict_proba(BAGS))
    experiment = Experiment(DATA, folds="holdout")
    outcome = Comparison(experiment).outcome(make_entry(experiment, tuned), 0)
    assert ((outcome.probabilities > 0.5) == outcome.predicted).all() and outcome.chosen


@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "ensemble"])
def test_no_algorithm_minds_the_unit_or_the_origin_of_the_features(name):
    shorter = {
        "mimlfast": {"draws": 3000},
        "pooling-net": {"steps": 60},
        "mimlboost": {"rounds": 3},
        "pooled-forest": {"trees": 20},
    }

    def precision(factor, offset=0):
        data = replace(DATA, bags=[bag * factor + offset for bag in BAGS])
        rows = compare(data, [name], scaling="none", folds="holdout", parameters=shorter)
        return rows["average_precision"][0]

    found = [precision(factor) for factor in (1e-90, 1e-9, 1e-3, 1e90)] + [precision(1, 1.7e9)]
    assert found == pytest.approx([precision(1)] * 5, abs=0.02)


def test_the_forest_is_scikit_learns_and_leaves_the_warning_filters_alone():
    forest = ExtraTreesRegressor(20, max_features="sqrt", random_state=3)
    expected = forest.fit(pool_bags(BAGS[:40]), DATA.labels[:40]).predict(pool_bags(BAGS[40:]))
    ours = PooledForest(20, random_state=3).fit(BAGS[:40], DATA.labels[:40])
    np.testing.assert_allclose(ours.decision_function(BAGS[40:]) + 0.5, expected)
    with warnings.catch_warnings(record=True) as raised:
        filters = list(warnings.filters)
        compare(
            DATA, ["pooled-forest"], folds=4, n_jobs=4, parameters={"pooled-forest": {"trees": 40}}
        )
        assert (raised, warnings.filters) == ([], filters)


@pytest.mark.parametrize("n_centers", [1, 2])
def test_labels_that_always_come_together_leave_the_distance_as_it_is(n_centers):
    for labels in (np.ones((60, 3)), np.repeat(ONE, 2, axis=1)):
        mapped = MIMLMetricLearner(n_centers=n_centers).fit_transform(BAGS, labels)
        np.testing.assert_allclose(bag_distances(mapped), bag_distances(BAGS), atol=1e-9)


def test_two_groups_leave_one_to_train_on_and_that_is_enough():
    rows = compare(
        replace(DATA, groups=np.arange(60) % 2),
        ["mimlnn+tuned+calibrated"],
        parameters={"calibrated": {"folds": 2}},
    )
    assert len(rows) == 2 and rows["average_precision"].min() > 0.8


def test_a_subset_takes_a_mask():
    noted = replace(DATA, bag_notes={59: "odd"})
    assert noted.subset(ONE[:, 0]).digest == noted.subset(np.flatnonzero(ONE)).digest
    assert noted.subset([-1]).bag_notes == {0: "odd"}
    for wrong in (ONE[:9, 0], [60], [0.5]):
        with pytest.raises(MIMLError, match="no places among 60 bags"):
            noted.subset(wrong)


@pytest.mark.parametrize("n_labels", [1, 3])
@pytest.mark.slow
def test_scores_of_noise_seldom_pass_for_better_than_the_prior(n_labels):
    def passes(seed, signal):
        random = np.random.default_rng(seed)
        labels = random.random((36, n_labels)) < 0.4
        data = Dataset(random.normal(size=(36, 2, n_labels)) + signal * labels[:, None], labels)
        scores = SetKernelRidge().fit(data.bags, labels).leave_one_out_scores()
        return beats_label_prior(labels, scores)

    assert sum(passes(seed, 0) for seed in range(100)) <= 5
    assert all(passes(seed, 3) for seed in range(10))


def test_the_forest_does_not_magnify_rounding_noise():
    data, random = learnable(60), np.random.default_rng(0)
    flags = [(random.random((len(bag), 1)) < 0.05) + 0.7 for bag in data.bags]
    scores = []
    for noise in (0, 1e-14):
        columns = [flag + noise * random.normal(size=flag.shape) for flag in flags]
        bags = list(map(np.hstack, zip(data.bags, columns, strict=True)))
        scores.append(
            PooledForest(20).fit(bags[:40], data.labels[:40]).decision_function(bags[40:])
        )
    np.testing.assert_array_equal(*scores)
