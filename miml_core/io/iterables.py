"""Picking from and gathering any values."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K")


def first(values: Iterable[T | None]) -> T | None:
    """Return the first value that is neither None nor empty, if there is one."""
    return next(filter(None, values), None)


def only(values: Iterable[T], wanted: Iterable) -> list[T]:
    """List the values that are among the wanted ones, in their order."""
    return [*filter({*wanted}.__contains__, values)]


def without(values: Iterable[T], unwanted: Iterable) -> list[T]:
    """List the values that are not among the unwanted ones, in their order."""
    unwanted = set(unwanted)
    return [value for value in values if value not in unwanted]


def unique(values: Iterable[T]) -> list[T]:
    """List each value once, in the order in which they first appear."""
    return list(dict.fromkeys(values))


def grouped_by(key: Callable[[T], K], values: Iterable[T]) -> dict[K, list[T]]:
    """Gather values by their keys. Any other key gives an empty list."""
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return groups
