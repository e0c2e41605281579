"""What a distance between bags is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from miml_core.datasets.bags import Bags, Floats

Format = Callable[[float], str]
"""A function that writes a number."""


@dataclass(frozen=True)
class Match:
    """A pair of an instance of the first bag and one of the second, by their indices.

    `forward` says that the first bag's instance chose the second's, and not the reverse. `counts`
    says that the pair is part of the bag distance, in which it has this `weight`.
    """

    first: int
    second: int
    distance: float
    forward: bool
    counts: bool
    weight: float = field(default=1.0, compare=False)


class BagDistance:
    """The base class of your own distance between two bags.

    A subclass provides `__call__`, or `matrix` to measure many bags at once. A plain function of
    two bags works wherever this does, but a subclass can say more: that it is `symmetric`, which
    halves the work, and by `pair_weights` which instances make up a distance.

    Attributes
    ----------
    name : str
        What tables and pages call it. The default is the name of the class.
    symmetric : bool
        Whether the order of the two bags makes no difference. The default is False.

    Examples
    --------
    >>> import numpy as np
    >>> from miml_core import BagDistance, bag_distances
    >>> class BetweenMeans(BagDistance):
    ...     symmetric = True
    ...
    ...     def __call__(self, first, second):
    ...         return np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))
    >>> bag_distances([[[0], [4]], [[5]]], kind=BetweenMeans()).tolist()
    [[0.0, 3.0], [3.0, 0.0]]
    """

    name = "BagDistance"
    symmetric = False

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        cls.name = vars(cls).get("name", cls.__name__)

    def __call__(self, first: Floats, second: Floats) -> float:
        """Measure the distance from one bag to another.

        Parameters
        ----------
        first, second : ndarray of shape (n_instances, n_features)
            The two bags, which may differ in their number of instances.

        Returns
        -------
        float
            A finite number of at least 0.
        """
        return float(np.asarray(self.matrix([first], [second])).item())

    def matrix(self, first: Bags, second: Bags) -> Floats:
        """Measure the distance from each of some bags to each of some others.

        Parameters
        ----------
        first, second : sequence of ndarray of shape (n_instances, n_features)
            The two lists of bags.

        Returns
        -------
        ndarray of shape (len(first), len(second))
            The distances, with a row for each bag of `first`.
        """
        if type(self).__call__ is BagDistance.__call__:
            raise NotImplementedError(f"{self.name} needs the method __call__ or matrix.")
        return np.array([[self(bag, other) for other in second] for bag in first], np.float64)

    def pair_weights(self, first: Floats, second: Floats) -> Floats | None:
        """Say how much each pair of instances counts in the distance between two bags.

        Parameters
        ----------
        first, second : ndarray of shape (n_instances, n_features)
            The two bags.

        Returns
        -------
        ndarray of shape (len(first), len(second)) or None
            Weights of at least 0, which the pages draw as matches. None, the default, means that
            the distance names no pairs.
        """
        return None


class UsableDistance(BagDistance):
    """A distance as the library uses it: one of ours, or a user's inside a guard.

    `title` names it on the pages, and `rule` describes it there. With `by_angle`, two instances
    are 1 - their cosine apart, and otherwise their Euclidean distance.
    """

    title: str
    rule: str
    by_angle = False

    def matches(self, first: Floats, second: Floats) -> list[Match]:
        """List the pairs of instances behind one distance, if it can name them."""
        raise NotImplementedError

    def written(self, matches: Sequence[Match], format_number: Format) -> tuple[str, float]:
        """Write out the calculation, and return it with what its rounded numbers come to."""
        raise NotImplementedError
