"""Distances computed once and shared by every fold and algorithm that works on the same bags.

Estimators need not know. They are handed `SharedBags`, which behave as any bags do, and the
functions that measure between two such selections look the answer up.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from miml_core._runtime.cache import Cache
from miml_core._runtime.progress import Progress, silent
from miml_core.datasets.bags import Bags, CheckedBags, Floats, Indices, take
from miml_core.neighbors.distances import bag_distances, is_symmetric
from miml_core.neighbors.search import Nearest, Shortlist, nearest_others

T = TypeVar("T")
MOST_BAGS_IN_A_MATRIX = 5000
_USUAL_MOST_NEIGHBORS = 30


class Stopwatch:
    """Times work as if nothing were cached: a look-up costs what computing it once did."""

    def __init__(self) -> None:
        self._start = perf_counter()
        self.correction = 0.0

    def lap(self) -> float:
        now = perf_counter()
        seconds = now - self._start + self.correction
        self._start, self.correction = now, 0.0
        return seconds

    def fetch(self, lookup: Callable[[], tuple[T, float]], share: float = 1.0) -> T:
        """`lookup` returns a value and the seconds that it once took; `share` of it is used."""
        start = perf_counter()
        value, seconds = lookup()
        self.correction += seconds * share - (perf_counter() - start)
        return value


def timed(compute: Callable[[], T]) -> tuple[T, float]:
    start = perf_counter()
    return compute(), perf_counter() - start


@dataclass(frozen=True, eq=False)
class BagSpace:
    """A whole set of bags. `key` identifies their content in `cache`."""

    bags: Bags
    cache: Cache
    key: Hashable
    progress: Progress = silent

    @property
    def keeps_matrix(self) -> bool:
        return len(self.bags) <= MOST_BAGS_IN_A_MATRIX

    def select(self, indices: Any, stopwatch: Stopwatch | None = None) -> "SharedBags":
        shared = SharedBags(take(self.bags, indices))
        shared.space, shared.indices = self, np.asarray(indices)
        shared.stopwatch = stopwatch or Stopwatch()
        return shared

    def matrix(self, kind: str) -> tuple[Floats, float]:
        """All distances, and the seconds that they took."""

        def compute() -> tuple[Floats, float]:
            self.progress(f"Distances between {len(self.bags):,} bags", 0.0)
            return timed(lambda: bag_distances(self.bags, kind=kind))

        return self.cache.get((self.key, "measured", kind), compute)

    def lists(self, kind: str, k: int, n_training: int) -> tuple[Nearest, float]:
        """Each bag's nearest others, nearly always enough to hold k training bags; the seconds."""
        k, share = max(k, _USUAL_MOST_NEIGHBORS), n_training / len(self.bags)
        depth = min(int((k + 6 * np.sqrt(k * (1 - share)) + 8) / share), len(self.bags) - 1)
        # Rounded up, so that folds of unequal size ask for the same lists.
        depth = min(-(-depth // 64) * 64, len(self.bags) - 1)

        def search() -> tuple[Nearest, float]:
            return timed(lambda: nearest_others(self.bags, depth, kind, self.progress))

        def compute() -> tuple[Nearest, float]:
            if self.keeps_matrix:
                matrix, matrix_seconds = self.matrix(kind)
                shortlist = Shortlist(len(matrix), depth, own=np.arange(len(matrix)))
                _, seconds = timed(lambda: shortlist.offer(matrix))
                return shortlist.result(), matrix_seconds + seconds
            # Without a matrix, the first lists are what is kept of the distances.
            first = self.cache.get((self.key, "measured", kind), search)
            return first if first[0].indices.shape[1] >= depth else search()

        return self.cache.get((self.key, "lists", kind, depth), compute)


class SharedBags(CheckedBags):
    """Some bags of a space."""

    space: BagSpace
    indices: Indices
    stopwatch: Stopwatch

    def __reduce__(self) -> tuple[type, tuple[tuple[Floats, ...]]]:
        # A pickled model keeps its training bags, and not the whole space.
        return CheckedBags, (tuple(self),)

    def share_of_work(self, others: "SharedBags", kind: str) -> float:
        """The cost of the distances to `others`, as a share of the whole space's."""
        pairs = len(self) * len(others) / len(self.space.bags) ** 2
        return 2 * pairs if is_symmetric(kind) and others is not self else pairs


def subset(bags: Bags, indices: Any) -> Bags:
    """Some of the bags, still sharing whatever those share."""
    if isinstance(bags, SharedBags):
        return bags.space.select(bags.indices[indices], bags.stopwatch)
    return take(bags, indices)


def distances_between(a: Bags, b: Bags, kind: str) -> Floats:
    """`bag_distances`, looked up where both sides come from one space."""
    if not (
        isinstance(a, SharedBags)
        and isinstance(b, SharedBags)
        and a.space is b.space
        and a.space.keeps_matrix
    ):
        return bag_distances(a, b, kind)
    matrix = a.stopwatch.fetch(lambda: a.space.matrix(kind), a.share_of_work(b, kind))
    return matrix.take(a.indices, axis=0).take(b.indices, axis=1)
