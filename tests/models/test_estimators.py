import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import hamming_loss
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from miml_core import (
    MIMLRBF,
    MIMLSVM,
    Ensemble,
    InstanceClassifier,
    LabelPrior,
    MIMLBoost,
    MIMLError,
    MIMLfast,
    MIMLMetricLearner,
    PooledClassifier,
    PooledForest,
    PoolingNet,
    SetKernelRidge,
    bag_distances,
)
from miml_core.datasets.choices import SCALINGS
from miml_core.datasets.scaling import scale_bags
from miml_core.models._solvers.medoids import k_medoids
from miml_core.models.parameters import declared_parameters
from miml_core.models.registry import ALGORITHMS, SUFFIXES, estimator_class
from miml_core.models.transformers.bag_scaler import BagScaler
from tests.brute_force import learnable

DATA = learnable()
TRAIN, KNOWN = list(DATA.bags[:60]), DATA.labels[:60]
TEST, TRUTH = list(DATA.bags[60:]), DATA.labels[60:]
PRIOR = LabelPrior().fit(TRAIN, KNOWN).score(TEST, TRUTH)


# Lighter settings of the slower algorithms, and the reductions, which have no name.
OTHERS = {
    "mimlfast": MIMLfast(draws=2000),
    "pooling-net": PoolingNet(32, steps=100),
    "mimlboost": MIMLBoost(rounds=5, landmarks=60),
    "pooled": PooledClassifier(),
    "instances": InstanceClassifier(),
    "ensemble": Ensemble([SetKernelRidge(), PoolingNet(32, steps=60), PooledForest(trees=10)]),
    "pooled-forest": PooledForest(trees=20),
}


@pytest.fixture(params=list({**ALGORITHMS, **OTHERS}))
def model(request):
    name = request.param
    return clone(OTHERS[name]) if name in OTHERS else estimator_class(name)()


@pytest.mark.parametrize("owner", [*ALGORITHMS, *SUFFIXES])
def test_declarations_accept_their_own_default_and_grid_and_refuse_nonsense(owner):
    kind = estimator_class(owner)
    assert kind().get_params().keys() - declared_parameters(kind).keys() <= {
        "random_state",
        "grid",
        "estimator",
        "estimators",
    }
    for name, parameter in declared_parameters(kind).items():
        assert parameter.title and parameter.help.endswith(".")
        for value in (kind().get_params()[name], *parameter.grid):
            assert parameter.parse(str(value)) == value
            parameter.check(value)
        for nonsense in ("no", None, -3, float("nan")):
            with pytest.raises(MIMLError, match=f"{name}|{parameter.title.lower()}"):
                kind(**{name: nonsense}).fit(TRAIN, KNOWN)


def test_tags_say_multi_label_and_that_labels_are_needed(model):
    tags = get_tags(model)
    assert tags.classifier_tags.multi_label and tags.target_tags.required
    assert get_tags(MIMLMetricLearner()).target_tags.required
    assert not get_tags(BagScaler()).target_tags.required


def test_it_learns_and_its_scores_survive_clone_pickle_and_other_company(model):
    scores = model.fit(TRAIN, KNOWN).decision_function(TEST)
    assert model.score(TEST, TRUTH) >= (PRIOR if isinstance(model, LabelPrior) else PRIOR + 0.1)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(TEST), scores)
    np.testing.assert_array_equal(clone(model).fit(TRAIN, KNOWN).decision_function(TEST), scores)
    np.testing.assert_allclose(model.decision_function(TEST[3:4]), scores[3:4], atol=1e-9)


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(MIMLMetricLearner(ridge=1), MIMLRBF())
    grid = {"mimlmetriclearner__n_components": [2, "all"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TRAIN, KNOWN)
    predicted = pickle.loads(pickle.dumps(search)).predict(TEST)
    assert predicted.dtype == bool and predicted.shape == TRUTH.shape
    assert search.score(TEST, TRUTH) >= PRIOR + 0.1


@pytest.mark.parametrize(
    "coded", [lambda y: 2 * y - 1, lambda y: y.astype(np.uint8), lambda y: 2.0 * y - 1]
)
@pytest.mark.parametrize("model", [MIMLSVM(), Ensemble([MIMLRBF()])], ids=repr)
def test_the_answer_comes_in_the_coding_given(model, coded):
    expected = model.fit(TRAIN, KNOWN).predict(TEST)
    predicted = model.fit(TRAIN, coded(KNOWN)).predict(TEST)
    np.testing.assert_array_equal(predicted, coded(expected), strict=True)
    assert hamming_loss(coded(TRUTH), predicted) == pytest.approx((expected != TRUTH).mean())


def test_sparse_labels_mean_the_same():
    expected = make_pipeline(MIMLMetricLearner(), MIMLRBF()).fit(TRAIN, KNOWN)
    sparse = clone(expected).fit(TRAIN, csr_array(KNOWN.astype(int)))
    np.testing.assert_array_equal(sparse.predict(TEST), expected.predict(TEST))
    assert sparse.score(TEST, csr_array(TRUTH)) == expected.score(TEST, TRUTH)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_bag_scaler_treats_new_bags_as_it_did_the_training_bags(scaling):
    scaler = BagScaler(scaling).fit(TRAIN)
    np.testing.assert_array_equal(scaler.transform(TRAIN[7:8])[0], scale_bags(TRAIN, scaling)[7])


def test_a_label_with_one_class_gets_a_constant_score(model):
    labels = np.column_stack([KNOWN, np.zeros(60, bool), np.ones(60, bool)])
    never, always = model.fit(TRAIN, labels).decision_function(TEST)[:, -2:].T
    assert np.ptp(never) == np.ptp(always) == 0
    assert never[0] < 0 < always[0]


def test_labels_that_all_have_one_class_need_no_learning(model):
    labels = np.tile([True, False], (60, 1))
    np.testing.assert_array_equal(model.fit(TRAIN, labels).predict(TEST), labels[:30])


def test_a_single_label_works(model):
    assert model.fit(TRAIN, KNOWN[:, :1]).decision_function(TEST).shape == (30, 1)


@pytest.mark.parametrize("owner", ALGORITHMS)
def test_a_tuning_grid_is_small(owner):
    grids = [
        parameter.grid
        for parameter in declared_parameters(estimator_class(owner)).values()
        if parameter.grid
    ]
    assert np.prod([len(grid) for grid in grids]) <= 16


def test_identical_bags_give_finite_scores(model):
    same = [np.ones((2, 5))] * 60
    pipeline = make_pipeline(MIMLMetricLearner("all", 2, 2, ridge=1), model).fit(same, KNOWN)
    assert np.isfinite(pipeline.decision_function(same[:2])).all()


def test_misuse_is_reported(model):
    with pytest.raises(NotFittedError):
        model.predict(TEST)
    with pytest.raises(MIMLError, match=r"expected \(60, labels\)"):
        model.fit(TRAIN, TRUTH)
    with pytest.raises(MIMLError, match="2 features; expected 5"):
        model.fit(TRAIN, KNOWN).predict([np.zeros((1, 2))])


def test_mimlsvm_is_one_svm_a_label_on_distances_to_its_medoids():
    model = MIMLSVM(gamma=0.02).fit(TRAIN, KNOWN)
    assert len(model.medoids_) == 12
    known, asked = (bag_distances(bags, model.medoids_, "maximal") for bags in (TRAIN, TEST))
    expected = [SVC(gamma=0.02).fit(known, label).decision_function(asked) for label in KNOWN.T]
    np.testing.assert_allclose(model.decision_function(TEST), np.transpose(expected), atol=5e-3)
    assert model.decide(np.array([[-3.0, -1, -2]])).tolist() == [[False, True, False]]


def test_mimlrbf_is_least_squares_on_gaussian_units():
    model = MIMLRBF().fit(TRAIN, KNOWN)
    count = len(model.medoids_)
    assert count == sum(-(-positives // 10) for positives in KNOWN.sum(axis=0))
    sigma = 0.6 * bag_distances(model.medoids_).sum() / (count * (count - 1))

    def units(bags):
        return np.c_[
            np.exp(-(bag_distances(bags, model.medoids_) ** 2) / (2 * sigma**2)), np.ones(len(bags))
        ]

    expected = units(TEST) @ np.linalg.pinv(units(TRAIN), 1e-13) @ (2 * KNOWN - 1)
    np.testing.assert_allclose(model.decision_function(TEST), expected, atol=1e-6)


def test_each_medoid_is_the_most_central_of_its_cluster():
    distances = bag_distances(TRAIN)
    medoids = k_medoids(distances, 7, np.random.RandomState(0))
    for number, medoid in enumerate(medoids):
        members = np.flatnonzero(distances[:, medoids].argmin(axis=1) == number)
        assert distances[medoid, members].sum() == pytest.approx(
            distances[np.ix_(members, members)].sum(0).min()
        )


def test_mimlboost_takes_the_defined_steps():
    stump = DecisionTreeClassifier(max_depth=1, random_state=0)
    sizes = np.array([len(bag) for bag in TRAIN])
    weights, expected = np.ones(KNOWN.shape), np.zeros(TRUTH.shape)
    for _ in range(3):
        stumps = [
            clone(stump).fit(
                np.vstack(TRAIN), label.repeat(sizes), (label_weights / sizes).repeat(sizes)
            )
            for label, label_weights in zip(KNOWN.T, weights.T, strict=True)
        ]
        errors = np.array(
            [
                [np.mean(h.predict(bag) != y) for h, y in zip(stumps, row, strict=True)]
                for bag, row in zip(TRAIN, KNOWN, strict=True)
            ]
        )
        step = min(
            np.arange(0, 5, 1e-3), key=lambda c: (weights * np.exp((2 * errors - 1) * c)).sum()
        )
        expected += step * np.array(
            [[(2 * h.predict(bag) - 1).sum() for h in stumps] for bag in TEST]
        )
        weights *= np.exp((2 * errors - 1) * step)
    model = MIMLBoost(rounds=3, estimator=stump).fit(TRAIN, KNOWN)
    np.testing.assert_allclose(model.decision_function(TEST), expected, atol=0.01)


def test_mimlboost_accepts_a_classifier_without_sample_weights():
    model = MIMLBoost(rounds=5, estimator=KNeighborsClassifier()).fit(TRAIN, KNOWN)
    assert model.score(TEST, TRUTH) > PRIOR + 0.1
