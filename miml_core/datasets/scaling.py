"""Feature scaling. It sees no labels and is applied once to a whole set."""

from dataclasses import dataclass

import numpy as np

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.datasets.bags import (
    Bags,
    Bools,
    CheckedBags,
    Floats,
    as_bags,
    in_stacks,
    map_instances,
)
from miml_core.datasets.choices import SCALINGS

_LEAST_EXTENT = 1e-100
_SINGLE_PRECISION_STEPS = 2.5 * 2.0**-23


@dataclass(frozen=True)
class Scaler:
    """A scaling fitted to one set, which new bags can go through too.

    It subtracts `offset`, divides by `spread`, and then may bring each instance to unit length.
    The features that are marked as `noise` vary only by rounding, and become 0.
    """

    offset: Floats | float = 0.0
    spread: Floats | float = 1.0
    unit_length: bool = False
    noise: Bools | bool = False

    @classmethod
    def fit(cls, bags: Bags, scaling: str) -> "Scaler":
        """Fit one of `SCALINGS`, to some bags at a time so that a large set is never copied."""
        require_choice("scaling", scaling, SCALINGS)
        if scaling == "unit":
            return cls(unit_length=True)
        ends = np.vstack([(stack.min(axis=0), stack.max(axis=0)) for _, stack in in_stacks(bags)])
        low, extent = ends.min(axis=0).astype(float), np.ptp(ends.astype(float), axis=0)
        if scaling == "none":
            if 0 < extent.max() < _LEAST_EXTENT:
                raise MIMLError(
                    f"The values differ by at most {extent.max():.3g}, which is too little to take "
                    "distances of. Choose the standard or the min-max scaling."
                )
            return cls()
        noise = _rounding_noise(bags, low, extent)
        # Judged by extent, since a constant feature's deviation need not come out as zero.
        varies = ~noise & (extent > 0)
        if scaling == "minmax":
            return cls(low, np.where(varies, extent, 1), noise=noise)
        from sklearn.preprocessing import StandardScaler

        moments, unit = StandardScaler(), power_of_two(extent)
        for _, instances in in_stacks(bags):
            moments.partial_fit(instances / unit)
        offset = np.where(varies, moments.mean_ * unit, low)
        spread = np.where(varies, np.sqrt(moments.var_) * unit, 1)
        return cls(offset, spread, scaling == "cosine", noise)

    def transform(self, bags: Bags) -> CheckedBags:
        """Return scaled copies of the bags."""
        return map_instances(self._scaled, bags)

    def _scaled(self, instances: Floats) -> Floats:
        instances -= self.offset
        instances /= self.spread
        instances[:, np.flatnonzero(self.noise)] = 0
        return unit_length(instances) if self.unit_length else instances


def unit_length(instances: Floats) -> Floats:
    """Bring instances to length 1, except those that are all zeros."""
    instances = instances / power_of_two(abs(instances).max(axis=1, keepdims=True))
    lengths = np.linalg.norm(instances, axis=1, keepdims=True)
    return instances / np.where(lengths > 0, lengths, 1)


def power_of_two(sizes: Floats) -> Floats:
    """Return a power of two near each size.

    Dividing by it is exact, and keeps the squares of tiny values from vanishing.
    """
    return np.ldexp(1.0, np.frexp(sizes)[1])


def _rounding_noise(bags: Bags, low: Floats, extent: Floats) -> Bools:
    """Mark the features whose values are two or three neighbors in single precision.

    Whole numbers never count as that.
    """
    noise = (extent > 0) & (extent < np.minimum(1, _SINGLE_PRECISION_STEPS * abs(low)))
    for feature in np.flatnonzero(noise):
        values = np.unique(np.concatenate([bag[:, feature] for bag in bags]))
        noise[feature] = len(values) == len(np.unique(values.astype(np.float32))) <= 3
    return noise


def scale_bags(bags: Bags, scaling: str) -> Bags:
    """Scale a whole set by its own statistics.

    The scaling is fitted anew to whatever it gets, so new bags put through it do not match the
    training bags, and a model scores them badly. For those, put a `BagScaler` in a pipeline.

    Parameters
    ----------
    bags : sequence of array-like of shape (n_instances, n_features)
        The bags to scale.
    scaling : {"none", "minmax", "standard", "unit", "cosine"}
        Whether to bring each feature into the range from 0 to 1 ("minmax") or to mean 0 and
        deviation 1 ("standard"), or each instance to length 1 ("unit"). "cosine" is "standard"
        and then "unit".

    Returns
    -------
    tuple of ndarray of shape (n_instances, n_features)
        The scaled bags.

    Examples
    --------
    >>> [bag.tolist() for bag in scale_bags([[[0], [5]], [[10]]], "minmax")]
    [[[0.0], [0.5]], [[1.0]]]
    """
    bags = as_bags(bags)
    return Scaler.fit(bags, scaling).transform(bags)
