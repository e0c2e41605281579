"""Timing work of which parts come from a cache."""

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")


class Stopwatch:
    """Times work as if it ran alone: a look-up costs what computing it once did.

    `shared` is the total of those costs, and `own()` the rest of the time since the start.
    """

    def __init__(self) -> None:
        self._start, self._last_lap = perf_counter(), 0.0
        self._shares: dict[str, float] = defaultdict(float)
        self.shared = 0.0

    def own(self) -> float:
        return perf_counter() - self._start

    def lap(self) -> float:
        """The time since the last lap. What follows pays for its look-ups afresh."""
        self._shares.clear()
        previous, self._last_lap = self._last_lap, self.own() + self.shared
        return self._last_lap - previous

    def fetch(self, key: str, lookup: Callable[[], tuple[T, float]], share: float = 1.0) -> T:
        """`lookup` returns a value and the seconds that it once took; `share` of it is used.

        However often a key is fetched within a lap, no more than the whole of it is charged.
        """
        start = perf_counter()
        value, seconds = lookup()
        self._start += perf_counter() - start
        share = min(share, 1 - self._shares[key])
        self._shares[key] += share
        self.shared += seconds * share
        return value


def timed(compute: Callable[[], T]) -> tuple[T, float]:
    start = perf_counter()
    return compute(), perf_counter() - start
