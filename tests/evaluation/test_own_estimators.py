"""Estimators, pipelines and splitters from outside, through `compare` and `sweep`."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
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
    Ensemble,
    LabelPrior,
    MIMLError,
    MIMLkNN,
    MIMLMetricLearner,
    Tuned,
    compare,
    rank,
    scale_bags,
    sweep,
)
from miml_core.evaluation import Sweep
from miml_core.evaluation.experiment import Experiment
from miml_core.models.measures import MEASURES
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
    quick = {"metric": {"max_iter": 1}}
    named = compare(DATA, ["miml-knn", "citation-knn+metric"], r=3, c=20, folds=2, parameters=quick)
    objects = [MIMLkNN(r=3), make_pipeline(MIMLMetricLearner(max_iter=1), CitationKNN(r=3, c=20))]
    rows = compare(DATA, objects, folds=2)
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
    fits, fit = [], MIMLMetricLearner._stages
    monkeypatch.setattr(
        MIMLMetricLearner, "_stages", lambda *a, **k: fits.append(1) or fit(*a, **k)
    )
    pipelines = [
        make_pipeline(BagScaler("minmax"), MIMLMetricLearner("all", ridge=0.001), last)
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


@pytest.mark.parametrize(
    ("n_bags", "folds", "r", "c"), [(24, 6, 2, 4), (60, 10, 6, 11), (120, 10, 10, 20)]
)
def test_the_defaults_shrink_with_the_set(n_bags, folds, r, c):
    experiment = Experiment(learnable(n_bags))
    values = experiment.values("miml-knn")
    assert (len(experiment.splits), values["r"], values["c"]) == (folds, r, c)


def test_pipelines_that_differ_only_in_what_was_fitted_share_no_result():
    bags = scale_bags(DATA.bags, "standard")
    of_noise = np.array([[bag[0, 3] > 0, bag[0, 4] > 0, bag[0, 3] < 0] for bag in bags])
    pipelines = {
        name: make_pipeline(FrozenEstimator(MIMLMetricLearner(2).fit(bags, labels)), MIMLkNN())
        for name, labels in (("true", DATA.labels), ("noise", of_noise))
    }
    alone = pd.concat(compare(DATA, {name: one}, folds=3) for name, one in pipelines.items())
    together = compare(DATA, pipelines, folds=3)
    np.testing.assert_array_equal(together[QUALITY], alone[QUALITY])
    true, wrong = together.groupby("algorithm", sort=False)["average_precision"].mean()
    assert true > wrong + 0.1 and len(compare(DATA, list(pipelines.values()), folds=3)) == 6


def test_a_frozen_classifier_is_scored_as_it_is():
    bags, test = scale_bags(DATA.bags, "standard"), Experiment(DATA, folds="holdout").splits[0].test
    model = MIMLkNN().fit(bags[:30], DATA.labels[:30])
    expected = model.score([bags[bag] for bag in test], DATA.labels[test])
    for frozen in (FrozenEstimator(model), make_pipeline(FrozenEstimator(model))):
        assert compare(DATA, [frozen], folds="holdout")["average_precision"][0] == expected


class Outside(LabelPrior):
    """Depends on something that is none of its parameters."""

    score_of_all = 1.0

    def _scores(self, bags):
        return np.full((len(bags), 3), self.score_of_all)


def test_foreign_results_last_no_longer_than_their_run(monkeypatch, tmp_path):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    before = rank([DATA], [Outside()], folds=2)["hamming_loss"]
    monkeypatch.setattr(Outside, "score_of_all", -1.0)
    np.testing.assert_allclose(rank([DATA], [Outside()], folds=2)["hamming_loss"], 1 - before)
    assert not list(tmp_path.rglob("*.npz"))


GROUPED_TUNING = Tuned(MIMLkNN(c=0), {"r": [2, 5]}, split="grouped")
GROUPED_SEARCH = GridSearchCV(MIMLkNN(c=0), {"r": [2, 5]}, cv=GroupKFold(3), error_score="raise")


@pytest.mark.parametrize("inner", [GROUPED_TUNING, GROUPED_SEARCH], ids=["Tuned", "GridSearchCV"])
def test_groups_reach_a_search_at_any_depth(inner):
    data = replace(DATA, groups=np.arange(120) // 10)
    piped = make_pipeline(BagScaler("none"), inner)
    nested = {"piped": piped, "member": Ensemble([inner]), "both": make_pipeline(Ensemble([piped]))}
    rows = compare(data, {"alone": inner} | nested, folds=2)
    found = rows.pivot_table("average_precision", "fold", "algorithm")
    np.testing.assert_allclose(found[list(nested)], found[["alone"] * 3])


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_every_joblib_backend_gives_the_same(backend):
    def both(n_jobs):
        swept = sweep(DATA, [2], [0, 2], folds=3, n_jobs=n_jobs)
        return pd.concat([swept, compare(DATA, ["ml-knn"], folds=3, n_jobs=n_jobs)])[QUALITY]

    with joblib.parallel_config(backend=backend):
        pd.testing.assert_frame_equal(both(2), both(1))


class NamedLikeColumns(LabelPrior):
    def __init__(self, fold=0, coverage=0, algorithm=0):
        self.fold, self.coverage, self.algorithm = fold, coverage, algorithm


def test_a_parameter_may_have_the_name_of_a_column():
    grid = {"fold": [7, 8], "coverage": [9], "algorithm": [3]}
    plan = Sweep.plan(Experiment(DATA, folds=2), NamedLikeColumns(), grid)
    rows = pd.concat(plan.folds(), ignore_index=True)
    assert rows[["fold", "fold_"]].values.tolist() == [[1, 7], [1, 8], [2, 7], [2, 8]]
    assert rows.loc[0, ["algorithm_", "coverage_"]].tolist() == [3, 9]
    assert rows["coverage"].max() < 2
