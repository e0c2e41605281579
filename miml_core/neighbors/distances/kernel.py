"""The quick way to measure many pairs of bags by matching their instances.

Bags are sorted by size. Those of few features go to the compiled kernel, if there is one. Others
are packed into tiles. One matrix product gives all squared instance distances between two tiles;
minima are taken while that block is in cache, and roots after them.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from hashlib import sha256
from itertools import pairwise, product
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from miml_core._runtime.parallel import CORES, in_threads
from miml_core._runtime.progress import check
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import (
    Bags,
    Floats,
    Indices,
    bag_sizes,
    bag_starts,
    take,
)
from miml_core.neighbors.distances import compiled

if TYPE_CHECKING:
    from miml_core.neighbors.distances.matched import MatchedInstances

# Smaller blocks leave threads waiting for the interpreter, and larger ones leave the cache.
# A product of many features needs taller ones.
_ROW_INSTANCES, _MOST_ROW_INSTANCES = 288, 512
_COLUMN_INSTANCES = 1200
_SLOT_BY_SLOT_FROM_BAGS = 48
_LANES = 16  # values that a processor handles at once
_MOST_PADDING = 0.15
_BLOCK_VALUES = 1_000_000
_PANEL_VALUES = 2_000_000
_THREADED_FROM_PAIRS = 2_000_000
# |x|² + |y|² - 2xy loses digits when it is far below |x|²; such pairs are subtracted directly.
_RECHECK_BELOW = 1e-5
_MOST_COMPILED_FEATURES = 64
# One call of the compiled kernel cannot be stopped, so it is kept to some hundredths of a second.
_COMPILED_ROW_INSTANCES, _COMPILED_COLUMN_VALUES = 1500, 400_000
Task = tuple[Callable[[], None], float]
"""A function that fills a part of the matrix, and how many pairs of instances that takes."""


def measure(first: Bags, second: Bags, kind: "MatchedInstances", precision: type) -> Floats:
    """Compute the distances, which are exact in double precision and lower bounds in single.

    Of a symmetric matrix only the upper triangle is computed, and then mirrored.
    """
    is_exact = precision is np.float64
    pack = _Packed.distinct if is_exact else _Packed.of
    rows = pack(first)
    columns = rows if second is first else pack(second)
    is_mirrored = rows is columns and kind.symmetric
    # The instances for lower bounds come centered already.
    first_instances = [bag[0] for bag in columns.bags]
    center = np.mean(first_instances, axis=0) if is_exact else np.zeros_like(first_instances[0])
    matrix: Floats = np.empty((len(rows.sizes), len(columns.sizes)), precision)
    suits_compiled = (
        not kind.by_angle
        and len(center) <= _MOST_COMPILED_FEATURES
        and len(columns.sizes) >= _LANES
        and max(rows.sizes[-1], columns.sizes[-1]) <= compiled.LARGEST_BAG
    )
    plan = _compiled_tasks if suits_compiled and compiled.in_use() else _tiled_tasks
    tasks, pairs = zip(*plan(rows, columns, kind, center, matrix, is_mirrored), strict=True)
    # The search by lower bounds runs whole blocks in threads of its own.
    width = CORES if is_exact and sum(pairs) >= _THREADED_FROM_PAIRS else 1
    with single_blas_thread() if width > 1 else nullcontext():
        in_threads(tasks, "Measuring distances", pairs, width)
    if is_mirrored:
        mirror_upper_triangle(matrix)
    return columns.restore(rows.restore(matrix, axis=0), axis=1)


@dataclass(frozen=True)
class _Packed:
    """Bags sorted by rising size. `positions` says where among them each of the given bags is."""

    bags: Bags
    sizes: Indices
    positions: Indices

    @classmethod
    def of(cls, bags: Bags) -> "_Packed":
        sizes = bag_sizes(bags)
        order = np.argsort(sizes, kind="stable")
        return cls(take(bags, order), sizes[order], np.argsort(order))

    @classmethod
    def distinct(cls, bags: Bags) -> "_Packed":
        """Pack equal bags once, which makes their ties exact."""
        seen: dict[bytes, int] = {}
        numbers = [seen.setdefault(sha256(bag.tobytes()).digest(), len(seen)) for bag in bags]
        packed = cls.of(take(bags, np.unique(numbers, return_index=True)[1]))
        return replace(packed, positions=packed.positions[numbers])

    @property
    def starts(self) -> Indices:
        """The rows among all instances at which each bag starts, and the last one ends."""
        return np.concatenate([[0], self.sizes.cumsum()])

    def stacked(self) -> tuple[Floats, Indices]:
        return np.ascontiguousarray(np.concatenate(self.bags)), self.starts

    def restore(self, matrix: Floats, axis: int) -> Floats:
        """Put one axis of a matrix back into the order of the given bags."""
        in_order = np.array_equal(self.positions, np.arange(len(self.positions)))
        return matrix if in_order else matrix.take(self.positions, axis)

    def spans(self, most_instances: int) -> Iterator[slice]:
        """Yield runs of bags that need little padding to reach one size."""
        start = 0
        while start < len(self.sizes):
            sizes = self.sizes[start : start + most_instances]
            padded = sizes * np.arange(1, len(sizes) + 1)
            tight = padded <= (1 + _MOST_PADDING) * np.cumsum(sizes)
            count = max(1, int(np.cumprod(tight & (padded <= most_instances)).sum()))
            if count > 4 * _LANES and start + count < len(self.sizes):
                count -= count % _LANES
            yield slice(start, start + count)
            start += count


class _Tile:
    """Bags padded to one size by repeating their last instance, which moves no minimum.

    Rows run slot by slot, so that minima over a bag are over long contiguous runs. Only a right
    tile of a few large bags runs bag by bag, for the same reason.
    """

    def __init__(
        self, packed: _Packed, span: slice, center: Floats, precision: type, *, left: bool
    ) -> None:
        self.span = span
        self.sizes = packed.sizes[span]
        self.float_sizes: Floats = self.sizes.astype(precision)
        self.slots, self.count = int(self.sizes[-1]), len(self.sizes)
        slot = np.arange(self.slots)[:, None]
        is_padded = self.sizes[0] < self.slots
        self.is_real: Floats | None = (slot < self.sizes).astype(precision) if is_padded else None
        is_by_bag = not left and self.count < _SLOT_BY_SLOT_FROM_BAGS
        rows = bag_starts(self.sizes) + np.minimum(slot, self.sizes - 1)
        self.rows = rows.ravel("F" if is_by_bag else "C")
        self.instances = np.concatenate(packed.bags[span])[self.rows]

        # [x, |x|², 1] · [-2y, 1, |y|²] is the squared distance.
        factor: Floats = np.ones((len(self.rows), len(center) + 2))
        centered = np.subtract(self.instances, center, out=factor[:, :-2])
        norms = np.einsum("ij,ij->i", centered, centered)
        factor[:, -2 if left else -1] = norms * (1 - _margin(len(center), precision))
        if not left:
            centered *= -2
            # A product for each slot leaves both minima to be taken over contiguous memory.
            parts = 1 if is_by_bag else self.slots
            factor = factor.reshape(parts, -1, factor.shape[1]).swapaxes(1, 2)
        self.factor: Floats = np.ascontiguousarray(factor, precision)
        self.largest_norm = float(norms.max())


def _margin(n_features: int, precision: type) -> float:
    """Bound the error of a square: n terms are off by at most n roundings of 2(|x|² + |y|²)."""
    return 0 if precision is np.float64 else (n_features + 8) * float(np.finfo("f4").eps)


def _compiled_tasks(
    rows: _Packed,
    columns: _Packed,
    kind: "MatchedInstances",
    center: Floats,
    matrix: Floats,
    is_mirrored: bool,
) -> Iterator[Task]:
    """Cut the matrix into blocks for the compiled kernel."""
    library, rule = compiled.in_use(), (_RECHECK_BELOW, _margin(len(center), matrix.dtype.type))
    assert library is not None
    row_values, row_starts = rows.stacked()
    values, starts = (row_values, row_starts) if columns is rows else columns.stacked()
    for (top, bottom), (first, last) in product(
        _runs(row_starts, _COMPILED_ROW_INSTANCES),
        _runs(starts, _COMPILED_COLUMN_VALUES // len(center)),
    ):
        if is_mirrored:
            first = max(first, top)
        if first < last:
            pairs = float(row_starts[bottom] - row_starts[top]) * int(starts[last] - starts[first])
            sides = (row_values, row_starts[top : bottom + 1]), (values, starts[first : last + 1])
            block = matrix[top:bottom, first:last]
            yield partial(library.fill, block, *sides, kind, center, *rule), pairs


def _runs(starts: Indices, instances: int) -> list[tuple[int, int]]:
    """Cut the bags into runs of about so many instances."""
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], instances)).tolist()
    return list(pairwise(sorted({*cuts, len(starts) - 1})))


def _tiled_tasks(
    rows: _Packed,
    columns: _Packed,
    kind: "MatchedInstances",
    center: Floats,
    matrix: Floats,
    is_mirrored: bool,
) -> Iterator[Task]:
    """Cut the matrix into blocks for NumPy: a tile of rows against a panel of tiles of columns."""
    n_features, precision = len(center), matrix.dtype.type
    row_spans = list(rows.spans(min(_MOST_ROW_INSTANCES, max(_ROW_INSTANCES, 2 * n_features))))

    # Only one panel's tiles are kept, since all would be two more copies of the set.
    @lru_cache(maxsize=1)
    def tiles_of(panel: int) -> list[_Tile]:
        return [_Tile(columns, span, center, precision, left=False) for span in panels[panel]]

    def fill(panel: int, span: slice) -> None:
        with making_tiles:
            tiles = tiles_of(panel)
        left = _Tile(rows, span, center, precision, left=True)
        for right in tiles:
            if not is_mirrored or right.span.stop > span.start:
                matrix[span, right.span] = _tile_distances(left, right, kind)

    making_tiles, spans = Lock(), list(columns.spans(_COLUMN_INSTANCES))
    tiles_per_panel = max(1, _PANEL_VALUES // (_COLUMN_INSTANCES * n_features))
    panels = [
        spans[start : start + tiles_per_panel] for start in range(0, len(spans), tiles_per_panel)
    ]
    starts = columns.starts.tolist()
    for (number, panel), span in product(enumerate(panels), row_spans):
        first = max(panel[0].start, span.start) if is_mirrored else panel[0].start
        if first < panel[-1].stop:
            pairs = float(rows.sizes[span].sum()) * (starts[panel[-1].stop] - starts[first])
            yield partial(fill, number, span), pairs


def mirror_upper_triangle(matrix: Floats, step: int = 128) -> None:
    """Make a matrix symmetric in place, by strips that stay in the cache."""
    for start in range(0, len(matrix), step):
        stop = start + step
        matrix[stop:, start:stop] = matrix[start:stop, stop:].T
        corner = matrix[start:stop, start:stop]
        corner[:] = np.triu(corner) + np.triu(corner, 1).T


def _tile_distances(left: _Tile, right: _Tile, kind: "MatchedInstances") -> Floats:
    """Compute the distances from each bag of one tile to each bag of another."""
    # For each slot of either side: (left bags, right bags), the square to the other bag's nearest.
    n_slots = left.slots + right.slots if kind.both_ways else left.slots
    matches = np.empty((n_slots, left.count, right.count), left.factor.dtype)
    forward, backward = matches[: left.slots], matches[left.slots :]
    # A tile of one huge bag is taken a few instances at a time, so that memory stays bounded.
    step = max(1, _BLOCK_VALUES // len(right.rows) // left.count)
    for start in range(0, left.slots, step):
        check()
        block = _squares(left, start, right, kind, forward[start : start + step])
        if kind.both_ways and (start or not block.flags.c_contiguous):
            nearest = block.min(axis=1)
            backward[:] = np.minimum(backward, nearest) if start else nearest
        elif kind.both_ways:
            np.minimum.reduce(block, axis=1, out=backward)
    if matches.dtype == np.float32 and matches.min() < 0:
        np.maximum(matches, 0, out=matches)
    if kind.pool is not np.add:
        # The root of an extreme is the extreme of the roots, and far fewer roots.
        matches = kind.pool.reduce(matches)
    if not kind.by_angle:
        np.sqrt(matches, out=matches)
    if kind.pool is not np.add:
        return matches
    if left.is_real is not None:
        forward *= left.is_real[:, :, None]
    if kind.both_ways and right.is_real is not None:
        backward *= right.is_real[:, None]
    sums = np.add.reduce(forward), np.add.reduce(backward)
    return kind.join(*sums, left.float_sizes[:, None], right.float_sizes)


def _squares(
    left: _Tile, first_slot: int, right: _Tile, kind: "MatchedInstances", forward: Floats
) -> Floats:
    """Compute the squared distances, of shape (right slots, left slots, left bags, right bags).

    `forward` receives the square from each left instance to its partner in each right bag.
    """
    rows = slice(first_slot * left.count, (first_slot + len(forward)) * left.count)
    squared = left.factor[rows] @ right.factor
    parts = squared.reshape(len(squared), len(forward), left.count, right.count, -1)
    block = parts[..., 0] if len(squared) > 1 else parts[0].transpose(3, 0, 1, 2)
    kind.partner.reduce(block, out=forward)
    doubtful = _RECHECK_BELOW * min(left.largest_norm, right.largest_norm)
    if forward.dtype == np.float64 and forward.min() <= doubtful:
        close = np.flatnonzero(squared <= doubtful)
        step = max(1, _BLOCK_VALUES // left.factor.shape[1])
        for start in range(0, len(close), step):
            part, i, j = np.unravel_index(close[start : start + step], squared.shape)
            gaps = left.instances[rows][i] - right.instances[part * squared.shape[2] + j]
            squared[part, i, j] = np.einsum("ij,ij->i", gaps, gaps)
        kind.partner.reduce(block, out=forward)
    return block
