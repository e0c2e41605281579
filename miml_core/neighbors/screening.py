"""The exact nearest others of very many bags, in about half the time.

Lower bounds in single precision find a few more candidates than are needed, and only those are
measured exactly. A bag's list stands if every other bag's bound lies beyond it. The remaining bags
are searched in full.
"""

from functools import partial

import numpy as np
import scipy  # loads its parts on first use

from miml_core._runtime.parallel import CORES, in_threads
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bags, Floats, Indices, bag_sizes, bag_starts, take, unstack
from miml_core.neighbors.distances import Distance, as_distance
from miml_core.neighbors.distances.matched import MatchedInstances
from miml_core.neighbors.search import Nearest, nearest_among, nearest_others, rounded

SCREENED_FROM_BAGS = 5000
# Past this, measuring the candidates exactly costs more than single precision saves.
_MOST_FEATURES = 64
_SPARE_CANDIDATES, _BAGS_AT_ONCE = 4, 100
_BELOW_SINGLE_PRECISION = 1e-17


def quickest_nearest_others(bags: Bags, k: int, distance: Distance) -> Nearest:
    """The same as `nearest_others`."""
    kind, n_candidates = as_distance(distance), k + _SPARE_CANDIDATES
    is_worth_it = (
        len(bags) > max(SCREENED_FROM_BAGS, n_candidates) and bags[0].shape[1] <= _MOST_FEATURES
    )
    if not (k and is_worth_it and isinstance(kind, MatchedInstances)):
        return nearest_others(bags, k, kind)
    instances, sizes = np.concatenate(bags), bag_sizes(bags)
    candidates, floors = _candidates(instances, sizes, n_candidates, kind)
    distances = rounded(_exact_distances(instances, sizes, candidates, kind))
    order = np.lexsort((candidates, distances))[:, :k]
    found = Nearest(
        np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1)
    )
    unsure = np.flatnonzero(found.distances[:, -1] >= floors)
    if 2 * len(unsure) > len(bags):
        return nearest_others(bags, k, kind)
    if len(unsure):
        again = nearest_among(take(bags, unsure), bags, k, kind, unsure)
        found.indices[unsure], found.distances[unsure] = again.indices, again.distances
    return found


def _candidates(
    instances: Floats, sizes: Indices, count: int, kind: MatchedInstances
) -> tuple[Indices, Floats]:
    """Each bag's candidates, and a distance that every other bag is sure to exceed."""
    centered = instances - np.median(instances, axis=0)
    unit = np.linalg.norm(centered, axis=1).max() or 1.0
    centered /= unit
    with single_blas_thread():
        bounds = nearest_others(unstack(centered, sizes), count, kind, kind.lower_bounds, CORES)
    roundings = (2 * sizes.max() + 8) * float(np.finfo(np.float32).eps)
    floors = unit * (bounds.distances[:, -1] - _BELOW_SINGLE_PRECISION) / (1 + roundings)
    return bounds.indices, floors


def _exact_distances(
    instances: Floats, sizes: Indices, others: Indices, kind: MatchedInstances
) -> Floats:
    """From each bag to its row of `others`, by subtraction."""
    starts, found = bag_starts(sizes), np.empty(others.shape)

    def fill(bags: range) -> None:
        for bag in bags:
            own, counts = instances[starts[bag] : starts[bag] + sizes[bag]], sizes[others[bag]]
            firsts = bag_starts(counts)
            rows = np.arange(counts.sum()) + (starts[others[bag]] - firsts).repeat(counts)
            found[bag] = _from_gaps(own, instances.take(rows, axis=0), firsts, counts, kind)

    everything = range(len(sizes))
    works = [
        partial(fill, everything[start : start + _BAGS_AT_ONCE])
        for start in everything[::_BAGS_AT_ONCE]
    ]
    in_threads(works, "Measuring the nearest exactly")
    return found


def _from_gaps(
    own: Floats, others: Floats, firsts: Indices, counts: Indices, kind: MatchedInstances
) -> Floats:
    parts, backward = [], np.full(len(others), np.inf)
    # A huge bag is taken a few instances at a time, so that memory stays bounded.
    step = max(1, 1_000_000 // len(others))
    for start in range(0, len(own), step):
        squared = scipy.spatial.distance.cdist(own[start : start + step], others, "sqeuclidean")
        parts.append(kind.partner.reduceat(squared, firsts, axis=1))
        np.minimum(backward, squared.min(axis=0), out=backward)
    forward, backward = np.sqrt(np.concatenate(parts)), np.sqrt(backward)
    pooled = kind.pool.reduce(forward), kind.pool.reduceat(backward, firsts)
    return kind.join(*pooled, len(own), counts)
