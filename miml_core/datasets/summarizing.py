"""Making large bags small: a few typical instances each, and perhaps fewer dimensions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, CheckedBags, Floats, Indices, bag_sizes, map_instances

if TYPE_CHECKING:
    from sklearn.decomposition import PCA

_ROUNDS = 5
_LARGE_BAG, _TRIAL_INSTANCES = 32, 16
_ROUNDING = 1e-12  # of the largest squared norm


def representatives(bag: Floats, most: int) -> Indices:
    """Choose at most so many of a bag's instances, one for each k-means cluster, in their order.

    The clusters start as far apart as can be, so that a rare kind of instance gets one of its own.
    """
    if not 0 < most < len(bag):
        return np.arange(len(bag))
    points = bag - bag.mean(axis=0, dtype=float)
    points /= np.abs(points).max() or 1.0
    norms = np.einsum("ij,ij->i", points, points)

    def first_least(values: Floats) -> Indices:
        """Find the first of the least values, so that rounding never decides a tie."""
        least = values.min(axis=-1, keepdims=True)
        return (values <= least + _ROUNDING * norms.max()).argmax(axis=-1)

    chosen, gaps = [first_least(norms)], np.full(len(bag), np.inf)
    while len(chosen) < most:
        last = chosen[-1]
        gaps = np.minimum(gaps, norms + norms[last] - 2 * (points @ points[last]))
        chosen.append(first_least(-gaps))
    centers = points[chosen]
    for _ in range(_ROUNDS + 1):
        squares = norms[:, None] + (centers**2).sum(axis=1) - 2 * (points @ centers.T)
        members = first_least(squares)[:, None] == np.arange(len(centers))
        is_used = members.any(axis=0)
        squares, members = squares[:, is_used], members[:, is_used]
        centers = members.T.astype(float) @ points / members.sum(axis=0)[:, None]
    return np.sort(first_least(np.where(members, squares, np.inf).T))


@dataclass(frozen=True)
class Projection:
    """Projects bags onto principal components. Without a fitted `pca`, it changes nothing."""

    pca: "PCA" = None

    @classmethod
    def fit(cls, bags: Bags, dimensions: int) -> "Projection":
        """Fit so many components, unless that is 0 or all, or the instances are all equal."""
        if not 0 < dimensions < bags[0].shape[1]:
            return cls()
        from sklearn.decomposition import PCA

        instances = np.concatenate(bags, dtype=float)
        if not np.ptp(instances, axis=0).any():
            return cls()
        return cls(PCA(min(dimensions, len(instances)), random_state=0).fit(instances))

    def transform(self, bags: Bags) -> Bags:
        """Return the projected bags."""
        if self.pca is None:
            return bags
        return map_instances(self.pca.transform, bags)


def trial_summary(bags: Bags) -> int:
    """Say how many instances a bag keeps while settings are only tried out; 0 means all.

    The work grows with the square of the bags' sizes, and a trial repeats it many times.
    """
    return _TRIAL_INSTANCES if bag_sizes(bags).mean() > _LARGE_BAG else 0


def summarized(
    bags: Bags, most: int, scale: Callable[[Bags], Bags] = tuple
) -> tuple[Bags, list[Indices]]:
    """Return each bag's representatives after `scale`, and their indices in their bags.

    Bags are scaled one by one, so that no copy of a large set is needed.
    """
    kept, places = [], []
    for bag in steps(bags, "Summarizing the bags"):
        [scaled] = scale([bag])
        places.append(representatives(scaled, most))
        # One instance cannot stand for a bag, and would make the bag look far better than a
        # pooled vector. So a summary of one is the mean, and its place the most typical instance.
        kept.append(scaled.mean(axis=0, keepdims=True) if most == 1 else scaled[places[-1]])
    return CheckedBags(kept), places
