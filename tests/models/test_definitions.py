"""ML-kNN, MIMLNN, the reductions and the ensemble, against their definitions."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from miml_core import (
    MIMLNN,
    MIMLRBF,
    MIMLSVM,
    BagScaler,
    Ensemble,
    InstanceClassifier,
    MIMLError,
    MIMLkNN,
    MLkNN,
    PooledClassifier,
    bag_distances,
)
from tests.brute_force import awkward_bags, learnable, miml_knn, neighbors, some_labels

DATA = learnable()
TRAIN, KNOWN = list(DATA.bags[:60]), DATA.labels[:60]
TEST, TRUTH = list(DATA.bags[60:]), DATA.labels[60:]


def pooled(bags):
    return np.array([np.r_[bag.mean(axis=0), bag.min(axis=0), bag.max(axis=0)] for bag in bags])


@pytest.mark.parametrize("case", ["ragged", "duplicates"])
@pytest.mark.parametrize(("kind", "smoothing"), [("average", 1), ("minmax", 0.5)])
def test_ml_knn_gives_the_posterior_found_by_counting(case, kind, smoothing):
    bags, labels, k = awkward_bags(case), some_labels(30), 4
    train, test = bags[:30], bags[30:]
    known, asked = (
        np.array([labels[near].sum(axis=0) for near, _ in neighbors(train, queries, k, 0, kind)])
        for queries in (None, test)
    )

    def joint(label, count, present):
        counts = known[labels[:, label] == present, label].tolist()
        prior = (smoothing + len(counts)) / (2 * smoothing + 30)
        return prior * (smoothing + counts.count(count)) / (smoothing * (k + 1) + len(counts))

    expected = [
        [joint(*pair, True) / (joint(*pair, True) + joint(*pair, False)) for pair in enumerate(row)]
        for row in asked
    ]
    model = MLkNN(k, smoothing, kind).fit(train, labels)
    np.testing.assert_allclose(model.decision_function(test) + 0.5, expected)


def test_ml_knn_refuses_more_neighbors_than_there_are():
    with pytest.raises(MIMLError, match="k = 60 needs at least 61 training bags"):
        MLkNN(60).fit(TRAIN, KNOWN)


def test_mimlnn_is_ridge_regression_on_mimlsvms_distances():
    medoids = MIMLSVM().fit(TRAIN, KNOWN).medoids_
    known, asked = (bag_distances(bags, medoids, "maximal") for bags in (TRAIN, TEST))
    inputs, targets = known - known.mean(axis=0), 2 * KNOWN - 1
    weights = np.linalg.solve(inputs.T @ inputs + 3 * known.var() * np.eye(12), inputs.T @ targets)
    expected = (asked - known.mean(axis=0)) @ weights + targets.mean(axis=0)
    np.testing.assert_allclose(MIMLNN(ridge=3).fit(TRAIN, KNOWN).decision_function(TEST), expected)


def test_a_pooled_classifier_is_one_classifier_per_label_on_the_pooled_bags():
    expected = [SVC().fit(pooled(TRAIN), y).decision_function(pooled(TEST)) for y in KNOWN.T]
    found = PooledClassifier(SVC()).fit(TRAIN, KNOWN).decision_function(TEST)
    np.testing.assert_allclose(found.T, expected)


@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_an_instance_classifier_pools_the_scores_of_instances(pooling):
    inherited = np.array([row for bag, row in zip(TRAIN, KNOWN, strict=True) for _ in bag])
    fitted = [GaussianNB().fit(np.vstack(TRAIN), label) for label in inherited.T]
    pool = getattr(np, pooling)
    expected = [[pool(one.predict_proba(bag)[:, 1]) - 0.5 for one in fitted] for bag in TEST]
    model = InstanceClassifier(GaussianNB(), pooling).fit(TRAIN, KNOWN)
    np.testing.assert_allclose(model.decision_function(TEST), expected)


@pytest.mark.parametrize(
    "build",
    [PooledClassifier, InstanceClassifier, lambda one: Ensemble([PooledClassifier(one, None)])],
)
def test_the_seed_reaches_an_unseeded_classifier_and_leaves_the_original_alone(build):
    forest = ExtraTreesClassifier(3)
    first, again, other = (
        build(forest).set_params(random_state=seed).fit(TRAIN, KNOWN).decision_function(TEST)
        for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()
    assert forest.random_state is None and not hasattr(forest, "estimators_")


def test_an_ensemble_averages_any_members_on_one_scale():
    ours = make_pipeline(BagScaler("standard"), MIMLRBF())
    foreign = make_pipeline(FunctionTransformer(pooled), ExtraTreesClassifier(9, random_state=0))
    model = Ensemble([ours, foreign]).fit(TRAIN, KNOWN)
    scorers = (
        ours.fit(TRAIN, KNOWN).decision_function,
        lambda bags: np.array(foreign.fit(TRAIN, KNOWN).predict_proba(bags))[:, :, 1].T - 0.5,
    )
    expected = sum(score(TEST) / score(TRAIN).std() for score in scorers) / 2
    np.testing.assert_allclose(model.decision_function(TEST), expected)


def test_a_label_never_seen_ranks_last_however_low_the_other_scores():
    model = PooledClassifier(SVC(kernel="linear", C=100))
    scores = model.fit(TRAIN, np.c_[KNOWN, np.zeros(60, bool)]).decision_function(TEST)
    assert scores[:, :-1].min() < -1 and (scores.argmin(axis=1) == 3).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PooledClassifier(SVC), r"Write SVC\(\) instead"),
        (InstanceClassifier("svm"), "estimator must be a scikit-learn classifier"),
        (Ensemble([]), "estimators must be a list"),
        (Ensemble(MIMLRBF()), "estimators must be a list"),
        (Ensemble(["mimlrbf"]), "Each of estimators must be a scikit-learn classifier"),
        (Ensemble([MLkNN(k=0)]), "k must be a whole number"),
    ],
)
def test_what_is_no_classifier_is_refused(model, message):
    with pytest.raises(MIMLError, match=message):
        model.fit(TRAIN, KNOWN)


def test_with_one_label_miml_knn_counts_its_absence_as_a_second_label():
    only = KNOWN[:, :1]
    found = MIMLkNN(4, 6).fit(TRAIN, only).decision_function(TEST)
    expected = miml_knn(TRAIN, np.c_[only, ~only], TEST, 4, 6, "average")
    np.testing.assert_allclose(found, expected[:, :1], atol=1e-8)
    assert ((found > 0) == TRUTH[:, :1]).mean() > 0.8
