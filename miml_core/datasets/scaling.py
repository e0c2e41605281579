"""Feature scaling. It sees no labels and is applied once to a whole set."""

from dataclasses import dataclass

import numpy as np

from miml_core._runtime.errors import require_choice
from miml_core.datasets.bags import Bags, CheckedBags, Floats, as_bags, bag_sizes, unstack
from miml_core.datasets.choices import SCALINGS


@dataclass(frozen=True)
class Scaler:
    """A scaling fitted to one set, which new bags can go through too."""

    offset: Floats | float = 0.0
    spread: Floats | float = 1.0
    unit_length: bool = False

    @classmethod
    def fit(cls, bags: Bags, scaling: str) -> "Scaler":
        require_choice("scaling", scaling, SCALINGS)
        if scaling in ("none", "unit"):
            return cls(unit_length=scaling == "unit")
        instances = np.concatenate(bags)
        low, extent = instances.min(axis=0), np.ptp(instances, axis=0)
        # Judged by extent: a constant feature's deviation can be rounding noise and not zero.
        varies = extent > 0
        if scaling == "minmax":
            return cls(low, np.where(varies, extent, 1.0))
        return cls(
            np.where(varies, instances.mean(axis=0), low),
            np.where(varies, instances.std(axis=0), 1.0),
        )

    def transform(self, bags: Bags) -> CheckedBags:
        instances = (np.concatenate(bags) - self.offset) / self.spread
        if self.unit_length:
            lengths = np.linalg.norm(instances, axis=1, keepdims=True)
            instances /= np.where(lengths > 0, lengths, 1.0)
        return CheckedBags(unstack(instances, bag_sizes(bags)))


def scale_bags(bags: Bags, scaling: str) -> Bags:
    """Scale a whole set by its own statistics.

    The scaling is fitted anew to whatever it gets, so new bags put through it do not match the
    training bags, and a model scores them badly. For those, put a `BagScaler` in a pipeline.

    Args:
        bags: (instances, features) arrays.
        scaling: "none", "minmax" or "standard" (per feature), or "unit" (per instance).

    Example:
        >>> [bag.tolist() for bag in scale_bags([[[0], [5]], [[10]]], "minmax")]
        [[[0.0], [0.5]], [[1.0]]]
    """
    bags = as_bags(bags)
    return Scaler.fit(bags, scaling).transform(bags)
