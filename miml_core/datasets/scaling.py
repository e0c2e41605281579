"""Feature scaling. It sees no labels and is applied once to a whole set."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.datasets.bags import Bags, Bools, CheckedBags, Floats, as_bags, bag_sizes, unstack
from miml_core.datasets.choices import SCALINGS

_VALUES_AT_ONCE = 4_000_000
_LEAST_EXTENT = 1e-100
_ROUNDING = 2.5 * 2.0**-23


@dataclass(frozen=True)
class Scaler:
    """A scaling fitted to one set, which new bags can go through too.

    The features that are not `kept` vary only by rounding, and become 0.
    """

    offset: Floats | float = 0.0
    spread: Floats | float = 1.0
    unit_length: bool = False
    kept: Bools | bool = True

    @classmethod
    def fit(cls, bags: Bags, scaling: str) -> "Scaler":
        require_choice("scaling", scaling, SCALINGS)
        if scaling == "unit":
            return cls(unit_length=True)
        # A few features at a time, so that no copy of a large set is needed.
        n_parts = ceil(sum(map(len, bags)) * bags[0].shape[1] / _VALUES_AT_ONCE)
        parts = np.array_split(np.arange(bags[0].shape[1]), min(n_parts, bags[0].shape[1]))
        found = (
            _statistics(
                np.concatenate([bag[:, own[0] : own[-1] + 1] for bag in bags], dtype=np.float64)
            )
            for own in parts
        )
        low, extent, mean, deviation, is_rounding = np.hstack(list(found))
        # Judged by extent: a constant feature's deviation can be rounding noise and not zero.
        kept = is_rounding == 0
        varies = kept & (extent > 0)
        if scaling == "minmax":
            return cls(low, np.where(varies, extent, 1.0), kept=kept)
        if scaling in ("standard", "cosine"):
            spread = np.where(deviation * varies > 0, deviation, 1.0)
            return cls(np.where(varies, mean, low), spread, scaling == "cosine", kept)
        if 0 < extent.max() < _LEAST_EXTENT:
            raise MIMLError(
                f"The values differ by at most {extent.max():.3g}, which is too little to take "
                "distances of. Choose the standard or the min-max scaling."
            )
        return cls()

    def transform(self, bags: Bags) -> CheckedBags:
        instances = np.concatenate(bags, dtype=np.float64)
        instances -= self.offset
        instances /= self.spread
        instances[:, np.flatnonzero(np.logical_not(self.kept))] = 0
        if self.unit_length:
            for part in np.array_split(instances, ceil(instances.size / _VALUES_AT_ONCE)):
                part /= power_of_two(np.abs(part).max(axis=1, keepdims=True))
                lengths = np.linalg.norm(part, axis=1, keepdims=True)
                part /= np.where(lengths > 0, lengths, 1.0)
        return CheckedBags(unstack(instances, bag_sizes(bags)))


def power_of_two(sizes: Floats) -> Floats:
    """Near each size. Dividing by it is exact, and keeps tiny values' squares from vanishing."""
    return np.ldexp(1.0, np.frexp(sizes)[1])


def _statistics(instances: Floats) -> Floats:
    low = instances.min(axis=0)
    extent, mean = instances.max(axis=0) - low, instances.mean(axis=0)
    # Two or three neighboring values of single precision. Whole numbers are never rounding.
    is_rounding = (extent > 0) & (extent < np.minimum(1, _ROUNDING * abs(mean)))
    for feature in np.flatnonzero(is_rounding):
        values = np.unique(instances[:, feature])
        is_rounding[feature] = len(values) <= 3 and len(np.unique(values.astype("f4"))) == len(
            values
        )
    instances /= (unit := power_of_two(extent))
    return np.array([low, extent, mean, instances.std(axis=0) * unit, is_rounding])


def scale_bags(bags: Bags, scaling: str) -> Bags:
    """Scale a whole set by its own statistics.

    The scaling is fitted anew to whatever it gets, so new bags put through it do not match the
    training bags, and a model scores them badly. For those, put a `BagScaler` in a pipeline.

    Args:
        bags: (instances, features) arrays.
        scaling: "none", "minmax" or "standard" (per feature), "unit" (per instance), or "cosine",
            which is "standard" and then "unit".

    Example:
        >>> [bag.tolist() for bag in scale_bags([[[0], [5]], [[10]]], "minmax")]
        [[[0.0], [0.5]], [[1.0]]]
    """
    bags = as_bags(bags)
    return Scaler.fit(bags, scaling).transform(bags)
