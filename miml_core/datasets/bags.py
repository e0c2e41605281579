"""Bags and label matrices: their types, and the checks made on the way in."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from miml_core._runtime.errors import MIMLError

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]
Bags = Sequence[Floats]

# Squared distances, summed over features and instances, must not overflow.
LARGEST_VALUE = 1e100
TOO_LARGE = (
    f"which is too large: past ±{LARGEST_VALUE:g}, distances overflow. Correct it if it is a slip "
    "or stands for a missing value. Otherwise rescale that feature, say by taking its logarithm."
)
_VALUES_A_STACK = 100_000


class CheckedBags(tuple[Floats, ...]):
    """Bags known to be finite, non-empty float64 arrays of one width."""

    __slots__ = ()


def as_bags(bags: Any, ids: Sequence[str] | None = None) -> CheckedBags:
    """Check any sequence of 2-D arrays. Messages name a bag by `ids`, or by its index."""
    if isinstance(bags, CheckedBags):
        return bags

    def named(index: int) -> str:
        return f"Bag {index}" if ids is None else f"Bag {ids[index]!r}"

    arrays: list[Floats] = []
    for index, bag in enumerate(bags):
        try:
            array = np.asarray(bag, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise MIMLError(f"{named(index)} is not a rectangular table of numbers.") from error
        if array.size == 0:
            raise MIMLError(f"{named(index)} is empty. Give it an instance or remove it.")
        if array.ndim != 2:
            raise MIMLError(
                f"{named(index)} has shape {array.shape}; a bag is (instances, features)."
            )
        if arrays and array.shape[1] != arrays[0].shape[1]:
            raise MIMLError(
                f"{named(index)} has {array.shape[1]} features, but the first bag has "
                f"{arrays[0].shape[1]}. Give every instance the same features."
            )
        arrays.append(array)
    if not arrays:
        raise MIMLError("There are no bags. At least one is needed.")
    for some, stacked in in_stacks(arrays):
        if not np.abs(stacked).max() <= LARGEST_VALUE:
            for index in range(some.start, some.stop):
                _check_values(arrays[index], named(index))
    return CheckedBags(arrays)


def _check_values(bag: Floats, name: str) -> None:
    if not len(faulty := np.argwhere(~(np.abs(bag) <= LARGEST_VALUE))):
        return
    row, column = faulty[0]
    value, place = bag[row, column], f"{name}, instance {row + 1}, feature {column + 1}"
    if np.isnan(value):
        raise MIMLError(f"{place} is missing (nan). Fill it in or remove the instance.")
    if np.isinf(value):
        raise MIMLError(f"{place} is infinite. Put a finite number there or remove the instance.")
    raise MIMLError(f"{place} is {value}, {TOO_LARGE}")


def as_labels(labels: Any, n_bags: int | None = None) -> Bools:
    """A (bags, labels) boolean matrix from booleans, 0/1 or ±1, dense or sparse."""
    values = dense(labels)
    if values.ndim != 2 or values.shape[1] == 0 or n_bags not in (None, len(values)):
        rows = "bags" if n_bags is None else n_bags
        raise MIMLError(f"Labels have shape {values.shape}; expected ({rows}, labels).")
    if values.dtype == bool:
        return values
    present = values == 1
    if not ((present | (values == 0)).all() or (present | (values == -1)).all()):
        raise MIMLError("Labels must be all booleans, all 0/1 or all ±1.")
    return np.asarray(present)


def dense(labels: Any) -> NDArray[Any]:
    return np.asarray(labels.toarray() if hasattr(labels, "toarray") else labels)


def require_same_features(bags: Bags, expected: int) -> None:
    if bags[0].shape[1] != expected:
        raise MIMLError(f"These bags have {bags[0].shape[1]} features; expected {expected}.")


def have_length_one(bags: Bags) -> bool:
    """Tell whether every instance has, as exactly as half precision or three decimals allow."""
    lengths = (np.linalg.norm(stacked, axis=1) for _, stacked in in_stacks(bags))
    return bags[0].shape[1] > 1 and all((abs(some - 1) < 0.005).all() for some in lengths)


def bag_sizes(bags: Bags) -> Indices:
    return np.fromiter(map(len, bags), dtype=np.intp, count=len(bags))


def bag_starts(sizes: Indices) -> Indices:
    """Each bag's first row among the stacked instances."""
    return np.cumsum(sizes) - sizes


def unstack(instances: NDArray[Any], sizes: Indices) -> list[Any]:
    """Cut stacked rows back into bags, as views."""
    ends = np.cumsum(sizes).tolist()
    return [instances[end - size : end] for end, size in zip(ends, sizes.tolist(), strict=True)]


def in_stacks(bags: Bags) -> Iterator[tuple[slice, Floats]]:
    """Runs of bags with their stacked instances: quicker than bag by bag, and smaller than all."""
    start = n_values = 0
    for end, bag in enumerate(bags, 1):
        n_values += bag.size
        if n_values >= _VALUES_A_STACK or end == len(bags):
            yield slice(start, end), np.concatenate(bags[start:end])
            start, n_values = end, 0


def take(bags: Bags, indices: Any) -> CheckedBags:
    """Some of already checked bags."""
    return CheckedBags(bags[index] for index in np.asarray(indices).tolist())
