"""Making large bags small: a few typical instances each, and perhaps fewer dimensions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, CheckedBags, Floats, Indices, bag_sizes, unstack

_ROUNDS = 5
_ROUNDING = 1e-12  # of the largest squared norm


def representatives(bag: Floats, most: int) -> Indices:
    """At most so many of a bag's own instances, in their order: one for each cluster of them.

    The clusters start as far apart as can be, so that a rare kind of instance gets one of its own.
    """
    if not 0 < most < len(bag):
        return np.arange(len(bag))
    points = bag - bag.mean(axis=0)
    points /= np.abs(points).max() or 1.0
    norms = np.einsum("ij,ij->i", points, points)

    def first_least(values: Floats) -> Indices:
        """Ties are common, as in a cluster of two, and rounding differs between processors."""
        least = values.min(axis=-1, keepdims=True)
        return np.asarray((values <= least + _ROUNDING * norms.max()).argmax(axis=-1))

    chosen, gaps = [int(first_least(norms))], np.full(len(bag), np.inf)
    while len(chosen) < most:
        last = chosen[-1]
        gaps = np.minimum(gaps, norms + norms[last] - 2 * (points @ points[last]))
        chosen.append(int(first_least(-gaps)))
    centers = points[chosen]
    for _ in range(_ROUNDS + 1):
        squares = norms[:, None] + (centers**2).sum(axis=1) - 2 * (points @ centers.T)
        members = first_least(squares)[:, None] == np.arange(len(centers))
        squares, members = (one[:, members.any(axis=0)] for one in (squares, members))
        centers = members.T.astype(float) @ points / members.sum(axis=0)[:, None]
    return np.sort(first_least(np.where(members, squares, np.inf).T))


@dataclass(frozen=True)
class Projection:
    """Onto the directions in which instances vary most. Without `directions` it changes nothing."""

    mean: Floats | float = 0.0
    directions: Floats | None = None

    @classmethod
    def fit(cls, bags: Bags, dimensions: int) -> "Projection":
        if not 0 < dimensions < bags[0].shape[1]:
            return cls()
        from sklearn.decomposition import PCA

        instances = np.concatenate(bags)
        if not np.ptp(instances, axis=0).any():
            return cls()
        found = PCA(min(dimensions, len(instances)), random_state=0).fit(instances)
        return cls(found.mean_, found.components_.T)

    def transform(self, bags: Bags) -> Bags:
        if self.directions is None:
            return bags
        projected = (np.concatenate(bags) - self.mean) @ self.directions
        return CheckedBags(unstack(projected, bag_sizes(bags)))

    def of_features(self, weights: Floats) -> Floats:
        """A map of the projected instances, as the same map of the features."""
        return weights if self.directions is None else self.directions @ weights


def summarized(
    bags: Bags, most: int, scale: Callable[[Bags], Bags] = tuple
) -> tuple[Bags, list[Indices]]:
    """The representatives after `scale`, and their places in their bags.

    Bags are scaled one by one, so that no copy of a large set is needed.
    """
    kept, places = [], []
    for bag in steps(bags, "Summarizing the bags"):
        [scaled] = scale([bag])
        places.append(representatives(scaled, most))
        kept.append(scaled[places[-1]])
    return CheckedBags(kept), places
