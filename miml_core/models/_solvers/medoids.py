"""k-medoids on a distance matrix, and bags described by their distances to the medoids."""

import numpy as np
from sklearn.utils import check_random_state

from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import check
from miml_core.datasets.bags import Bags, Floats, Indices
from miml_core.models.parameters import Positive
from miml_core.models.seeding import Seed
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.sharing import distances_between, subset

_MOST_ROUNDS = 100
MEDOID_SHARE = Positive(
    "Medoids, share of bags",
    "How many typical bags every bag is measured against.",
    0.001,
    1.0,
    most=1,
)


def all_distances(bags: Bags, kind: Distance) -> Floats:
    """Measure between all training bags, unless picking medoids by that would not fit in memory."""
    check_memory(24 * len(bags) ** 2, f"Picking medoids among {len(bags):,} bags")
    return distances_between(bags, bags, kind)


def medoids_and_distances(
    bags: Bags, share: float, kind: Distance, random_state: Seed
) -> tuple[Bags, Floats]:
    """Pick that share of the bags as medoids, and return them with each bag's distances to them."""
    distances = all_distances(bags, kind)
    k = max(1, round(share * len(bags)))
    medoids = k_medoids(distances, k, check_random_state(random_state))
    return subset(bags, medoids), distances[:, medoids]


def k_medoids(distances: Floats, k: int, random: np.random.RandomState) -> Indices:
    """Pick k medoids: from random bags, alternate joining the nearest and re-centering."""
    medoids = np.sort(random.permutation(len(distances))[:k])
    for _ in range(_MOST_ROUNDS):
        check()
        cluster = distances[:, medoids].argmin(axis=1)
        # A medoid stays in its own cluster even when a duplicate of it is a medoid too.
        cluster[medoids] = np.arange(k)
        clusters = np.split(np.argsort(cluster, kind="stable"), np.bincount(cluster).cumsum()[:-1])
        moved = np.sort(
            [
                members[distances[np.ix_(members, members)].sum(axis=0).argmin()]
                for members in clusters
            ]
        )
        if np.array_equal(moved, medoids):
            break
        medoids = moved
    return medoids
