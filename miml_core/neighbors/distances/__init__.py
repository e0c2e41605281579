"""Distances between bags: ours by name, and a user's own as a function or an object."""

from collections.abc import Callable, Iterable
from functools import cache
from pkgutil import resolve_name
from typing import NoReturn

from numpy.typing import ArrayLike

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import check_memory
from miml_core._runtime.user_code import loader
from miml_core._runtime.workspace import active_workspace
from miml_core.datasets.bags import Floats, as_bags, require_same_features
from miml_core.datasets.choices import DISTANCES, OFFERED_DISTANCES
from miml_core.neighbors.distances.base import UsableDistance
from miml_core.neighbors.distances.faults import naming
from miml_core.neighbors.distances.own import OwnDistance

Distance = str | Callable[[Floats, Floats], float]
"""A name, a function of two bags, or a BagDistance."""


def bag_distances(
    a: Iterable[ArrayLike], b: Iterable[ArrayLike] | None = None, kind: Distance = "average"
) -> Floats:
    """Measure the distance from each bag of one list to each bag of another.

    Parameters
    ----------
    a : sequence of array-like of shape (n_instances, n_features)
        The bags of the rows. They may differ in their number of instances.
    b : sequence of array-like of shape (n_instances, n_features), default=None
        The bags of the columns. None means `a`.
    kind : str or callable, default="average"
        A function of two bags, a `BagDistance`, or one of these names. The first five are built
        from the Euclidean distances between instances.

        - "average": the mean distance from an instance to the other bag's nearest, over both
          bags (Eq. 3 of [1]_).
        - "chamfer": the same for each bag on its own, and then the mean of the two.
        - "maximal": the largest such distance, which is the classical Hausdorff distance.
        - "minimal": the distance of the closest pair (Eq. 1 of [2]_, not squared).
        - "minmax": the minimum over the first bag of the maximum over the second (Eq. 18 of
          [2]_). It is not symmetric, and not zero from a bag to itself.
        - "maxsim": the mean, over the first bag's instances, of 1 - the best cosine in the
          second. It ranks as the late-interaction score of ColBERT [3]_ and ColPali does, with the
          first bag as the query. It is not symmetric.
        - "mean": the Euclidean distance between the two bags' mean instances.
        - "cosine": 1 - the cosine between those means.

        The cosine of a vector of zeros is 1 with another such vector, and 0 with any other.

    Returns
    -------
    ndarray of shape (len(a), len(b))
        The distances.

    References
    ----------
    .. [1] M.-L. Zhang, "A k-nearest neighbor based multi-instance multi-label learning
       algorithm", ICTAI, 2010.
    .. [2] R. Jin, S. Wang and Z.-H. Zhou, "Learning a distance metric from multi-instance
       multi-label data", CVPR, 2009.
    .. [3] O. Khattab and M. Zaharia, "ColBERT: efficient and effective passage search via
       contextualized late interaction over BERT", SIGIR, 2020.

    Examples
    --------
    >>> from miml_core import bag_distances
    >>> bag_distances([[[0], [4]]], [[[1]]], "maximal").tolist()
    [[3.0]]
    """
    distance, first = as_distance(kind), as_bags(a)
    second = first if b is None else as_bags(b)
    require_same_features(second, first[0].shape[1])
    check_memory(16 * len(first) * len(second), f"A {len(first):,} × {len(second):,} matrix")
    with naming(first), naming(second, "the second list's bag"):
        return distance.matrix(first, second)


def as_distance(kind: Distance) -> UsableDistance:
    """Return the object behind a name, or a user's distance in its guard."""
    if isinstance(kind, UsableDistance) and type(kind).__module__.startswith(__name__):
        return kind
    if not callable(kind):
        require_choice("bag distance", kind, OFFERED_DISTANCES)
        return _ours(kind) if kind in DISTANCES else _from_file(kind)
    # A guard's key is its own, so those who are to share distances must get the same guard.
    if workspace := active_workspace():
        return workspace.cached(key_of("guard", id(kind)), lambda: OwnDistance(kind))
    return OwnDistance(kind)


def as_setting(kind: Distance) -> Distance:
    """Put a distance in the form that keys are made of: ours by name, any other in its guard."""
    distance = as_distance(kind)
    return distance if isinstance(distance, OwnDistance) else distance.name


@cache
def _ours(name: str) -> UsableDistance:
    distance: UsableDistance = resolve_name(f"{__name__}.{name}:{name.capitalize()}")()
    return distance


def _guarded(loaded: object, place: str) -> OwnDistance:
    if not callable(loaded):
        where, _, name = place.rpartition(":")
        raise MIMLError(f"{where} has no function or BagDistance named {name}.")
    return OwnDistance(loaded() if isinstance(loaded, type) else loaded, place)


def _refuse(place: str, fault: str) -> NoReturn:
    raise MIMLError(f"The distance {place} cannot be loaded. {fault}")


_from_file = loader(_guarded, _refuse)
