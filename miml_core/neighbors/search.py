"""Exact nearest bags, found block by block so that no bags x bags matrix is needed.

A distance and a bag's index share one 64-bit sort key: the index replaces the distance's last 22
bits. So distances that agree to about nine digits are equal, whatever rounding the block they
came from caused, and equal distances go to the lower index.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from miml_core._runtime.progress import Progress, silent
from miml_core.datasets.bags import Bags, CheckedBags, Floats, Indices
from miml_core.neighbors.distances import bag_distances, is_symmetric

BLOCK_BAGS = 2000
_INDEX_MASK = 2**22 - 1
_NOBODY = np.iinfo(np.int64).max

Keys = NDArray[np.int64]


@dataclass(frozen=True)
class Nearest:
    """(queries, k) indices of the nearest bags, nearest first, and their distances."""

    indices: Indices
    distances: Floats


def rounded(distances: Floats) -> Floats:
    """Distances as the neighbor search compares them."""
    bits = np.ascontiguousarray(distances).view(np.int64) + (_INDEX_MASK + 1) // 2
    bits &= ~_INDEX_MASK
    return bits.view(np.float64)


class Shortlist:
    """The k nearest so far for each query. `own` is each query's index among the candidates."""

    def __init__(self, n_queries: int, k: int, own: Indices | None = None) -> None:
        self._keys: Keys = np.full((n_queries, k), _NOBODY)
        self._own = own

    def offer(self, distances: Floats, first_row: int = 0, first_column: int = 0) -> None:
        k = self._keys.shape[1]
        for start in range(0, len(distances) if k else 0, 256):
            keys = rounded(distances[start : start + 256]).view(np.int64)
            rows = slice(first_row + start, first_row + start + len(keys))
            keys |= np.arange(first_column, first_column + keys.shape[1])
            if self._own is not None:
                own = self._own[rows] - first_column
                inside = np.flatnonzero((own >= 0) & (own < keys.shape[1]))
                keys[inside, own[inside]] = _NOBODY
            merged = np.hstack([self._keys[rows], keys])
            merged.partition(k - 1, axis=1)
            self._keys[rows] = merged[:, :k]

    def result(self) -> Nearest:
        keys = np.sort(self._keys, axis=1)
        return Nearest((keys & _INDEX_MASK).astype(np.intp), (keys & ~_INDEX_MASK).view(np.float64))


def blocks(bags: Bags) -> list[tuple[int, CheckedBags]]:
    starts = range(0, len(bags), BLOCK_BAGS)
    return [(start, CheckedBags(bags[start : start + BLOCK_BAGS])) for start in starts]


def nearest_others(bags: Bags, k: int, kind: str, progress: Progress = silent) -> Nearest:
    """Each bag's k nearest among the others."""
    shortlist = Shortlist(len(bags), k, own=np.arange(len(bags)))
    parts = blocks(bags)
    half = is_symmetric(kind)
    pairs = [(a, b) for a in parts for b in parts if not half or a[0] <= b[0]]
    for done, ((row, these), (column, those)) in enumerate(pairs):
        progress(f"Distances between {len(bags):,} bags", done / len(pairs))
        distances = bag_distances(these, those, kind)
        shortlist.offer(distances, row, column)
        if half and row != column:
            shortlist.offer(distances.T, column, row)
    return shortlist.result()


def nearest_among(
    queries: Bags, candidates: Bags, k: int, kind: str, own: Indices | None = None
) -> Nearest:
    shortlist = Shortlist(len(queries), k, own)
    for row, these in blocks(queries):
        for column, those in blocks(candidates):
            shortlist.offer(bag_distances(these, those, kind), row, column)
    return shortlist.result()
