"""What stands among the instances and is no measurement: padding, and missing values."""

from collections.abc import Sequence

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Bools, Floats, bag_sizes, in_stacks
from miml_core.io.iterables import without
from miml_core.io.names import listed, quoted
from miml_core.io.options import option_name
from miml_core.io.report import warn
from miml_core.io.request import ReadRequest

MISSING_ADVICE = f"or set {option_name('missing')} to drop or fill"
_CODES_FOR_MISSING = (-999, -9999)


def without_gaps(
    bags: dict[str, Floats], names: Sequence[str], is_export: bool, request: ReadRequest
) -> dict[str, Floats]:
    """Drop any padding, and refuse, drop or fill in missing values. A bag may lose all it has."""
    if not is_export:
        bags = _without_padding(bags)
    arrays = [*bags.values()]
    if all(
        np.isfinite(stack).all() and not np.isin(stack.min(axis=0), _CODES_FOR_MISSING).any()
        for _, stack in in_stacks(arrays)
    ):
        return bags
    instances = np.concatenate(arrays) * 1.0  # whole numbers have no NaN
    ends = bag_sizes(arrays).cumsum()
    known = np.concatenate(request.like.bags) if request.like else instances
    lacking = []
    for feature in checking(range(len(names))):
        values = instances[:, feature]
        name = names[feature]
        gaps = _gaps(values)
        if not gaps.any():
            continue
        row = gaps.argmax()
        bag = ends.searchsorted(row, "right")
        instance = row - ends[bag] + len(arrays[bag]) + 1
        problem = (
            f"Bag {quoted([*bags][bag])}, instance {instance}, has {values[row]:g} for "
            f"{quoted(name)}, which stands for a missing value. Put a number there, "
            f"{MISSING_ADVICE}."
        )
        if not request.missing:
            if not is_export:  # which must open as it was written
                raise MIMLError(problem)
            warn(problem)
            continue
        if gaps.all() and not request.like:
            raise MIMLError(f"{quoted(name)} has no value at all. Leave it out.")
        values[gaps] = np.nan
        if request.missing == "fill":
            values[gaps] = np.nanmedian(known[:, feature])
        lacking.append(name)
    whole = (bag[~np.isnan(bag).any(axis=1)] for bag in np.split(instances, ends[:-1]))
    kept = {id_: bag for id_, bag in zip(bags, whole, strict=True) if len(bag)}
    if n_dropped := len(instances) - sum(map(len, kept.values())):
        warn(
            f"Dropped {n_dropped:,} instances that lack a value of {listed(lacking, 6)}. Bags "
            f"that are left without any: {listed(without(bags, kept), 6) or 'none'}."
        )
    elif lacking:
        warn(f"Filled in the missing values of {listed(lacking, 6)} with the median.")
    return kept


def _gaps(values: Floats) -> Bools:
    """Find what is not finite, and a code that lies far below a feature's other values."""
    gaps = ~np.isfinite(values)
    lowest = values[~gaps].min(initial=0)
    others = values[~gaps & (values > lowest)]
    if lowest in _CODES_FOR_MISSING and len(others) and others.min() - lowest >= np.ptp(others):
        gaps |= values == lowest
    return gaps


def _without_padding(bags: dict[str, Floats]) -> dict[str, Floats]:
    """Drop the rows of zeros that bring all bags to one size. They stand only at a bag's end."""
    arrays = bags.values()
    if len({*map(len, arrays)}) > 1 or np.any([bag[-1] for bag in arrays], axis=1).all():
        return bags
    is_filled = np.array([bag.any(axis=1) for bag in arrays])
    if not is_filled[:, 0].all() or (is_filled[:, 1:] > is_filled[:, :-1]).any():
        return bags
    warn(f"Dropped {(~is_filled).sum():,} rows of zeros that pad the bags to one size.")
    return {id_: bags[id_][:size] for id_, size in zip(bags, is_filled.sum(axis=1), strict=True)}
