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
    """Find what `nearest_others` finds, by screening wherever that is faster."""
    kind, n_candidates = as_distance(distance), k + _SPARE_CANDIDATES
    is_worth_it = (
        len(bags) > max(SCREENED_FROM_BAGS, n_candidates) and bags[0].shape[1] <= _MOST_FEATURES
    )
    if not (k and is_worth_it and isinstance(kind, MatchedInstances)) or (
        kind.by_angle or kind.name == "mean"
    ):
        return nearest_others(bags, k, kind)
    instances, sizes = np.concatenate(bags), bag_sizes(bags)
    candidates, floors = _candidates(instances, sizes, n_candidates, kind)
    distances = rounded(_exact_distances(instances, sizes, candidates, kind))
    order = np.lexsort((candidates, distances))[:, :k]
    nearest = Nearest(
        np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1)
    )
    unsure = np.flatnonzero(nearest.distances[:, -1] >= floors)
    if 2 * len(unsure) > len(bags):
        return nearest_others(bags, k, kind)
    if len(unsure):
        exact = nearest_among(take(bags, unsure), bags, k, kind, unsure)
        nearest.indices[unsure], nearest.distances[unsure] = exact.indices, exact.distances
    return nearest


def _candidates(
    instances: Floats, sizes: Indices, count: int, kind: MatchedInstances
) -> tuple[Indices, Floats]:
    """Find each bag's candidates, and a distance that every other bag is sure to exceed."""
    centered = instances - np.median(instances, axis=0)
    unit = np.linalg.norm(centered, axis=1).max() or 1.0
    centered /= unit
    with single_blas_thread():
        bounds = nearest_others(unstack(centered, sizes), count, kind, kind.lower_bounds, CORES)
    roundings = (2 * sizes.max() + 8) * float(np.finfo(np.float32).eps)
    floors = unit * (bounds.distances[:, -1] - _BELOW_SINGLE_PRECISION) / (1 + roundings)
    return bounds.indices, floors


def _exact_distances(
    instances: Floats, sizes: Indices, candidates: Indices, kind: MatchedInstances
) -> Floats:
    """Measure from each bag to its row of `candidates`, by subtraction."""
    starts, distances = bag_starts(sizes), np.empty(candidates.shape)

    def fill(first: int) -> None:
        for index in range(len(sizes))[first : first + _BAGS_AT_ONCE]:
            bag, others = instances[starts[index] : starts[index] + sizes[index]], candidates[index]
            other_sizes = sizes[others]
            rows = np.arange(other_sizes.sum()) + (starts[others] - bag_starts(other_sizes)).repeat(
                other_sizes
            )
            distances[index] = _from_one_bag(bag, instances.take(rows, axis=0), other_sizes, kind)

    tasks = [partial(fill, first) for first in range(0, len(sizes), _BAGS_AT_ONCE)]
    in_threads(tasks, "Measuring the nearest exactly")
    return distances


def _from_one_bag(bag: Floats, others: Floats, sizes: Indices, kind: MatchedInstances) -> Floats:
    """Measure from one bag to several, whose instances are stacked in `others`."""
    starts, parts, backward = bag_starts(sizes), [], np.full(len(others), np.inf)
    # A huge bag is taken a few instances at a time, so that memory stays bounded.
    step = max(1, 1_000_000 // len(others))
    for start in range(0, len(bag), step):
        squared = scipy.spatial.distance.cdist(bag[start : start + step], others, "sqeuclidean")
        parts.append(kind.partner.reduceat(squared, starts, axis=1))
        np.minimum(backward, squared.min(axis=0), out=backward)
    forward, backward = np.sqrt(np.concatenate(parts)), np.sqrt(backward)
    return kind.join(
        kind.pool.reduce(forward), kind.pool.reduceat(backward, starts), len(bag), sizes
    )
