"""Learning a distance from multi-instance multi-label data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.limits import check_memory
from miml_core.datasets.bags import (
    Bags,
    Bools,
    CheckedBags,
    Floats,
    Indices,
    as_bags,
    as_labels,
    bag_sizes,
    bag_starts,
    require_same_features,
    take,
    unstack,
)
from miml_core.models.citation_knn import CitationKNN
from miml_core.models.label_centers import CenterProblem

_RIDGE = 1e-3
_K_MEANS_ROUNDS = 10
_MOST_AUTO_BAGS = 1200
_FEWEST_AUTO_BAGS = 20


@dataclass(frozen=True)
class Iteration:
    """The learner's state after an iteration; number 0 is the Euclidean start.

    `weights` is (features, components). `centers` is (labels seen, centers a label, features),
    in the bags' own coordinates. `responsible` holds, for each of the learner's `pairs_`, the
    index within the bag of the instance nearest to the label's centers.
    """

    number: int
    weights: Floats
    centers: Floats
    responsible: Indices
    objective_before_centers: float
    objective: float


class MIMLMetricLearner(TransformerMixin, BaseEstimator):
    """A linear map that draws bags to their labels' centers and pushes the centers apart.

    Jin, Wang and Zhou, "Learning a distance metric from multi-instance multi-label data",
    section 4. Each iteration assigns instances to centers, updates the map, then the centers.
    The center step never raises the objective; the map step can, because its eigenvectors do not
    minimize the ratio of traces exactly.

    Args:
        n_components: a number; "all" features; "labels" for min(labels - 1, features); or "auto"
            to pick between those two by citation-kNN on a split of the training bags.
        n_centers: centers a label.
        max_iter: the number of iterations.
        orthonormal: orthonormalize the map, as the paper's constraint asks. Otherwise the
            eigenvectors stay as they come, times one factor that keeps the instances' total
            variance, so that distances stay comparable with Euclidean ones.
        distance: the kind of `bag_distances` that "auto" judges by.
        random_state: seeds the first centers when there are several, and the split of "auto".

    Attributes:
        components_: (components, features).
        history_: an `Iteration` for the start and after each iteration.
        pairs_: (pairs, 2) the bag and label of every positive training pair.
        labels_seen_: the labels that have a training bag, and so have centers.
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        n_centers: int = 1,
        max_iter: int = 10,
        orthonormal: bool = False,
        distance: str = "average",
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.n_centers = n_centers
        self.max_iter = max_iter
        self.orthonormal = orthonormal
        self.distance = distance
        self.random_state = random_state

    def fit(self, X: Any, y: Any, callback: Callable[[Iteration], None] | None = None) -> Self:
        """`callback` sees each `Iteration` as it ends."""
        bags = as_bags(X)
        labels = as_labels(y, len(bags))
        require_count("n_centers", self.n_centers, 1)
        require_count("max_iter", self.max_iter, 1)
        seen = np.flatnonzero(labels.any(axis=0))
        if len(seen) < 2:
            raise MIMLError(
                f"Learning a metric needs two labels among the training bags, not {len(seen)}."
            )
        d = bags[0].shape[1]
        size = 8 * (self.max_iter + 6) * d**2 + 48 * (len(seen) * self.n_centers) ** 2
        check_memory(size, f"A metric over {d:,} features and {len(seen):,} labels")
        n_components = self._choose_components(bags, labels[:, seen])

        problem = CenterProblem(bags, labels[:, seen])
        first_rows = bag_starts(bag_sizes(bags))[problem.pair_bags]
        weights, centers = np.eye(d), self._first_centers(problem)
        assignment = problem.assign(weights, centers)
        before_centers = assignment.objective
        history = []
        for number in range(self.max_iter + 1):
            if number:
                scatters = problem.scatters(centers, assignment)
                weights = self._best_map(*scatters, n_components, problem.instances)
                before_centers = problem.assign(weights, centers).objective
                centers = problem.move_centers(weights, centers, assignment)
                assignment = problem.assign(weights, centers)
            responsible = assignment.instances - first_rows
            objectives = before_centers, assignment.objective
            history.append(
                Iteration(number, weights, centers + problem.mean, responsible, *objectives)
            )
            if callback:
                callback(history[-1])

        self.history_ = history
        self.labels_seen_ = seen
        self.pairs_ = np.column_stack([problem.pair_bags, seen[problem.pair_labels]])
        self.components_, self.n_components_, self.n_features_in_ = weights.T, n_components, d
        self.mean_ = problem.mean
        return self

    def transform(self, X: Any) -> Bags:
        """The bags in coordinates where the Euclidean distance is the learned one."""
        check_is_fitted(self, "components_")
        bags = as_bags(X)
        require_same_features(bags, self.n_features_in_)
        mapped = (np.concatenate(bags) - self.mean_) @ self.components_.T
        return CheckedBags(unstack(mapped, bag_sizes(bags)))

    def _choose_components(self, bags: Bags, labels: Bools) -> int:
        d = bags[0].shape[1]
        named = {"labels": min(labels.shape[1] - 1, d), "all": d}
        if self.n_components == "auto":
            return self._better_on_a_split(bags, labels, named["labels"], d)
        if isinstance(self.n_components, str) and self.n_components in named:
            return named[self.n_components]
        require_count('n_components, unless "auto", "all" or "labels",', self.n_components, 1)
        if int(self.n_components) > d:
            raise MIMLError(f"n_components = {self.n_components} is past the {d} features.")
        return int(self.n_components)

    def _better_on_a_split(self, bags: Bags, labels: Bools, few: int, many: int) -> int:
        order = check_random_state(self.random_state).permutation(len(bags))[:_MOST_AUTO_BAGS]
        held, kept = np.split(order, [len(order) // 3])
        if few == many or len(order) < _FEWEST_AUTO_BAGS or labels[kept].any(axis=0).sum() < 2:
            return few

        def quality(n_components: int) -> float:
            learner = clone(self).set_params(n_components=n_components)
            mapped = learner.fit_transform(take(bags, kept), labels[kept])
            voter = CitationKNN(distance=self.distance).fit(mapped, labels[kept])
            return voter.score(learner.transform(take(bags, held)), labels[held])

        return many if quality(many) > quality(few) else few

    def _first_centers(self, problem: CenterProblem) -> Floats:
        random = check_random_state(self.random_state)
        groups = (problem.instances[rows] for rows in problem.label_rows)
        return np.array([_k_means(group, self.n_centers, random) for group in groups])

    def _best_map(self, within: Floats, between: Floats, count: int, instances: Floats) -> Floats:
        d = len(within)
        # U is singular on real data, and zero when every instance sits on its center.
        ridge = _RIDGE * np.trace(within) / d or 1.0
        weights = eigh(between, within + ridge * np.eye(d))[1][:, ::-1][:, :count]
        if self.orthonormal:
            return np.linalg.qr(weights)[0]
        spread = np.linalg.norm(instances @ weights)
        return weights * (np.linalg.norm(instances) / spread if spread > 0 else 1.0)


def _k_means(points: Floats, k: int, random: np.random.RandomState) -> Floats:
    """scikit-learn's KMeans sums in threads, so its last digits vary with their number."""
    if k == 1:
        return points.mean(axis=0, keepdims=True)
    centers = kmeans_plusplus(points, min(k, len(points)), random_state=random)[0]
    for _ in range(_K_MEANS_ROUNDS):
        nearest = cdist(points, centers).argmin(axis=1)
        for cluster in np.unique(nearest):
            centers[cluster] = points[nearest == cluster].mean(axis=0)
    return np.resize(centers, (k, points.shape[1]))
