"""Timing, and a measured figure beside its target."""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from statistics import median
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    return median(seconds(work) for _ in range(repeats))


def time_over(work: Callable[[], object], floor: Callable[[], object], repeats: int = 3) -> float:
    """Divide two times. They take turns, so that a slow spell of the machine falls on both."""
    return median(seconds(work) / seconds(floor) for _ in range(repeats))


def peak_gigabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**30 if sys.platform == "darwin" else 2**20)


def in_a_fresh_process(work: Callable[..., T], *arguments: object) -> T:
    # Forked from a small server process: a child's peak starts from its parent's.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def row(self) -> str:
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        target = "".join(
            f"{sign} {bound:g} {self.unit}" for sign, bound in bounds if bound is not None
        )
        verdict = "" if not target else "MISSED" if self.missed else "met"
        value = f"{self.value:.3g}" if self.value < 1000 else f"{self.value:,.0f}"
        cells = (self.what, f"{value} {self.unit}", target, verdict)
        return f"| {' | '.join(cell.strip() for cell in cells)} |"
