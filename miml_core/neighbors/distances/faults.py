"""The fault of a user's distance on two bags, and finding out which bags those were."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Floats


class PairFault(MIMLError):
    """A user's distance failed on a pair of bags.

    Where it is raised, only the two arrays are known. Callers name them, through `naming`.
    """

    def __init__(self, distance: str, pair: tuple[Floats, Floats], reason: str) -> None:
        self.distance, self.pair, self.reason = distance, pair, reason
        self.by_place = {0: "the first bag", 1: "the second"}
        self.by_id: dict[int, str] = {}

    def __str__(self) -> str:
        first, second = (self.by_place | self.by_id).values()
        return f"The distance {self.distance} failed from {first} to {second}: {self.reason}"


@contextmanager
def naming(bags: Bags, what: str = "bag", ids: Sequence[str] | None = None) -> Iterator[None]:
    """Name these bags in the message of any distance that fails on them within the block.

    Ids outrank places. Of two places, the outer caller's holds, since inner ones see only parts.
    """
    try:
        yield
    except PairFault as fault:
        for end, failed in enumerate(fault.pair):
            for place, bag in enumerate(bags):
                if bag is failed:
                    fault.by_place[end] = f"{what} {place}"
                    if ids is not None:
                        fault.by_id[end] = f"{what} {ids[place]!r}"
                    break
        raise
