"""+tuned and +calibrated: both learn from inner folds, and neither sees a test bag."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from miml_core import (
    MIMLRBF,
    MIMLSVM,
    Calibrated,
    CitationKNN,
    Dataset,
    LabelPrior,
    MIMLError,
    MIMLkNN,
    MIMLMetricLearner,
    Tuned,
    compare,
    scale_bags,
)
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import make_entries, tuning_grid
from miml_core.evaluation.experiment import Experiment
from miml_core.neighbors import references, search, sharing
from tests.brute_force import learnable

DATA = learnable(120)
BAGS = list(scale_bags(DATA.bags, "standard"))
TRAIN, KNOWN, TEST, TRUTH = BAGS[:90], DATA.labels[:90], BAGS[90:], DATA.labels[90:]
SUFFIXED = ["miml-knn+tuned", "mimlrbf+calibrated", "citation-knn+metric+tuned+calibrated"]


def outcomes_of(data, names, **settings):
    experiment = Experiment(data, **settings)
    return Comparison(experiment).complete(make_entries(experiment, names), 1)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (MIMLkNN(), {"r": [1, 4, 9], "c": [0, 6]}),
        (MIMLSVM(), {"C": [0.01, 1, 100], "gamma": [0.01, "scale"]}),
        (
            make_pipeline(MIMLMetricLearner(max_iter=1), CitationKNN()),
            {"mimlmetriclearner__n_components": [1, 3], "citationknn__r": [2, 9]},
        ),
    ],
    ids=["knn", "svm", "pipeline"],
)
def test_it_picks_what_scikit_learn_picks_on_the_same_inner_folds(estimator, grid):
    tuned = Tuned(estimator, grid).fit(TRAIN, KNOWN)
    searched = GridSearchCV(estimator, grid, cv=tuned._inner_folds(TRAIN, KNOWN)).fit(TRAIN, KNOWN)
    assert tuned.best_params_ == searched.best_params_
    np.testing.assert_allclose(
        tuned.decision_function(TEST), searched.decision_function(TEST), atol=1e-6
    )
    np.testing.assert_array_equal(tuned.predict(TEST), searched.predict(TEST))


def test_a_loss_is_minimized():
    grid = {"C": [1e-4, 10]}
    assert Tuned(MIMLSVM(), grid, "hamming_loss").fit(TRAIN, KNOWN).best_params_ == {"C": 10}


def test_settings_too_large_for_the_set_are_passed_over_but_nonsense_is_refused():
    assert Tuned(MIMLkNN(), {"r": [500, 3]}).fit(TRAIN, KNOWN).best_params_ == {"r": 3}
    with pytest.raises(MIMLError, match="r must be a whole number"):
        Tuned(MIMLkNN(), {"r": [-1, 3]}).fit(TRAIN, KNOWN)
    assert Tuned(LabelPrior()).fit(TRAIN, KNOWN).best_params_ == {}


def test_on_plain_lists_the_distances_are_measured_once(monkeypatch):
    calls, measure = [], sharing.bag_distances
    for module in (sharing, search, references):
        monkeypatch.setattr(
            module, "bag_distances", lambda *a, **k: calls.append(1) or measure(*a, **k)
        )
    Calibrated(Tuned(MIMLRBF())).fit(TRAIN, KNOWN)
    assert len(calls) == 1


@pytest.mark.slow
def test_changing_test_labels_changes_no_choice_and_no_probability():
    flipped = DATA.labels.copy()
    flipped[Experiment(DATA, folds="holdout").splits[0].test] ^= True
    before, after = (
        outcomes_of(data, SUFFIXED, folds="holdout")
        for data in (DATA, replace(DATA, labels=flipped))
    )
    for one, other in zip(before, after, strict=True):
        assert one.chosen == other.chosen and bool(one.chosen) == ("tuned" in one.entry.name)
        assert (one.probabilities is not None) == ("calibrated" in one.entry.name)
        np.testing.assert_array_equal(one.probabilities, other.probabilities)
        np.testing.assert_array_equal(one.scores, other.scores)


def test_rows_say_what_each_fold_chose_and_suffixes_come_in_any_order():
    names = ["miml-knn+tuned+metric", "miml-knn+metric+tuned", "miml-knn"]
    parameters = {"tuned": {"grid": {"r": [3, 7], "c": [1]}}, "metric": {"max_iter": 1}}
    rows = compare(DATA, names, folds=2, parameters=parameters)
    assert rows["chosen"].str.fullmatch(r"r=[37], c=1").tolist() == [True] * 4 + [False] * 2
    assert rows["average_precision"][:2].tolist() == rows["average_precision"][2:4].tolist()


def test_each_tuned_algorithm_takes_its_own_names_of_a_given_grid():
    grid = {"r": [2, 4], "metric.n_centers": [1, 2]}
    names = ["miml-knn+metric+tuned+calibrated", "citation-knn+tuned", "mimlsvm+tuned", "ml-knn"]
    entries = make_entries(Experiment(DATA), names, {"tuned": {"grid": grid}})
    both, some, none, untuned = map(tuning_grid, entries)
    assert (both, some, set(none), untuned) == (grid, {"r": [2, 4]}, {"C", "gamma"}, None)


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        ({"C": [1]}, "names 'C', but no"),
        ({"r": 3}, "list of at least one"),
        ([2, 4], "A grid maps"),
    ],
)
def test_a_grid_that_cannot_be_used_is_refused(grid, words):
    with pytest.raises(MIMLError, match=words):
        compare(DATA, ["miml-knn+tuned", "mimlsvm"], parameters={"tuned": {"grid": grid}})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Bags of data that are copies")
def test_labels_that_only_the_group_predicts_score_at_chance():
    random, groups = np.random.default_rng(0), np.arange(400) // 5
    bags = random.normal(size=(80, 1, 6))[groups] + 0.05 * random.normal(size=(400, 2, 6))
    data = Dataset(bags, np.eye(2, dtype=bool)[random.integers(2, size=80)][groups], groups=groups)
    names = ["citation-knn+tuned", "citation-knn+tuned+calibrated"]
    outcomes = outcomes_of(data, names, folds=4)
    assert np.mean([one.measures["one_error"] for one in outcomes]) == pytest.approx(0.5, abs=0.12)
    # Inner folds that split a group would make the scores look certain.
    sure = [
        abs(one.probabilities - 0.5).mean() for one in outcomes if one.probabilities is not None
    ]
    assert max(sure) < 0.2
    # Random folds keep only the closest of a group's bags together, as near copies.
    with pytest.warns(UserWarning, match="group"):
        assert compare(data, names, split="random", folds=4)["one_error"].max() < 0.2


@pytest.mark.parametrize("estimator", [MIMLkNN(), MIMLSVM(), LabelPrior()], ids=repr)
def test_calibration_keeps_each_bags_ranking_and_pickles(estimator):
    model = Calibrated(estimator).fit(TRAIN, 2 * KNOWN - 1)
    probabilities = pickle.loads(pickle.dumps(model)).predict_proba(TEST)
    plain = clone(estimator).fit(TRAIN, KNOWN).decision_function(TEST)
    np.testing.assert_array_equal(probabilities.argsort(axis=1), plain.argsort(axis=1))
    np.testing.assert_array_equal(model.predict(TEST), np.where(probabilities > 0.5, 1, -1))


def test_probabilities_come_true_about_as_often_as_they_say():
    data = learnable(900)
    noisy = data.labels ^ (np.random.default_rng(1).random(data.labels.shape) < 0.2)
    said = (
        Calibrated(MIMLRBF(0.02)).fit(data.bags[:450], noisy[:450]).predict_proba(data.bags[450:])
    )
    for band in (said < 0.3, said > 0.6):
        assert noisy[450:][band].mean() == pytest.approx(said[band].mean(), abs=0.05)


def test_deciding_by_f1_claims_more_rare_labels_and_a_constant_label_is_certain():
    data, random = learnable(400), np.random.default_rng(0)
    rare = np.c_[data.labels & (random.random((400, 3)) < 0.3), np.zeros(400, bool)]
    found = {}
    for rule in ("hamming", "f1"):
        model = Calibrated(MIMLRBF(), rule).fit(data.bags[:250], rare[:250])
        found[rule] = f1_score(rare[250:], model.predict(data.bags[250:]), average="micro")
        assert not model.predict_proba(data.bags[250:])[:, 3].any()
    assert model.threshold_ < 0.5 and found["f1"] > found["hamming"] + 0.1


@pytest.mark.parametrize(("name", "trial"), [("birds", 0.089), ("msrc", 0.083)])
def test_calibrated_miml_knn_beats_the_label_prior(downloaded, name, trial):
    rows = compare(downloaded(name), ["miml-knn+calibrated", "label-prior"])
    calibrated, prior = rows.groupby("algorithm", sort=False)["hamming_loss"].mean()
    assert calibrated < trial + 0.003 < prior


@pytest.mark.slow
@pytest.mark.more_sets
def test_tuning_lifts_mimlsvm_on_msrc(downloaded):
    assert compare(downloaded("msrc"), ["mimlsvm+tuned"])["average_precision"].mean() > 0.685


def test_inner_folds_are_charged_for_distances_once_and_the_test_pays_its_own():
    experiment = Experiment(DATA, folds=2)
    key, matrix = (
        sharing.distances_key(experiment.space_key, "average"),
        sharing.bag_distances(BAGS),
    )
    experiment.workspace.cached(key, lambda: (matrix, 1000.0))
    plain, tuned = (
        Comparison(experiment).outcome(entry, 0)
        for entry in make_entries(experiment, ["mimlrbf", "mimlrbf+tuned"])
    )
    assert plain.train_seconds < tuned.train_seconds < 1100
    assert tuned.test_seconds > 0.3 * plain.test_seconds > 10
