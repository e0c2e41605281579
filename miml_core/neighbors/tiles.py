"""The quick way to compare the instances of many pairs of bags.

Bags are sorted by size and packed into tiles. One matrix product gives all squared instance
distances between two tiles, and whoever asked reduces them to a value for each two bags while they
are in the processor's cache.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from hashlib import sha256
from itertools import product
from threading import Lock

import numpy as np

from miml_core._runtime.parallel import CORES, in_threads
from miml_core._runtime.progress import check
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bags, Floats, bag_sizes, bag_starts, in_stacks, take

MOST_NARROW_FEATURES = 64
"""Up to so many, single precision would save little, and the compiled kernel is the fastest."""
# Smaller tiles leave threads waiting for the interpreter, and larger ones leave the cache.
_ROW_INSTANCES, _COLUMN_BYTES = 384, 9600
_LANES = 32  # bags that the compiled kernel handles at once
_MOST_PADDING = 0.15
_BLOCK_VALUES = 1_300_000
_PANEL_VALUES = 4_000_000
_THREADED_FROM_PAIRS = 2_000_000
# |x|² + |y|² - 2xy loses digits when it is far below |x|². By the bytes of a number, these are the
# shares of |x|² under which a pair is subtracted directly.
_RECHECK_BELOW = {8: 1e-5, 4: 1e-3}
# Beyond these, squares would overflow or vanish in single precision.
_SINGLE_RANGE = 1e-12, 1e12


class Tile:
    """Bags of rising size, padded to one size by repeating their last instance.

    Rows run slot by slot, so that reductions over a bag are over long contiguous runs. A right
    tile of a few large bags runs bag by bag, for the same reason.

    Attributes
    ----------
    is_real : ndarray of shape (slots, count)
        False where an instance is padding.
    factor : ndarray of shape (slots * count, n_features + 2)
        Rows [x, |x|², 1] on the left and [-2y, 1, |y|²] on the right, for centered instances. The
        product of two is their squared distance.
    doubt : float
        The square below which such a product has too few digits left.
    """

    def __init__(self, bags: Bags, center: Floats, *, left: bool) -> None:
        self.sizes = bag_sizes(bags)
        self.slots, self.count = len(bags[-1]), len(bags)
        slot = np.arange(self.slots)[:, None]
        self.is_real = slot < self.sizes
        self.is_by_bag = not left and self.count < self.slots
        rows = bag_starts(self.sizes) + np.minimum(slot, self.sizes - 1)
        stacked = np.concatenate(bags, dtype=center.dtype)
        self.instances = stacked.take(rows.ravel("F" if self.is_by_bag else "C"), axis=0)
        self.factor = np.empty((rows.size, len(center) + 2), center.dtype)
        centered = np.subtract(self.instances, center, out=self.factor[:, :-2])
        norms = np.einsum("ij,ij->i", centered, centered)
        self.factor[:, -2], self.factor[:, -1] = (norms, 1) if left else (1, norms)
        if not left:
            centered *= -2
        self.doubt = _RECHECK_BELOW[center.itemsize] * float(norms.max())

    def squares(self, right: "Tile") -> Iterator[tuple[Floats, Floats]]:
        """Yield squared distances, and their minima over the left slots.

        The squares have the shape (left slots, left bags, right slots, right bags). A huge left
        bag comes a few slots at a time, so that memory stays bounded.
        """
        step = self.count * max(1, _BLOCK_VALUES // len(right.factor) // self.count)
        doubt = min(self.doubt, right.doubt)
        for start in range(0, len(self.factor), step):
            check()
            flat = self.factor[start : start + step] @ right.factor.T
            if right.is_by_bag:
                squares = flat.reshape(-1, self.count, right.count, right.slots).swapaxes(2, 3)
            else:
                squares = flat.reshape(-1, self.count, right.slots, right.count)
            nearest = squares.min(axis=0)
            if nearest.min() <= doubt:
                close = np.flatnonzero(flat <= doubt)
                for part in np.array_split(close, 1 + close.size * self.factor.shape[1] // 50_000):
                    i, j = np.divmod(part, flat.shape[1])
                    gaps = self.instances[start + i] - right.instances[j]
                    flat[i, j] = np.einsum("ij,ij->i", gaps, gaps)
                nearest = squares.min(axis=0)
            yield squares, nearest


def over_tiles(
    first: Bags,
    second: Bags,
    reduce: Callable[[Tile, Tile], Floats],
    symmetric: bool,
    task: str,
    layers: int = 1,
) -> Floats:
    """Compute (layers, first, second) values, of which `reduce` gives those of two tiles.

    Of a symmetric matrix only the upper triangle is computed, and then mirrored.
    """
    rows = _Packed(first)
    columns = rows if second is first else _Packed(second)
    is_mirrored = symmetric and rows is columns
    # Products lose digits far from the origin. One wild bag cannot move a median.
    center = np.median([bag[0] for bag in columns.bags[:: 1 + len(second) // 100]], axis=0)
    center = center.astype(np.result_type(rows.precision, columns.precision))
    matrix = np.empty((layers, len(rows.bags), len(columns.bags)))
    width = _COLUMN_BYTES // center.itemsize
    spans = list(columns.spans(width))
    per_panel = max(1, _PANEL_VALUES // (width * len(center)))
    making_tiles = Lock()

    # Only one panel of right tiles is kept, since all would be two more copies of the set.
    @lru_cache(maxsize=1)
    def tiles_from(start: int) -> list[tuple[slice, Tile]]:
        panel = spans[start : start + per_panel]
        return [(span, Tile(columns.bags[span], center, left=False)) for span in panel]

    def fill(start: int, row_span: slice, first_column: int) -> None:
        with making_tiles:
            panel = tiles_from(start)
        left = Tile(rows.bags[row_span], center, left=True)
        for span, right in panel:
            if span.stop > first_column:
                matrix[:, row_span, span] = reduce(left, right)

    works, pairs = [], []
    for start, row_span in product(range(0, len(spans), per_panel), rows.spans(_ROW_INSTANCES)):
        first_column = max(spans[start].start, row_span.start * is_mirrored)
        wanted = columns.sizes[first_column : spans[start : start + per_panel][-1].stop]
        if len(wanted):
            works.append(partial(fill, start, row_span, first_column))
            pairs.append(float(rows.sizes[row_span].sum() * wanted.sum()))
    threads = CORES if sum(pairs) >= _THREADED_FROM_PAIRS else 1
    with single_blas_thread():
        in_threads(works, task, pairs, threads)
    for layer in matrix if is_mirrored else ():
        mirror_upper_triangle(layer)
    matrix = matrix.take(rows.positions, axis=1)
    return matrix.take(columns.positions, axis=2)


class _Packed:
    """The distinct bags, by rising size. Packing equal bags once makes their ties exact.

    `positions` says where among them each of the given bags is.
    """

    def __init__(self, bags: Bags) -> None:
        seen: dict[bytes, int] = {}
        numbers = [seen.setdefault(sha256(bag.tobytes()).digest(), len(seen)) for bag in bags]
        distinct = take(bags, np.unique(numbers, return_index=True)[1])
        order = np.argsort(bag_sizes(distinct), kind="stable")
        self.bags, self.positions = take(distinct, order), np.argsort(order)[numbers]
        self.sizes = bag_sizes(self.bags)
        is_single = bags[0].shape[1] > MOST_NARROW_FEATURES and all(
            stack.dtype == np.float32 and _SINGLE_RANGE[0] < abs(stack).max() < _SINGLE_RANGE[1]
            for _, stack in in_stacks(bags)
        )
        self.precision = np.float32 if is_single else np.float64

    def spans(self, most_instances: int) -> Iterator[slice]:
        """Yield runs of bags that need little padding to reach one size."""
        start = 0
        while start < len(self.sizes):
            sizes = self.sizes[start : start + most_instances]
            padded = sizes * np.arange(1, len(sizes) + 1)
            tight = padded <= (1 + _MOST_PADDING) * np.cumsum(sizes)
            count = max(1, int(np.cumprod(tight & (padded <= most_instances)).sum()))
            if count > 2 * _LANES and start + count < len(self.sizes):
                count -= count % _LANES
            yield slice(start, start + count)
            start += count


def mirror_upper_triangle(matrix: Floats, step: int = 128) -> None:
    """Make a matrix symmetric in place, by strips that stay in the cache."""
    for start in range(0, len(matrix), step):
        stop = start + step
        matrix[stop:, start:stop] = matrix[start:stop, stop:].T
        corner = matrix[start:stop, start:stop]
        corner[:] = np.triu(corner) + np.triu(corner, 1).T
