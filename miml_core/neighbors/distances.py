"""Distances between bags.

Bags are sorted by size and packed into tiles. One matrix product gives all squared instance
distances between two tiles; minima are taken while that block is in cache, and roots after them.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import cpu_count

from miml_core._runtime.errors import require_choice
from miml_core._runtime.limits import check_memory
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import (
    Bags,
    Floats,
    Indices,
    as_bags,
    bag_sizes,
    bag_starts,
    require_same_features,
)
from miml_core.datasets.choices import DISTANCES

_ROW_INSTANCES = 256
_COLUMN_INSTANCES = 1000
_MOST_PADDING = 0.15
_BLOCK_VALUES = 1_000_000
_THREADED_FROM_PAIRS = 2_000_000
# |x|² + |y|² - 2xy loses digits when it is far below |x|²; such pairs are subtracted directly.
_RECHECK_BELOW = 1e-5
_CORES = cpu_count()


def is_symmetric(kind: str) -> bool:
    return kind != "minmax"


def bag_distances(a: Any, b: Any = None, kind: str = "average") -> Floats:
    """The (len(a), len(b)) distances from each bag of `a` to each bag of `b` (default: `a`).

    Kinds, over Euclidean instance distances:
        average: the mean distance from an instance to the other bag's nearest, over both bags.
        maximal: the largest such distance (the classical Hausdorff distance).
        minimal: the closest pair.
        minmax: min over the first bag of max over the second. Not symmetric, and not zero from
            a bag to itself.

    Args:
        a, b: sequences of (instances, features) arrays.
        kind: one of the kinds above.

    Example:
        >>> bag_distances([[[0], [4]]], [[[1]]], "maximal").tolist()
        [[3.0]]
    """
    require_choice("bag distance", kind, DISTANCES)
    first = as_bags(a)
    second = first if b is None else as_bags(b)
    require_same_features(second, first[0].shape[1])
    check_memory(16 * len(first) * len(second), f"A {len(first):,} × {len(second):,} matrix")

    rows = _Packed.of(first)
    columns = rows if second is first else _Packed.of(second)
    matrix = _packed_distances(rows, columns, kind)
    return columns.restore(rows.restore(matrix, axis=0), axis=1)


@dataclass(frozen=True)
class _Packed:
    """The distinct bags by rising size. Computing duplicates once makes their ties exact."""

    instances: Floats
    sizes: Indices
    starts: Indices
    positions: Indices

    @classmethod
    def of(cls, bags: Bags) -> "_Packed":
        seen: dict[bytes, int] = {}
        distinct: list[Floats] = []
        positions = np.empty(len(bags), np.intp)
        for index in np.argsort(bag_sizes(bags), kind="stable").tolist():
            positions[index] = position = seen.setdefault(bags[index].tobytes(), len(seen))
            if position == len(distinct):
                distinct.append(bags[index])
        sizes = bag_sizes(distinct)
        return cls(np.concatenate(distinct), sizes, bag_starts(sizes), positions)

    def restore(self, matrix: Floats, axis: int) -> Floats:
        in_order = np.array_equal(self.positions, np.arange(len(self.positions)))
        return matrix if in_order else matrix.take(self.positions, axis)

    def spans(self, most_instances: int) -> Iterator[slice]:
        """Runs of bags that need little padding to reach one size."""
        start = 0
        while start < len(self.sizes):
            sizes = self.sizes[start : start + most_instances]
            padded = sizes * np.arange(1, len(sizes) + 1)
            tight = padded <= (1 + _MOST_PADDING) * np.cumsum(sizes)
            count = max(1, int(np.cumprod(tight & (padded <= most_instances)).sum()))
            yield slice(start, start + count)
            start += count


class _Tile:
    """Bags padded to one size by repeating their last instance, which moves no minimum.

    Rows run slot by slot, not bag by bag, so that minima over a bag are over contiguous runs.
    """

    def __init__(self, packed: _Packed, span: slice, center: Floats, *, left: bool) -> None:
        self.span = span
        self.sizes = packed.sizes[span]
        self.slots, self.count = int(self.sizes[-1]), len(self.sizes)
        slot = np.arange(self.slots)[:, None]
        self.real = None if self.sizes[0] == self.slots else (slot < self.sizes).astype(float)
        self.instances = packed.instances
        self.rows = (packed.starts[span] + np.minimum(slot, self.sizes - 1)).ravel()

        # [x, |x|², 1] · [-2y, 1, |y|²] is the squared distance.
        factor = np.ones((len(self.rows), len(center) + 2))
        centered = np.subtract(packed.instances[self.rows], center, out=factor[:, :-2])
        norms = np.einsum("ij,ij->i", centered, centered)
        factor[:, -2 if left else -1] = norms
        if not left:
            centered *= -2
        self.factor = factor if left else np.ascontiguousarray(factor.T)
        self.largest_norm = float(norms.max())


def _packed_distances(rows: _Packed, columns: _Packed, kind: str) -> Floats:
    center = columns.instances.mean(axis=0)
    half = rows is columns and is_symmetric(kind)
    tiles = [_Tile(columns, span, center, left=False) for span in columns.spans(_COLUMN_INSTANCES)]
    matrix = np.empty((len(rows.sizes), len(columns.sizes)))

    def fill(span: slice) -> None:
        left = _Tile(rows, span, center, left=True)
        for right in tiles:
            if not half or right.span.stop > span.start:
                matrix[span, right.span] = _tile_distances(left, right, kind)

    threaded = len(rows.instances) * len(columns.instances) >= _THREADED_FROM_PAIRS
    _run(fill, list(rows.spans(_ROW_INSTANCES)), threaded)
    if half:
        _mirror_upper_triangle(matrix)
    return matrix


def _run(fill: Callable[[slice], None], spans: list[slice], threaded: bool) -> None:
    if threaded:
        with single_blas_thread(), ThreadPoolExecutor(_CORES) as pool:
            list(pool.map(fill, spans))
    else:
        for span in spans:
            fill(span)


def _mirror_upper_triangle(matrix: Floats, step: int = 128) -> None:
    for start in range(0, len(matrix), step):
        stop = start + step
        matrix[stop:, start:stop] = matrix[start:stop, stop:].T
        corner = matrix[start:stop, start:stop]
        corner[:] = np.triu(corner) + np.triu(corner, 1).T


def _tile_distances(left: _Tile, right: _Tile, kind: str) -> Floats:
    # A tile of one huge bag is taken a few instances at a time, so that memory stays bounded.
    step = max(1, _BLOCK_VALUES // len(right.rows) // left.count) * left.count
    two_way = kind in ("average", "maximal")
    parts, backward = [], None
    for start in range(0, len(left.rows), step):
        part, block = _forward_extremes(left, slice(start, start + step), right, kind)
        parts.append(part)
        if two_way:
            nearest = block.min(axis=0)
            backward = nearest if backward is None else np.minimum(backward, nearest)
    forward = parts[0] if len(parts) == 1 else np.concatenate(parts)

    # forward: (left slots, left bags, right bags). backward: (left bags, right slots, right bags).
    if backward is None:
        return np.sqrt(forward.min(axis=0))
    if kind == "maximal":
        return np.sqrt(np.maximum(forward.max(axis=0), backward.max(axis=1)))
    np.sqrt(forward, out=forward)
    np.sqrt(backward, out=backward)
    if left.real is not None:
        forward *= left.real[:, :, None]
    if right.real is not None:
        backward *= right.real
    return (forward.sum(axis=0) + backward.sum(axis=1)) / (left.sizes[:, None] + right.sizes)


def _forward_extremes(left: _Tile, rows: slice, right: _Tile, kind: str) -> tuple[Floats, Floats]:
    """Each left instance's nearest (for minmax, farthest) in each right bag, and the block."""
    squared = left.factor[rows] @ right.factor
    block = squared.reshape(-1, left.count, right.slots, right.count)
    extreme = block.max if kind == "minmax" else block.min
    found = extreme(axis=2)
    doubtful = _RECHECK_BELOW * min(left.largest_norm, right.largest_norm)
    if found.min() <= doubtful:
        close = np.flatnonzero(squared <= doubtful)
        step = max(1, _BLOCK_VALUES // left.factor.shape[1])
        for start in range(0, len(close), step):
            i, j = np.divmod(close[start : start + step], squared.shape[1])
            gaps = left.instances[left.rows[rows][i]] - right.instances[right.rows[j]]
            squared[i, j] = np.einsum("ij,ij->i", gaps, gaps)
        found = extreme(axis=2)
    return found, block
