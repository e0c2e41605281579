"""Finding the bags that are copies or near copies of each other. No label is looked at."""

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices, bag_sizes, bag_starts, in_stacks
from miml_core.datasets.scaling import Scaler

_DIRECTIONS = 8
_BAGS_SAMPLED = 200
_MOST_NEAR_COPIES = 30
_FEWEST_DISTINCT_BAGS = 12
_JUMP = 5
_WIDEST_SHARE = 1 / 3
_DIGITS = 9
_MOST_BAGS_SEARCHED_EXACTLY = 3000


def find_copies(bags: Bags) -> Indices:
    """Give each bag the index of the first bag that it is a copy of, or else its own index.

    Bags are compared by a short sketch, which is far quicker than measuring bag distances. More
    than 30 different bags that lie close together are a dense region, and no copies.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    sketches, sketch_of_bag = np.unique(_sketches(bags), axis=0, return_inverse=True)
    n = len(sketches)
    # An exact search grows with the square of the bags. This one still finds the closest copies.
    slack = max(0, np.sqrt(n / _MOST_BAGS_SEARCHED_EXACTLY) - 1)
    _, nearest = KDTree(sketches).query(
        sketches, _MOST_NEAR_COPIES, slack, distance_upper_bound=_radius(sketches)
    )
    rows, places = np.nonzero(nearest < n)
    links = coo_array((np.ones(len(rows)), (rows, nearest[rows, places])), shape=(n, n))
    clusters = connected_components(links)[1]
    is_dense = np.bincount(clusters)[clusters] > _MOST_NEAR_COPIES
    clusters = np.where(is_dense, n + np.arange(n), clusters)
    _, firsts, cluster_of_bag = np.unique(
        clusters[sketch_of_bag.ravel()], return_index=True, return_inverse=True
    )
    return firsts[cluster_of_bag]


def _sketches(bags: Bags) -> Floats:
    """Describe each bag by its mean along some random directions, and its maximum along others."""
    scaler = Scaler.fit(bags[:: 1 + len(bags) // _BAGS_SAMPLED], "standard")
    directions = np.random.default_rng(0).normal(size=(2 * _DIRECTIONS, bags[0].shape[1]))
    parts = []
    for run, instances in in_stacks(bags):
        sizes = bag_sizes(bags[run])
        first, second = np.hsplit((instances - scaler.offset) @ (directions / scaler.spread).T, 2)
        means = np.add.reduceat(first, bag_starts(sizes)) / sizes[:, None]
        parts.append(np.hstack([means, np.maximum.reduceat(second, bag_starts(sizes))]))
    return np.vstack(parts).round(_DIGITS)


def _radius(sketches: Floats) -> float:
    """Find the distance within which chance would put a neighbor of only one bag in 10,000.

    If ten times as many neighbors lie within `far` as within `near`, then each step inward by that
    ratio leaves a tenth of them.
    """
    from scipy.spatial.distance import cdist

    n, rounding = len(sketches), 10.0 ** (1 - _DIGITS)
    if n < _FEWEST_DISTINCT_BAGS:
        return rounding
    most = min(_MOST_NEAR_COPIES, n // _FEWEST_DISTINCT_BAGS)
    gaps = np.sort(cdist(sketches[:: 1 + n // _BAGS_SAMPLED], sketches))[:, : 10 * most + 1]
    usual = np.quantile(gaps, 0.5, axis=0, method="higher")
    # If most bags have near copies, the distances jump where those end. Rank 0 is the bag itself.
    first_other = np.flatnonzero(usual[1 : most + 1] > _JUMP * usual[:most])[-1] + 1
    near, far = usual[first_other], usual[10 * first_other]
    return max(rounding, float(near * min(_WIDEST_SHARE, (near / far) ** 4)))
