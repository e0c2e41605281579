"""The metric that is learned from the neighbors' vote."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.pipeline import make_pipeline

from miml_core import BagNCA, MIMLError, MIMLkNN, compare
from miml_core.models._solvers.soft_vote import SoftVote
from tests import brute_force
from tests.brute_force import learnable


def by_definition(bags, labels, prior, mapping, sharpness):
    mapped = [bag @ mapping.T for bag in bags]
    weights = np.exp(-sharpness * brute_force.distances(mapped, mapped, "average"))
    np.fill_diagonal(weights, 0)
    chances = 0.98 * weights @ labels / weights.sum(axis=1, keepdims=True) + 0.02 * prior
    return -np.log(np.where(labels, chances, 1 - chances)).sum(axis=1).mean()


@pytest.mark.parametrize("seed", range(4))
def test_the_loss_and_its_gradient(seed):
    random = np.random.default_rng(seed)
    bags = [random.normal(size=(size, 3)) for size in random.integers(1, 13, 9)]
    bags[1] = np.vstack([bags[1][:4], bags[0][:1]])  # a match of length 0 has no direction
    labels, prior, mapping = (
        random.random((9, 4)) < 0.4,
        random.random(4),
        random.normal(size=(3, 3)),
    )
    loss, slope, steepening = SoftVote(bags, labels, prior).loss(mapping, 2.0)

    def at(values):
        return by_definition(bags, labels, prior, values[:9].reshape(3, 3), np.exp(values[9]))

    here = np.r_[mapping.ravel(), np.log(2)]
    assert loss == pytest.approx(at(here))
    np.testing.assert_allclose(np.r_[slope.ravel(), steepening], approx_fprime(here, at), atol=1e-5)


def test_it_learns_keeps_its_stages_and_the_spread():
    data, seen = learnable(), []
    noisy = [
        np.c_[bag, 5 * np.random.default_rng(n).normal(size=len(bag))]
        for n, bag in enumerate(data.bags)
    ]
    learner = BagNCA(40).fit(noisy, data.labels, callback=seen.append)
    assert [stage.number for stage in seen] == list(range(0, 41, 4)) and seen == learner.history_
    assert seen[-1].objective < 0.8 * seen[0].objective
    np.testing.assert_array_equal(seen[0].weights, np.eye(data.n_features + 1))
    assert np.linalg.norm(learner.components_, axis=0).argmin() == data.n_features
    spreads = (np.concatenate(bags).var(axis=0).sum() for bags in (noisy, learner.transform(noisy)))
    assert next(spreads) == pytest.approx(next(spreads), rel=0.05)
    pipeline, again = make_pipeline(BagNCA(40), MIMLkNN()), []
    pipeline.fit(noisy, data.labels, bagnca__callback=again.append)
    np.testing.assert_array_equal(again[-1].weights.T, learner.components_)


@pytest.mark.parametrize(
    "bags",
    [
        [[[1.0, 1.0]]] * 4,
        [[[0.0, 7.0]], [[1e-90, 7.0]], [[2e-90, 7.0]], [[3e-90, 7.0]]],
        [np.arange(n * 2.0).reshape(n, 2) * 1e90 for n in (1, 40, 13, 2)],
    ],
)
def test_awkward_bags_give_a_finite_map(bags):
    labels = [[1, 0, 1], [1, 0, 0], [1, 0, 1], [1, 0, 0]]
    assert np.isfinite(BagNCA(5).fit(bags, labels).components_).all()
    with pytest.raises(MIMLError, match="two training bags"):
        BagNCA().fit(bags[:1], labels[:1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("outfits", 0.935),
        *(
            pytest.param(name, target, marks=pytest.mark.more_sets)
            for name, target in [
                ("msrc", 0.765),
                ("birds", 0.71),
                ("scene", 0.81),
                ("reuters", 0.96),
                ("corel", 0.567),
            ]
        ),
    ],
)
def test_it_reaches_its_targets(named_set, name, target):
    # Its steps magnify rounding, so another processor is as good as another seed.
    slack = 0.015 if name in ("birds", "msrc", "corel") else 0.004
    assert compare(named_set(name), ["miml-knn+nca"])["average_precision"].mean() > target - slack
