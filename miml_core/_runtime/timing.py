"""Timing work of which parts come from a cache."""

from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from time import perf_counter
from typing import Self, TypeVar

T = TypeVar("T")
_running: ContextVar["Stopwatch | None"] = ContextVar("stopwatch", default=None)


class Stopwatch:
    """Times a `with` block as if it ran alone: a look-up costs what computing it once did.

    `shared` is the total of those costs, and `own()` the rest of the time since the start.
    """

    def __init__(self) -> None:
        self._start, self._last_lap = perf_counter(), 0.0
        self._shares: dict[str, float] = defaultdict(float)
        self.shared = 0.0

    def __enter__(self) -> Self:
        self._token = _running.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _running.reset(self._token)

    def own(self) -> float:
        """Return the seconds since the start, without those spent on look-ups."""
        return perf_counter() - self._start

    def lap(self) -> float:
        """Return the seconds since the last lap. What follows pays for its look-ups afresh."""
        self._shares.clear()
        previous, self._last_lap = self._last_lap, self.own() + self.shared
        return self._last_lap - previous

    def charge(self, key: str, seconds: float, share: float, waited: float) -> None:
        """Charge a share of what a value cost, but within one lap no more than all of it."""
        self._start += waited
        share = min(share, 1 - self._shares[key])
        self._shares[key] += share
        self.shared += seconds * share


def fetch(key: str, lookup: Callable[[], tuple[T, float]], share: float = 1.0) -> T:
    """Look a value up, and charge the running stopwatch `share` of the seconds it once took."""
    (value, seconds), waited = timed(lookup)
    if stopwatch := _running.get():
        stopwatch.charge(key, seconds, share, waited)
    return value


def timed(compute: Callable[[], T]) -> tuple[T, float]:
    """Return a value together with the seconds that it took to compute."""
    start = perf_counter()
    return compute(), perf_counter() - start
