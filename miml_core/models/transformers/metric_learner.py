"""Learning a distance from multi-instance multi-label data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.utils import check_random_state

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import (
    Bags,
    Bools,
    Floats,
    Indices,
    bag_sizes,
    bag_starts,
    take,
)
from miml_core.datasets.copies import find_copies
from miml_core.datasets.splitting import indivisible_units
from miml_core.datasets.summarizing import summarized, trial_summary
from miml_core.models._solvers.label_centers import CenterProblem
from miml_core.models.classifiers.citation_knn import CitationKNN
from miml_core.models.parameters import CHOSEN_DISTANCE, Positive, Switch, Whole, estimator_fields
from miml_core.models.seeding import Seed
from miml_core.models.transformers.base import LinearLearner, Stage
from miml_core.neighbors.distances import Distance

# The first serves where there are too few bags to pick one.
_AUTO_RIDGES = (1.0, 30.0, 0.001)
_K_MEANS_ROUNDS = 10
_TRIAL_ITERATIONS = 2
_MOST_AUTO_BAGS = 1200
_FEWEST_AUTO_BAGS = 20
_COMPONENTS = Whole(
    "Components",
    "How many directions the learned distance keeps: a number, all, labels (one fewer than the "
    "labels), or auto (the better of those two).",
    1,
    100_000,
    ("auto", "all", "labels"),
    grid=("labels", "all"),
)
_CENTERS = Whole("Centers per label", "More suit a label that has several looks.", 1, 8)
_ITERATIONS = Whole("Iterations", "How often the map and the centers are updated.", 1, 50)
_ORTHONORMAL = Switch("Orthonormalize", "Only choose directions, without stretching them.")
_RIDGE = Positive(
    "Ridge",
    'Higher stretches less, which suits few bags with many features; "auto" picks it on the '
    "training bags. The papers' tables use 0.001.",
    1e-6,
    1e6,
    ("auto",),
    grid=(0.001, 0.1, 1.0, 30.0),
)


@dataclass(frozen=True)
class Iteration(Stage):
    """The metric learner's state after an iteration, where number 0 is the Euclidean start.

    `weights` is (features, components). `centers` is (labels seen, centers per label, features),
    in the bags' own coordinates. `responsible` holds, for each of the learner's `pairs_`, the
    index within the bag of the instance nearest to the label's centers.
    """

    centers: Floats
    responsible: Indices
    objective_before_centers: float


@estimator_fields
class MIMLMetricLearner(LinearLearner):
    """A linear map that draws bags to their labels' centers and pushes the centers apart.

    This is the metric learner of Jin, Wang and Zhou [1]_, section 4. Each iteration assigns
    instances to centers, updates the map, and then moves the centers. The center step never raises
    the objective. The map step can, because its eigenvectors do not minimize the ratio of traces
    exactly.

    Parameters
    ----------
    n_components : int, "all", "labels" or "auto", default="auto"
        How many directions the map keeps. "all" is the number of features, and "labels" is
        min(labels - 1, features). "auto" picks between those two by citation-kNN on a split of
        the training bags.
    n_centers : int, default=1
        The number of centers for each label.
    max_iter : int, default=10
        The number of iterations.
    orthonormal : bool, default=False
        Whether to orthonormalize the map, as the paper's constraint asks. Otherwise the
        eigenvectors stay as they come, times one factor that keeps the instances' total
        variance, so that distances stay comparable with Euclidean ones.
    distance : str or callable, default="average"
        The bag distance that "auto" judges by, as for `bag_distances`.
    random_state : int, RandomState instance or None, default=0
        Seeds the first centers when there are several, and the split of "auto".
    ridge : float or "auto", default="auto"
        How much of its mean is added to the diagonal of the scatter around the centers. A small
        one overfits wide features, such as embeddings. "auto" picks among 0.001, 1 and 30, on
        the same split as the components. Large bags are summarized for that trial.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map.
    n_components_ : int
        The number of directions that the map keeps.
    mean_ : ndarray of shape (n_features,)
        The mean training instance, which `transform` subtracts first.
    ridge_ : float
        The ridge that was used.
    history_ : list of Iteration
        The `weights`, the `centers`, the `objective` and the instances held `responsible`, at the
        start and after each iteration.
    pairs_ : ndarray of shape (n_pairs, 2)
        The bag and the label of every positive training pair.
    labels_seen_ : ndarray of shape (n_labels_seen,)
        The labels that have a training bag, and so have centers.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    .. [1] R. Jin, S. Wang and Z.-H. Zhou, "Learning a distance metric from multi-instance
       multi-label data", CVPR, 2009.

    Examples
    --------
    >>> from miml_core import MIMLMetricLearner
    >>> bags = [[[0.0, 5.0]], [[0.1, -5.0]], [[1.0, 4.0]], [[1.1, -4.0]]]
    >>> learner = MIMLMetricLearner(n_components=1).fit(bags, [[1, 0], [1, 0], [0, 1], [0, 1]])
    >>> int(abs(learner.components_).argmax())  # the feature that tells the labels apart
    0
    """

    title = "Learned metric"

    n_components: Annotated[int | str, _COMPONENTS] = "auto"
    n_centers: Annotated[int, _CENTERS] = 1
    max_iter: Annotated[int, _ITERATIONS] = 10
    orthonormal: Annotated[bool, _ORTHONORMAL] = False
    distance: Annotated[Distance, CHOSEN_DISTANCE] = "average"
    random_state: Seed = 0
    ridge: Annotated[float | str, _RIDGE] = "auto"

    def _stages(self, bags: Bags, labels: Bools) -> Iterator[Iteration]:
        seen = np.flatnonzero(labels.any(axis=0))
        if len(seen) < 2:
            raise MIMLError(
                f"Learning a metric needs two labels among the training bags, not {len(seen)}."
            )
        n_features = bags[0].shape[1]
        size = 8 * (self.max_iter + 6) * n_features**2 + 48 * (len(seen) * self.n_centers) ** 2
        check_memory(size, f"A metric over {n_features:,} features and {len(seen):,} labels")
        ridges = _AUTO_RIDGES if self.ridge == "auto" else (float(self.ridge),)
        settings = list(product(self._component_counts(len(seen), n_features), ridges))
        n_components, self.ridge_ = self._best_on_a_split(bags, labels[:, seen], settings)

        problem = CenterProblem(bags, labels[:, seen])
        first_rows = bag_starts(bag_sizes(bags))[problem.pair_bags]
        centers = self._first_centers(problem)
        assignment = unmoved = problem.assign(centers)
        # Labels that always come together have one center, and leave the distance Euclidean.
        are_apart = (labels[:, seen] != labels[:, seen[:1]]).any()
        for number in steps(range(self.max_iter + 1), "Learning the metric"):
            if number and are_apart:
                weights = self._best_map(*problem.scatters(centers, assignment), n_components)
                problem.use_map(weights, keep_spread=not self.orthonormal)
                unmoved = problem.assign(centers)
                centers, assignment = problem.move_centers(centers, assignment, unmoved)
            yield Iteration(
                number,
                problem.weights,
                assignment.objective,
                centers + problem.mean,
                assignment.instances - first_rows,
                unmoved.objective,
            )

        self.labels_seen_ = seen
        self.pairs_ = np.column_stack([problem.pair_bags, seen[problem.pair_labels]])
        self.n_components_ = problem.weights.shape[1]
        self.mean_ = problem.mean

    def _component_counts(self, n_labels: int, n_features: int) -> list[int]:
        """Give the numbers of components to pick among."""
        named = {"labels": min(n_labels - 1, n_features), "all": n_features}
        if self.n_components == "auto":
            return sorted(set(named.values()))
        if isinstance(self.n_components, str):
            return [named[self.n_components]]
        if self.n_components > n_features:
            raise MIMLError(
                f"n_components = {self.n_components} is past the {n_features} features."
            )
        return [int(self.n_components)]

    def _best_on_a_split(
        self, bags: Bags, labels: Bools, settings: list[tuple[int, float]]
    ) -> tuple[int, float]:
        """Pick the number of components and the ridge under which citation-kNN does best."""
        if len(settings) == 1 or len(bags) < _FEWEST_AUTO_BAGS:
            return settings[0]
        units = indivisible_units(find_copies(bags))
        turns = check_random_state(self.random_state).permutation(units.max() + 1).argsort()[units]
        order = np.argsort(turns, kind="stable")[:_MOST_AUTO_BAGS]
        test, train = np.split(order, [turns[order].searchsorted(turns[order[len(order) // 3]])])
        if labels[train].any(axis=0).sum() < 2:
            return settings[0]
        train_bags, test_bags = (
            summarized(take(bags, part), trial_summary(bags))[0] for part in (train, test)
        )

        def quality(setting: tuple[int, float]) -> float:
            learner = clone(self).set_params(n_components=setting[0], ridge=setting[1])
            if self.ridge == "auto":  # short fits, since there are three times as many
                learner.set_params(max_iter=min(self.max_iter, _TRIAL_ITERATIONS))
            mapped = learner.fit_transform(train_bags, labels[train])
            voter = CitationKNN(distance=self.distance).fit(mapped, labels[train])
            return voter.score(learner.transform(test_bags), labels[test])

        return max(steps(settings, "Trying each setting"), key=quality)

    def _first_centers(self, problem: CenterProblem) -> Floats:
        random = check_random_state(self.random_state)
        groups = (problem.instances[rows] for rows in problem.label_rows)
        return np.array([_k_means(group, self.n_centers, random) for group in groups])

    def _best_map(self, within: Floats, between: Floats, count: int) -> Floats:
        """Solve for the map of Theorem 1, from the two scatter matrices."""
        n_features = len(within)
        # U is singular on real data, and zero when every instance sits on its center.
        ridge = self.ridge_ * np.trace(within) / n_features or 1.0
        weights = eigh(between, within + ridge * np.eye(n_features))[1][:, ::-1][:, :count]
        return np.linalg.qr(weights)[0] if self.orthonormal else weights


def _k_means(points: Floats, k: int, random: np.random.RandomState) -> Floats:
    """Cluster points by k-means, with the same last digits at any number of threads.

    scikit-learn's KMeans sums in threads, and so does not give those.
    """
    if k == 1:
        return points.mean(axis=0, keepdims=True)
    from sklearn.cluster import kmeans_plusplus  # a slow import, which one center does not need

    centers = kmeans_plusplus(points, min(k, len(points)), random_state=random)[0]
    for _ in range(_K_MEANS_ROUNDS):
        nearest = cdist(points, centers).argmin(axis=1)
        for cluster in np.unique(nearest):
            centers[cluster] = points[nearest == cluster].mean(axis=0)
    return np.resize(centers, (k, points.shape[1]))
