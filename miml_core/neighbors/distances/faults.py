"""The fault of a user's distance on two bags, and finding out which bags those were."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Floats


class PairFault(MIMLError):
    """Where it is raised, only the two arrays are known. Callers name them, through `naming`."""

    distance: str
    what: str
    pair: tuple[Floats, Floats]
    by_place: dict[int, str]
    by_id: dict[int, str]

    @classmethod
    def of(cls, distance: str, first: Floats, second: Floats, what: str) -> "PairFault":
        fault = cls()
        fault.distance, fault.what, fault.pair = distance, what, (first, second)
        fault.by_place, fault.by_id = {0: "the first bag", 1: "the second"}, {}
        return fault

    def __str__(self) -> str:
        first, second = (self.by_place | self.by_id).values()
        return f"The distance {self.distance} failed from {first} to {second}: {self.what}"


@contextmanager
def naming(bags: Bags, what: str = "bag", ids: Sequence[str] | None = None) -> Iterator[None]:
    """If a distance fails on any of these bags within the block, its message says on which.

    Ids outrank places. Of two places, the outer caller's holds, since inner ones see only parts.
    """
    try:
        yield
    except PairFault as fault:
        for end, failed in enumerate(fault.pair):
            place = next((place for place, bag in enumerate(bags) if bag is failed), None)
            if place is not None and ids is not None:
                fault.by_id[end] = f"{what} {ids[place]!r}"
            elif place is not None:
                fault.by_place[end] = f"{what} {place}"
        raise
