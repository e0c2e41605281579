import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.pipeline import make_pipeline

from miml_core import CitationKNN, MIMLError, MIMLMetricLearner, bag_distances, compare, scale_bags
from miml_core.models._solvers.label_centers import (
    _bisect_ratio,
    _closest_centers,
    _coordinate_descent,
)
from tests import brute_force
from tests.brute_force import CASES, awkward_bags, learnable, some_labels


def objective(bags, labels, weights, centers):
    """Eq. 5."""

    def gap(u, v):
        return brute_force.distance(u @ weights, v @ weights, "minimal") ** 2

    within = sum(gap(bags[bag], centers[label]) for bag, label in np.argwhere(labels))
    return within / sum(gap(one, other) for one in centers for other in centers)


@given(
    st.integers(0, 10**6),
    st.sampled_from(CASES),
    st.integers(1, 3),
    st.booleans(),
    st.sampled_from([1, "labels", "all"]),
)
def test_the_center_step_never_raises_the_objective(seed, case, n_centers, orthonormal, components):
    bags, labels = awkward_bags(case, 18, seed), some_labels(18, 3, seed)
    learner = MIMLMetricLearner(components, n_centers, 3, orthonormal).fit(bags, labels)
    for before, after in zip(learner.history_, learner.history_[1:], strict=False):
        unmoved = objective(bags, labels, after.weights, before.centers)
        moved = objective(bags, labels, after.weights, after.centers)
        slack = 1e-3 if case == "offset" else 1e-7
        assert after.objective_before_centers == pytest.approx(unmoved, rel=slack)
        assert after.objective == pytest.approx(moved, rel=slack)
        assert after.objective <= after.objective_before_centers


@pytest.mark.parametrize("n_centers", [1, 2])
def test_the_center_step_does_make_progress(n_centers):
    data = learnable()
    first = MIMLMetricLearner("all", n_centers).fit(data.bags, data.labels).history_[1]
    assert first.objective < 0.95 * first.objective_before_centers


@pytest.mark.parametrize("seed", range(5))
def test_theorem_2_solves_its_constrained_problem(seed):
    random = np.random.default_rng(seed)
    centers, means = random.normal(size=(2, 4, 2))

    def spread(first):
        return _closest_centers(np.vstack([first, centers[1:]])[:, None])[1]

    keep_spread = {"type": "ineq", "fun": lambda z: spread(z) - spread(centers[0])}
    best = minimize(
        lambda z: ((z - means[0]) ** 2).sum(), means[0], constraints=keep_spread, tol=1e-12
    )
    moved = _coordinate_descent(centers, np.full(4, 3.0), 3 * means, np.eye(2))
    np.testing.assert_allclose(moved[0], best.x, atol=1e-4)


def test_bisection_finds_the_least_ratio():
    means = np.random.default_rng(0).normal(size=(6, 2))
    counts, laplacian = np.arange(1.0, 7), _closest_centers(means.reshape(3, 2, 2))[0]

    def ratio(flat):
        z = flat.reshape(6, 2)
        return (2.0 + counts @ ((z - means) ** 2).sum(axis=1)) / np.trace(z.T @ laplacian @ z)

    found = _bisect_ratio(means, counts, 2.0, laplacian, np.eye(2))
    assert ratio(found) == pytest.approx(minimize(ratio, means.ravel()).fun, rel=1e-5)


def test_it_shrinks_noise_and_helps_on_new_bags():
    data = learnable(200)
    train, test = (data.bags[:100], data.labels[:100]), (data.bags[100:], data.labels[100:])
    learned = make_pipeline(MIMLMetricLearner(), CitationKNN()).fit(*train)
    stretch = np.linalg.norm(learned[0].components_, axis=0)
    assert stretch[:3].min() > 2 * stretch[3:].max()
    assert learned.score(*test) > CitationKNN().fit(*train).score(*test)


def test_components_and_the_orthonormal_form():
    data = learnable()

    def fitted(*arguments, **options):
        return MIMLMetricLearner(*arguments, **options).fit(data.bags, data.labels)

    assert [fitted(n).n_components_ for n in ("labels", "all", 3)] == [2, 5, 3]
    rows = fitted("labels", orthonormal=True).components_
    np.testing.assert_allclose(rows @ rows.T, np.eye(2), atol=1e-12)
    turned = fitted("all", orthonormal=True).transform(data.bags)
    np.testing.assert_allclose(bag_distances(turned), bag_distances(data.bags), atol=1e-9)
    with pytest.raises(MIMLError, match="6 is past the 5 features"):
        fitted(6)


@pytest.mark.slow
def test_on_outfits_it_raises_citation_knn_by_three_points(outfits):
    rows = compare(outfits, ["citation-knn", "citation-knn+metric"], folds=3)
    precision = rows.groupby("algorithm")["average_precision"].mean()
    assert precision["citation-knn+metric"] - precision["citation-knn"] >= 0.03


@pytest.mark.parametrize(("name", "expected"), [("scene", 15), ("reuters", 6)])
def test_auto_finds_the_components_that_suit_each_benchmark_set(downloaded, name, expected):
    data = downloaded(name)
    bags = scale_bags(data.bags, data.presets.scaling)
    assert MIMLMetricLearner(max_iter=2).fit(bags, data.labels).n_components_ == expected


def test_the_chosen_ridge_spares_wide_bags_that_the_papers_ruins():
    random = np.random.default_rng(0)
    kinds = random.integers(4, size=(140, 2))
    bags = list(random.normal(0, 0.35, (4, 150))[kinds] + random.normal(size=(140, 2, 150)))
    labels = np.eye(4, dtype=bool)[kinds].any(axis=1)

    def precision(*steps):
        model = make_pipeline(*steps, CitationKNN()).fit(bags[:80], labels[:80])
        return model.score(bags[80:], labels[80:])

    assert precision(MIMLMetricLearner(ridge=0.001)) < precision() - 0.05
    assert precision(MIMLMetricLearner()) > precision() - 0.02
