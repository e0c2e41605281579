"""Distances between bags: ours by name, and a user's own as a function or an object."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, NoReturn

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


def bag_distances(a: Any, b: Any = None, kind: Distance = "average") -> Floats:
    """The (len(a), len(b)) distances from each bag of `a` to each bag of `b` (default: `a`).

    Kinds, over Euclidean instance distances:
        average: the mean distance from an instance to the other bag's nearest, over both bags.
        chamfer: the same for each bag on its own, and then the mean of the two.
        maximal: the largest such distance (the classical Hausdorff distance).
        minimal: the closest pair.
        minmax: min over the first bag of max over the second. Not symmetric, and not zero from
            a bag to itself.

    Args:
        a, b: sequences of (instances, features) arrays.
        kind: one of the kinds above, a function of two bags, or a `BagDistance`.

    Example:
        >>> bag_distances([[[0], [4]]], [[[1]]], "maximal").tolist()
        [[3.0]]
    """
    distance, first = as_distance(kind), as_bags(a)
    second = first if b is None else as_bags(b)
    require_same_features(second, first[0].shape[1])
    check_memory(16 * len(first) * len(second), f"A {len(first):,} × {len(second):,} matrix")
    with naming(first), naming(second, "the second list's bag"):
        return distance.matrix(first, second)


def as_distance(kind: Any) -> UsableDistance:
    """The object behind a name, or a user's distance in its guard."""
    if isinstance(kind, UsableDistance) and type(kind).__module__.startswith(__name__):
        return kind
    if not callable(kind):
        require_choice("bag distance", kind, OFFERED_DISTANCES)
        return _ours(kind) if kind in DISTANCES else _from_file(kind)
    # A guard's key is its own, so those who are to share distances must get the same guard.
    if workspace := active_workspace():
        return workspace.cached(key_of("guard", id(kind)), lambda: OwnDistance(kind))
    return OwnDistance(kind)


def as_setting(kind: Any) -> Distance:
    """A distance in the form that keys are made of: ours by name, and any other in its guard."""
    distance = as_distance(kind)
    return distance if isinstance(distance, OwnDistance) else distance.name


@cache
def _ours(name: str) -> UsableDistance:
    found: UsableDistance = resolve_name(f"{__name__}.{name}:{name.capitalize()}")()
    return found


def _guarded(found: Any, place: str) -> OwnDistance:
    if not callable(found):
        where, _, name = place.rpartition(":")
        raise MIMLError(f"{where} has no function or BagDistance named {name}.")
    return OwnDistance(found() if isinstance(found, type) else found, place)


def _refuse(place: str, fault: str) -> NoReturn:
    raise MIMLError(f"The distance {place} cannot be loaded. {fault}")


_from_file = loader(_guarded, _refuse)
