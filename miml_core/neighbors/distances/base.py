"""What a distance between bags is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from miml_core.datasets.bags import Bags, Floats

Format = Callable[[float], str]


@dataclass(frozen=True)
class Match:
    """An instance of the first bag and one of the second, by index.

    `forward`: the first bag's instance chose the second's, and not the reverse. `counts`: the
    match is part of the bag distance, with this `weight`.
    """

    first: int
    second: int
    distance: float
    forward: bool
    counts: bool
    weight: float = field(default=1.0, compare=False)


class BagDistance:
    """A distance between two bags. A subclass provides `__call__`, or `matrix` for many at once.

    A plain function of two bags works wherever this does. A subclass can say more: that it is
    `symmetric`, which halves the work, and by `pair_weights` which instances make up a distance.

    Attributes:
        name: what tables and pages call it; by default the name of the class.
        symmetric: whether the order of the two bags makes no difference.

    Example:
        >>> from miml_core import bag_distances
        >>> class BetweenMeans(BagDistance):
        ...     symmetric = True
        ...
        ...     def __call__(self, first, second):
        ...         return float(((first.mean(axis=0) - second.mean(axis=0)) ** 2).sum() ** 0.5)
        >>> bag_distances([[[0], [4]], [[5]]], kind=BetweenMeans()).tolist()
        [[0.0, 3.0], [3.0, 0.0]]
    """

    name = "BagDistance"
    symmetric = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = vars(cls).get("name", cls.__name__)

    def __call__(self, first: Floats, second: Floats) -> float:
        """The distance from one (instances, features) array to another."""
        return float(np.asarray(self.matrix([first], [second])).item())

    def matrix(self, first: Bags, second: Bags) -> Floats:
        """The distances from each of some bags to each of some others."""
        if type(self).__call__ is BagDistance.__call__:
            raise NotImplementedError(f"{self.name} needs the method __call__ or matrix.")
        return np.array([[self(one, other) for other in second] for one in first], np.float64)

    def pair_weights(self, first: Floats, second: Floats) -> Floats | None:
        """How much each instance of `first` with each of `second` counts; None if unknown."""
        return None


class UsableDistance(BagDistance):
    """A distance as the library uses it: one of ours, or a user's inside a guard.

    `title` and `rule` describe it on pages.
    """

    title: str
    rule: str

    def matches(self, first: Floats, second: Floats) -> list[Match]:
        """The pairs of instances behind one distance, if it can name them."""
        raise NotImplementedError

    def written(self, matches: Sequence[Match], form: Format) -> tuple[str, float]:
        """The calculation with its numbers in this `form`, and what it comes to as written."""
        raise NotImplementedError
