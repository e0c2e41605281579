"""Estimators, pipelines and splitters from outside, through `compare` and `sweep`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from miml_core import (
    BagScaler,
    CitationKNN,
    Dataset,
    LabelPrior,
    MIMLError,
    MIMLkNN,
    MIMLMetricLearner,
    compare,
    scale_bags,
    sweep,
)
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.measures import MEASURES
from miml_core.models.registry import DEFAULT_COMPARISON
from miml_core.neighbors import references, search, sharing
from tests.brute_force import learnable

DATA = learnable(120)
QUALITY = list(MEASURES)


@pytest.fixture
def measured(monkeypatch):
    """The number of bags in each call of `bag_distances`."""
    calls, measure = [], sharing.bag_distances
    for module in (sharing, search, references):
        monkeypatch.setattr(
            module,
            "bag_distances",
            lambda a, *rest, **k: calls.append(len(a)) or measure(a, *rest, **k),
        )
    return calls


def test_an_object_gives_what_its_name_gives():
    named = compare(DATA, ["miml-knn", "citation-knn+metric"], r=3, folds=3)
    objects = [MIMLkNN(r=3), make_pipeline(MIMLMetricLearner(), CitationKNN(r=3))]
    rows = compare(DATA, objects, folds=3)
    pd.testing.assert_frame_equal(rows[QUALITY], named[QUALITY])
    assert rows["algorithm"].unique().tolist() == ["MIMLkNN", "CitationKNN+MIMLMetricLearner"]
    assert not hasattr(objects[0], "search_")


def test_rows_are_named_apart():
    def names(algorithms):
        return compare(DATA, algorithms, folds="holdout")["algorithm"].tolist()

    assert names([MIMLkNN(r=3), MIMLkNN(), "miml-knn"]) == ["MIMLkNN(r=3)", "MIMLkNN()", "miml-knn"]
    assert names({"Ours": MIMLkNN(), "Theirs": "mimlsvm"}) == ["Ours", "Theirs"]


def test_classes_of_one_name_do_not_share_results():
    def constant(score):
        class Constant(LabelPrior):
            def _scores(self, bags):
                return np.full((len(bags), 3), score)

        return Constant()

    losses = compare(DATA, [constant(1.0), constant(-1.0)], folds="holdout")["hamming_loss"]
    assert losses.sum() == pytest.approx(1) and losses[0] != losses[1]


@pytest.mark.parametrize(
    "splitter", [KFold(3), ShuffleSplit(2, random_state=0), GroupKFold(3)], ids=repr
)
def test_a_splitter_gives_what_scikit_learn_gets_with_it(splitter):
    groups = np.arange(120) // 7 if isinstance(splitter, GroupKFold) else None
    rows = compare(DATA, [MIMLkNN()], folds=splitter, groups=groups)
    bags = list(scale_bags(DATA.bags, "standard"))
    expected = cross_val_score(MIMLkNN(), bags, DATA.labels, cv=splitter, groups=groups)
    np.testing.assert_allclose(rows["average_precision"], expected)


def test_stratified_folds_balance_the_label_sets():
    splits = Experiment(DATA, folds=StratifiedKFold(3)).splits
    counts = np.array([DATA.labels[split.test].sum(axis=0) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 3


@pytest.mark.parametrize(
    ("algorithms", "options", "message"),
    [
        ([MIMLkNN], {}, r"Write MIMLkNN\(\)"),
        ([BagScaler()], {}, "neither an algorithm's name"),
        ([MIMLkNN()], {"r": 3}, "r= applies to algorithms given by name"),
        ([MIMLkNN()], {"distance": "maximal"}, "Set it on the estimator"),
        (
            ["miml-knn"],
            {"folds": [(range(100), range(99, 120))]},
            "tests bags that it also trains on",
        ),
        (["miml-knn"], {"folds": GroupKFold()}, "GroupKFold cannot split"),
        (["miml-knn"], {"folds": 3, "groups": range(120)}, "groups go to a splitter"),
    ],
)
def test_misuse_says_what_to_do(algorithms, options, message):
    with pytest.raises(MIMLError, match=message):
        compare(DATA, algorithms, **options)


def test_a_pipeline_may_end_in_any_classifier_and_is_seeded():
    pooled = FunctionTransformer(lambda bags: np.array([bag.max(axis=0) for bag in bags]))
    forest = make_pipeline(pooled, RandomForestClassifier(10))
    data = Dataset(DATA.bags, np.c_[DATA.labels, np.zeros(120, bool)])
    first, second = (compare(data, [forest], folds=2)[QUALITY] for _ in range(2))
    assert first["average_precision"].min() > 0.95
    pd.testing.assert_frame_equal(first, second)


def test_folds_algorithms_and_a_grid_search_share_one_matrix(measured):
    searched = GridSearchCV(MIMLkNN(), {"r": [2, 5]}, cv=3, error_score="raise")
    rows = compare(DATA, {"search": searched, "plain": "citation-knn"}, folds=3)
    assert measured == [120]
    bags = list(scale_bags(DATA.bags, "standard"))
    splits = [(split.train, split.test) for split in Experiment(DATA, folds=3).splits]
    np.testing.assert_allclose(
        rows["average_precision"][:3], cross_val_score(searched, bags, DATA.labels, cv=splits)
    )


def test_pipelines_share_their_common_steps_and_the_distances_after_them(measured, monkeypatch):
    fits, fit = [], MIMLMetricLearner._fit
    monkeypatch.setattr(MIMLMetricLearner, "_fit", lambda *a, **k: fits.append(1) or fit(*a, **k))
    pipelines = [
        make_pipeline(BagScaler("minmax"), MIMLMetricLearner("all"), last)
        for last in (MIMLkNN(), CitationKNN())
    ]
    compare(DATA, pipelines, folds=3)
    assert (len(fits), measured) == (3, [120] * 3)


def test_a_sweep_takes_a_pipeline_and_a_subclass_with_its_own_ways():
    class Contrary(MIMLkNN):
        def _scores(self, bags):
            return -super()._scores(bags)

    for estimator in (make_pipeline(BagScaler("minmax"), CitationKNN(4, 2)), Contrary(4, 2)):
        swept = sweep(DATA, [4, 6], [2], algorithm=estimator, folds=2).query("r == 4")
        np.testing.assert_allclose(swept[QUALITY], compare(DATA, [estimator], folds=2)[QUALITY])


def test_fifteen_easy_bags_are_solved_with_the_defaults():
    labels = np.eye(3, dtype=bool).repeat(5, axis=0)
    data = Dataset(
        10.0 * labels[:, None] + np.random.default_rng(0).normal(size=(15, 2, 3)), labels
    )
    rows = compare(data, [*DEFAULT_COMPARISON, "ml-knn"])
    assert rows["fold"].max() == 3
    assert (rows.groupby("algorithm")["average_precision"].mean() > 0.8).all()
    assert sweep(data)[["r", "c"]].max().tolist() == [8, 8]


def test_a_set_that_fits_the_usual_defaults_keeps_them():
    experiment = Experiment(learnable(24))
    assert (len(experiment.splits), experiment.values("miml-knn")["c"]) == (10, 20)
