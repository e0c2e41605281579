"""Bags and label matrices: their types, and the checks made on the way in."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from miml_core._runtime.errors import MIMLError

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]
Bags = Sequence[Floats]
"""Bags that came in single precision stay in it, although their type does not say so."""

# Squared distances, summed over features and instances, must not overflow.
LARGEST_VALUE = np.float64(1e100)
TOO_LARGE = (
    f"which is too large: past ±{LARGEST_VALUE:g}, distances overflow. Correct it if it is a slip "
    "or stands for a missing value. Otherwise rescale that feature, say by taking its logarithm."
)


class CheckedBags(tuple[Floats, ...]):
    """Bags known to be finite, non-empty float64 or float32 arrays of one width."""

    __slots__ = ()


def as_bags(bags: Iterable[ArrayLike], ids: Sequence[str] | None = None) -> CheckedBags:
    """Check any sequence of 2-D arrays. Messages name a bag by `ids`, or by its index."""
    if isinstance(bags, CheckedBags):
        return bags

    def error_in(index: int, fault: str) -> MIMLError:
        return MIMLError(f"Bag {index if ids is None else ids[index]!r}{fault}")

    arrays: list[Floats] = []
    for index, bag in enumerate(bags):
        try:
            array = np.asarray(bag)
            array = array.astype("f4" if array.dtype.char in "ef" else float, copy=False)
        except (TypeError, ValueError) as error:
            raise error_in(index, " is not a rectangular table of numbers.") from error
        if array.size == 0:
            raise error_in(index, " is empty. Give it an instance or remove it.")
        if array.ndim != 2:
            raise error_in(index, f" has shape {array.shape}; a bag is (instances, features).")
        if arrays and array.shape[1] != arrays[0].shape[1]:
            raise error_in(
                index,
                f" has {array.shape[1]} features, but the first bag has {arrays[0].shape[1]}. "
                "Give every instance the same features.",
            )
        arrays.append(array)
    if not arrays:
        raise MIMLError("There are no bags. At least one is needed.")
    if not all(abs(stacked).max() <= LARGEST_VALUE for _, stacked in in_stacks(arrays)):
        for index, array in enumerate(arrays):
            for row, column in np.argwhere(~(abs(array) <= LARGEST_VALUE)):
                place = f", instance {row + 1}, feature {column + 1}"
                raise error_in(index, f"{place} is {_describe_unusable(array[row, column])}")
    return CheckedBags(arrays)


def _describe_unusable(value: float) -> str:
    if np.isnan(value):
        return "missing (nan). Fill it in or remove the instance."
    if np.isinf(value):
        return "infinite. Put a finite number there or remove the instance."
    return f"{value}, {TOO_LARGE}"


def as_labels(labels: ArrayLike, n_bags: int | None = None) -> Bools:
    """Make a (bags, labels) boolean matrix from booleans, 0/1 or ±1, dense or sparse."""
    values = dense(labels)
    if values.ndim != 2 or values.shape[1] == 0 or n_bags not in (None, len(values)):
        rows = "bags" if n_bags is None else n_bags
        raise MIMLError(f"Labels have shape {values.shape}; expected ({rows}, labels).")
    if values.dtype == bool:
        return values
    present = values == 1
    if not ((present | (values == 0)).all() or (present | (values == -1)).all()):
        raise MIMLError("Labels must be all booleans, all 0/1 or all ±1.")
    return present


def dense(labels: ArrayLike) -> NDArray:
    """Make an array of a matrix that may be sparse."""
    return np.asarray(labels.toarray() if hasattr(labels, "toarray") else labels)


def require_same_features(bags: Bags, expected: int) -> None:
    """Raise MIMLError unless the bags have the expected number of features."""
    if bags[0].shape[1] != expected:
        raise MIMLError(f"These bags have {bags[0].shape[1]} features; expected {expected}.")


def have_length_one(bags: Bags) -> bool:
    """Tell whether every instance has length 1, as nearly as half precision or 3 decimals allow."""
    return bags[0].shape[1] > 1 and all(
        abs(np.linalg.norm(stacked, axis=1) - 1).max() < 0.005 for _, stacked in in_stacks(bags)
    )


def bag_sizes(bags: Bags) -> Indices:
    """Count the instances of each bag."""
    return np.fromiter(map(len, bags), np.intp)


def bag_starts(sizes: Indices) -> Indices:
    """Return each bag's first row among the stacked instances."""
    return np.cumsum(sizes) - sizes


def unstack(instances: NDArray, sizes: Indices) -> list[NDArray]:
    """Cut stacked rows back into bags, as views."""
    ends = np.cumsum(sizes).tolist()
    return [instances[end - size : end] for end, size in zip(ends, sizes.tolist(), strict=True)]


def in_stacks(bags: Bags, values_per_stack: int = 100_000) -> Iterator[tuple[slice, Floats]]:
    """Yield runs of bags with their stacked instances, which is quick and needs little memory."""
    start = n_values = 0
    for end, bag in enumerate(bags, 1):
        n_values += bag.size
        if n_values >= values_per_stack or end == len(bags):
            yield slice(start, end), np.concatenate(bags[start:end])
            start, n_values = end, 0


def map_instances(function: Callable[[Floats], Floats], bags: Bags) -> CheckedBags:
    """Apply a function to stacked instances in double precision, and keep the bags' own."""
    mapped = []
    for run, instances in in_stacks(bags):
        values = function(instances.astype(float)).astype(instances.dtype, copy=False)
        mapped += unstack(values, bag_sizes(bags[run]))
    return CheckedBags(mapped)


def take(bags: Bags, indices: ArrayLike) -> CheckedBags:
    """Select some bags from those that are already checked."""
    return CheckedBags(bags[index] for index in np.asarray(indices).tolist())
