"""Merging a bag's instances into one row."""

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices, bag_sizes, bag_starts

# Values this close, as a share of their size, differ only by rounding.
_ROUNDING = 1e-11


def bag_means(rows: Floats, sizes: Indices) -> Floats:
    """Average `rows`, which has one row for each instance, over each bag."""
    return np.add.reduceat(rows, bag_starts(sizes), dtype=float) / sizes[:, None]


def bag_maxima(rows: Floats, sizes: Indices) -> Floats:
    return np.maximum.reduceat(rows, bag_starts(sizes))


def first_maxima(values: Floats, sizes: Indices) -> Indices:
    """Find the row of each bag's highest value, the first among equals."""
    highest = np.flatnonzero(values == bag_maxima(values, sizes).repeat(sizes))
    return highest[np.searchsorted(highest, bag_starts(sizes))]


def pool_bags(bags: Bags) -> Floats:
    """Describe each bag by one row: every feature's mean, then minimum, then maximum."""
    instances, sizes = np.concatenate(bags), bag_sizes(bags)
    minima = np.minimum.reduceat(instances, bag_starts(sizes))
    return np.hstack([bag_means(instances, sizes), minima, bag_maxima(instances, sizes)])


def middle_and_spread(rows: Floats) -> tuple[Floats, Floats]:
    """Compute each column's median, and how far its other values typically lie from it, or 0."""
    middle = np.median(rows, axis=0)
    gaps = abs(rows - middle)
    gaps = np.ma.masked_where(gaps <= _ROUNDING * abs(middle), gaps)
    return middle, np.ma.median(gaps, axis=0).filled(0)
