"""Exact nearest bags, found block by block so that no bags x bags matrix is needed.

A distance and a bag's index share one 64-bit sort key: the index replaces the distance's last 22
bits. So distances that agree to about nine digits are equal, whatever rounding the block they
came from caused, and equal distances go to the lower index.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, CheckedBags, Floats, Indices, bag_starts
from miml_core.neighbors.distances import Distance, as_distance, bag_distances

BLOCK_BAGS = 2000
# A first look sorts whole rows, and they should stay in the cache. Later ones sort few values.
_FIRST_ROWS_AT_ONCE, _ROWS_AT_ONCE = 32, 256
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
        k = self._keys.shape[1]
        is_first = (self._keys[first_row, -1:] == _NOBODY).any()
        step = _FIRST_ROWS_AT_ONCE if is_first else _ROWS_AT_ONCE
        for start in range(0, len(distances) if k else 0, step):
            block = distances[start : start + step]
            rows = slice(first_row + start, first_row + start + len(block))
            columns = self._candidate_columns(block, rows)
            if columns.ndim == 2:
                block = np.take_along_axis(block, columns, 1)
            keys = rounded(block).view(np.int64)
            keys |= columns + first_column
            keys[(columns == self._excluded[rows, None] - first_column) | (columns < 0)] = _NOBODY
            merged = np.hstack([self._keys[rows], keys])
            merged.partition(k - 1, axis=1)
            self._keys[rows] = merged[:, :k]

    def _candidate_columns(self, distances: Floats, rows: slice) -> Indices:
        """List all columns or, once the lists are full, those that could enter each row's list.

        Rows are filled up with -1.
        """
        worst = self._keys[rows, -1]
        if (worst == _NOBODY).any():
            return np.arange(distances.shape[1])
        reach = worst.view(np.float64) * (1 + 1e-6)
        row, column = np.divmod(np.flatnonzero(distances <= reach[:, None]), distances.shape[1])
        counts = np.bincount(row, minlength=len(distances))
        columns = np.full((len(distances), max(1, counts.max())), -1)
        columns[row, np.arange(len(row)) - bag_starts(counts)[row]] = column
        return columns

    def result(self) -> Nearest:
        keys = np.sort(self._keys, axis=1)
        return Nearest((keys & _INDEX_MASK).astype(np.intp), (keys & ~_INDEX_MASK).view(np.float64))


def blocks(bags: Bags) -> list[tuple[int, CheckedBags]]:
    """Cut the bags into blocks, each with the index of its first bag."""
    starts = range(0, len(bags), BLOCK_BAGS)
    return [(start, CheckedBags(bags[start : start + BLOCK_BAGS])) for start in starts]


def nearest_others(bags: Bags, k: int, kind: Distance) -> Nearest:
    """Find each bag's k nearest among the others."""
    shortlist = Shortlist(len(bags), k, np.arange(len(bags)))
    is_symmetric = as_distance(kind).symmetric

    def offer(row: int, first: Bags, column: int, second: Bags) -> None:
        distances = bag_distances(first, second, kind)
        shortlist.offer(distances, row, column)
        if is_symmetric and row != column:
            shortlist.offer(distances.T, column, row)

    tasks, sizes = [], []
    for (row, first), (column, second) in product(blocks(bags), repeat=2):
        if row <= column or not is_symmetric:
            tasks.append(partial(offer, row, first, column, second))
            sizes.append(len(first) * len(second) / (2 if is_symmetric and row == column else 1))
    in_threads(tasks, "Measuring distances", sizes, width=1)
    return shortlist.result()


def nearest_among(
    queries: Bags, candidates: Bags, k: int, kind: Distance, excluded: Indices | None = None
) -> Nearest:
    """Find each query's k nearest candidates, leaving out the one that `excluded` gives for it."""
    shortlist = Shortlist(len(queries), k, excluded)
    pairs = list(product(blocks(queries), blocks(candidates)))
    for (row, first), (column, second) in steps(pairs, "Measuring distances"):
        shortlist.offer(bag_distances(first, second, kind), row, column)
    return shortlist.result()
