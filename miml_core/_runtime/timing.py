"""Timing work of which parts come from a cache."""

from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")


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
