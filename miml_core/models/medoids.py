"""k-medoids on a distance matrix."""

import numpy as np

from miml_core.datasets.bags import Floats, Indices

_MOST_ROUNDS = 100


def k_medoids(distances: Floats, k: int, random: np.random.RandomState) -> Indices:
    """From k random bags, alternate joining the nearest medoid and re-centering each cluster."""
    medoids = np.sort(random.permutation(len(distances))[:k])
    for _ in range(_MOST_ROUNDS):
        cluster = distances[:, medoids].argmin(axis=1)
        # A medoid stays in its own cluster even when a duplicate of it is a medoid too.
        cluster[medoids] = np.arange(k)
        clusters = np.split(np.argsort(cluster, kind="stable"), np.bincount(cluster).cumsum()[:-1])
        moved = np.sort([m[distances[np.ix_(m, m)].sum(axis=0).argmin()] for m in clusters])
        if np.array_equal(moved, medoids):
            break
        medoids = moved
    return medoids
