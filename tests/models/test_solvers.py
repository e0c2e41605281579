import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miml_core import MIMLkNN
from miml_core.models._solvers.normal_equations import PseudoInverse
from miml_core.models._solvers.weighted_ridge import WeightedRidge
from tests.brute_force import learnable


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 90), st.floats(0, 1))
def test_the_pseudo_inverse_is_numpys_at_any_rank(seed, n_rows, n_columns, density):
    random = np.random.default_rng(seed)
    counts = random.integers(0, 4, (n_rows, n_columns)) * (random.random(n_columns) < density)
    gram, right = (counts.T @ counts).astype(float), random.normal(size=(n_columns, 3))
    expected = np.linalg.pinv(gram, 1e-12) @ right
    np.testing.assert_allclose(PseudoInverse(gram).times(right), expected, atol=1e-7)


@pytest.mark.parametrize("n_labels", [40, 400])
def test_with_many_labels_the_scores_are_still_those_of_least_squares(n_labels):
    bags, random = learnable(130).bags, np.random.default_rng(0)
    labels = random.random((120, n_labels)) < 2 / n_labels
    model = MIMLkNN(3, 4).fit(bags[:120], labels)
    known, asked = map(
        model.counts, (model.search_.training_graph(), model.search_.graph(bags[120:]))
    )
    weights = np.linalg.lstsq(known, np.where(labels, 1.0, -1.0))[0]
    expected = np.where(labels.any(axis=0), asked @ weights, -1)
    for one in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(one.decision_function(bags[120:]), expected, atol=1e-7)
        np.testing.assert_allclose(one.weights_, weights * labels.any(axis=0), atol=1e-7)
        np.testing.assert_allclose(one.decision_function(bags[120:]), expected, atol=1e-7)


@pytest.mark.parametrize("change", [0.1, 3.0])
def test_iterated_ridge_solutions_are_the_direct_ones(change):
    random = np.random.default_rng(0)
    features, targets = (
        random.normal(size=(900, 120)).astype("f"),
        random.choice([-1.0, 1], (900, 3)),
    )
    ridge, weights = WeightedRidge(features, targets, 2.0), np.ones((900, 3))
    for _ in range(5):
        found = ridge.solve(weights)
        for own, target, solution in zip(weights.T, targets.T, found.T, strict=True):
            gram = features.T * own @ features + 2 * np.eye(120)
            expected = np.linalg.solve(gram, features.T @ (own * target))
            np.testing.assert_allclose(solution, expected, atol=3e-4)
        weights = weights * np.exp(change * random.uniform(-1, 1, weights.shape))
        weights /= weights.mean()
