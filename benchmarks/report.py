"""Timing, and a measured figure beside its target."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    return median(seconds(work) for _ in range(repeats))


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
