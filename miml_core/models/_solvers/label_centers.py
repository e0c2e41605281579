"""The metric learner's objective, and the steps that move the labels' centers.

Centers are a (labels, centers a label, features) array. Section numbers are the metric paper's.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist

from miml_core.datasets.bags import Bags, Bools, Floats, Indices, bag_sizes, bag_starts
from miml_core.models._solvers.pooling import first_maxima

_BISECTIONS = 50
_BACKTRACKS = 8


@dataclass(frozen=True)
class Assignment:
    """The paper's Q and P, and the objective (Eq. 5) that they attain.

    For each positive (bag, label) pair, ordered by label: the instance held responsible and its
    center. `laplacian` links the closest centers of every two labels. Centers are numbered
    through all labels.
    """

    instances: Indices
    centers: Indices
    laplacian: Floats
    within: float
    between: float

    @property
    def objective(self) -> float:
        return self.within / self.between if self.between > 0 else np.inf


class CenterProblem:
    """Training bags in the form that the steps need. Every label must have a bag.

    The steps measure under the map `weights`, which starts as the identity.
    """

    def __init__(self, bags: Bags, labels: Bools) -> None:
        instances, sizes = np.concatenate(bags, dtype=float), bag_sizes(bags)
        self.mean = instances.mean(axis=0)
        instances -= self.mean
        self.instances = self._projected = instances
        self.weights = np.eye(len(self.mean))
        self.pair_labels, self.pair_bags = np.nonzero(labels.T)
        # One entry for each instance of each positive pair.
        self._pair_sizes = sizes[self.pair_bags]
        shift = bag_starts(sizes)[self.pair_bags] - bag_starts(self._pair_sizes)
        self._rows = np.arange(self._pair_sizes.sum()) + shift.repeat(self._pair_sizes)
        self.label_rows = np.split(self._rows, (sizes @ labels).cumsum()[:-1])

    def use_map(self, weights: Floats, keep_spread: bool) -> None:
        """Take another map, perhaps times the factor that keeps the instances' total variance."""
        self._projected = self.instances @ weights
        spread = np.linalg.norm(self._projected)
        factor = np.linalg.norm(self.instances) / spread if keep_spread and spread else 1.0
        self._projected *= factor
        self.weights = weights * factor

    def assign(self, centers: Floats) -> Assignment:
        """Hold one instance and one center responsible for each positive pair."""
        projected_centers = centers @ self.weights
        gaps = np.concatenate(
            [
                cdist(self._projected.take(rows, axis=0), label_centers, "sqeuclidean")
                for rows, label_centers in zip(self.label_rows, projected_centers, strict=True)
            ]
        )
        nearest = gaps.min(axis=1)
        chosen = first_maxima(-nearest, self._pair_sizes)
        center = self.pair_labels * centers.shape[1] + gaps[chosen].argmin(axis=1)
        laplacian, between = _closest_centers(projected_centers)
        within = float(nearest[chosen].sum())
        return Assignment(self._rows[chosen], center, laplacian, within, between)

    def scatters(self, centers: Floats, assignment: Assignment) -> tuple[Floats, Floats]:
        """Compute U and V of Theorem 1: the scatter around the centers, and that between them."""
        flat = centers.reshape(-1, centers.shape[2])
        gaps = self.instances[assignment.instances] - flat[assignment.centers]
        return gaps.T @ gaps, flat.T @ assignment.laplacian @ flat

    def move_centers(
        self, centers: Floats, assignment: Assignment, unmoved: Assignment
    ) -> tuple[Floats, Assignment]:
        """Find centers that do no worse than `unmoved` under this map, and their assignment."""
        flat = centers.reshape(-1, centers.shape[2])
        members = coo_array(
            (np.ones(len(assignment.centers)), (assignment.centers, assignment.instances)),
            shape=(len(flat), len(self.instances)),
        ).tocsr()
        counts, sums = members.sum(axis=1), members @ self.instances
        if centers.shape[1] == 1:
            target = _coordinate_descent(flat, counts, sums, self.weights)
        else:
            # Nothing holds a center that won no instance, so it gets an anchor where it is now.
            idle = counts == 0
            counts = counts + idle
            means = (sums + flat * idle[:, None]) / counts[:, None]
            gaps = (self.instances[assignment.instances] - means[assignment.centers]) @ self.weights
            scatter = float((gaps**2).sum())
            target = _bisect_ratio(means, counts, scatter, assignment.laplacian, self.weights)

        # Moving can change which centers are closest, which the steps above hold fixed.
        step = target.reshape(centers.shape) - centers
        for halvings in range(_BACKTRACKS):
            moved = centers + step / 2**halvings
            reassigned = self.assign(moved)
            if reassigned.objective <= unmoved.objective:
                return moved, reassigned
        return centers, unmoved


def _closest_centers(centers: Floats) -> tuple[Floats, float]:
    """Link every two labels' closest centers, and return the Laplacian and the sum of squares."""
    n_labels, k, _ = centers.shape
    flat = centers.reshape(n_labels * k, -1)
    gaps = cdist(flat, flat, "sqeuclidean")
    closest = (
        gaps.reshape(n_labels, k, n_labels, k)
        .swapaxes(1, 2)
        .reshape(n_labels, n_labels, k * k)
        .argmin(axis=2)
    )
    first, second = np.triu_indices(n_labels, 1)
    of_first, of_second = np.divmod(closest[first, second], k)
    links = np.zeros_like(gaps)
    links[first * k + of_first, second * k + of_second] = 2  # Eq. 5 counts each two labels twice
    between = float((links * gaps).sum())
    links += links.T
    return np.diag(links.sum(axis=1)) - links, between


def _coordinate_descent(centers: Floats, counts: Floats, sums: Floats, weights: Floats) -> Floats:
    """Move each center nearer to its instances without losing any spread, by Theorem 2.

    With the others fixed, the spread is kept exactly outside the sphere around their mean `u` on
    which the center lies now, so s + |u|² is that sphere's squared radius. The paper prints the
    two cases of lambda the wrong way round.
    """
    centers = centers.copy()
    total = centers.sum(axis=0)
    for label, (a, v) in enumerate(zip(counts, sums, strict=True)):
        u = (total - centers[label]) / (len(centers) - 1)
        radius = np.linalg.norm((centers[label] - u) @ weights)
        pull = np.linalg.norm((v - a * u) @ weights)
        if pull > 0:
            # The paper's a - lambda, without a subtraction that could round it to 0.
            moved = u + (v - a * u) / (min(pull / radius, a) if radius > 0 else a)
            total += moved - centers[label]
            centers[label] = moved
    return centers


def _bisect_ratio(
    means: Floats, counts: Floats, scatter: float, laplacian: Floats, weights: Floats
) -> Floats:
    """Find the centers of least ratio by bisection, as in Proposition 3.

    That ratio is the lambda at which min(within - lambda * between) is 0. Both sums are quadratic
    in the centers, so in the Laplacian's eigenbasis the inner minimum has a closed form.
    """
    roots = np.sqrt(counts)[:, None]
    spectrum, basis = np.linalg.eigh(laplacian / roots / roots.T)
    rotated = basis.T @ (roots * means)
    energy = ((rotated @ weights) ** 2).sum(axis=1)
    low, high = 0.0, (1 - 1e-6) / spectrum[-1]
    for _ in range(_BISECTIONS):
        ratio = (low + high) / 2
        if scatter > (energy * ratio * spectrum / (1 - ratio * spectrum)).sum():
            low = ratio
        else:
            high = ratio
    return basis @ (rotated / (1 - low * spectrum)[:, None]) / roots
