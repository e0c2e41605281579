"""Exact nearest bags, found block by block so that no bags x bags matrix is needed.

A distance and a bag's index share one 64-bit sort key: the index replaces the distance's last 22
bits. So distances that agree to about nine digits are equal, whatever rounding the block they
came from caused, and equal distances go to the lower index.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from math import ceil

import numpy as np
from numpy.typing import NDArray

from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, CheckedBags, Floats, Indices
from miml_core.neighbors.distances import Distance, as_distance, bag_distances

BLOCK_BAGS = 2000
_ROWS_AT_ONCE = 32  # so many stay in the cache while they are sorted
_INDEX_MASK = 2**22 - 1
_NOBODY = np.iinfo(np.int64).max

Keys = NDArray[np.int64]


@dataclass(frozen=True)
class Nearest:
    """The indices of each query's k nearest bags, nearest first, and their distances."""

    indices: Indices
    distances: Floats


def rounded(distances: Floats) -> Floats:
    """Round distances to the precision at which the neighbor search compares them."""
    bits = np.ascontiguousarray(distances, np.float64).view(np.int64) + (_INDEX_MASK + 1) // 2
    bits &= ~_INDEX_MASK
    return bits.view(np.float64)


class Shortlist:
    """The k nearest candidates that each query has been offered so far.

    `excluded` has each query's own index among the candidates, or -1 if it is none of them.
    """

    def __init__(self, n_queries: int, k: int, excluded: Indices | None = None) -> None:
        self._keys: Keys = np.full((n_queries, k), _NOBODY)
        self._excluded = np.full(n_queries, -1) if excluded is None else excluded

    def offer(self, distances: Floats, first_row: int = 0, first_column: int = 0) -> None:
        """Take in a block of the (queries, candidates) distances."""
        k, columns = self._keys.shape[1], np.arange(distances.shape[1]) + first_column
        for start in range(0, len(distances) if k else 0, _ROWS_AT_ONCE):
            keys = rounded(distances[start : start + _ROWS_AT_ONCE]).view(np.int64)
            rows = slice(first_row + start, first_row + start + len(keys))
            keys |= columns
            keys[columns == self._excluded[rows, None]] = _NOBODY
            merged = np.hstack([self._keys[rows], keys])
            merged.partition(k - 1, axis=1)
            self._keys[rows] = merged[:, :k]

    def result(self) -> Nearest:
        keys = np.sort(self._keys, axis=1)
        return Nearest((keys & _INDEX_MASK).astype(np.intp), (keys & ~_INDEX_MASK).view(np.float64))


def blocks(bags: Bags) -> list[tuple[int, CheckedBags]]:
    """Cut the bags into blocks of equal size, each with the index of its first bag."""
    size = ceil(len(bags) / ceil(len(bags) / BLOCK_BAGS))
    return [(start, CheckedBags(bags[start : start + size])) for start in range(0, len(bags), size)]


def nearest_others(bags: Bags, k: int, kind: Distance) -> Nearest:
    """Find each bag's k nearest among the others."""
    return nearest_among(bags, bags, k, kind, np.arange(len(bags)))


def nearest_among(
    queries: Bags, candidates: Bags, k: int, kind: Distance, excluded: Indices | None = None
) -> Nearest:
    """Find each query's k nearest candidates, leaving out the one that `excluded` gives for it."""
    shortlist = Shortlist(len(queries), k, excluded)
    is_mirrored = queries is candidates and as_distance(kind).symmetric
    if is_mirrored:
        pairs = list(combinations_with_replacement(blocks(queries), 2))
    else:
        pairs = list(product(blocks(queries), blocks(candidates)))
    for (row, first), (column, second) in steps(pairs, "Measuring distances"):
        distances = bag_distances(first, second, kind)
        shortlist.offer(distances, row, column)
        if is_mirrored and row != column:
            shortlist.offer(distances.T, column, row)
    return shortlist.result()
