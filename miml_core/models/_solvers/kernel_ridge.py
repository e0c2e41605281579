"""Kernel ridge regression, with leave-one-out scores in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from miml_core.datasets.bags import Bools, Floats
from miml_core.models.base import signed
from miml_core.models.ranking import ranking_measures


@dataclass(frozen=True)
class RidgeFit:
    """Scores are kernel @ weights + offsets. `left_out` has each bag's from a fit without it.

    `merit` is their average precision and, to settle ties, their negated squared error.
    """

    ridge: float
    weights: Floats
    offsets: Floats
    left_out: Floats
    merit: tuple[float, float]


def best_ridge_fit(kernel: Floats, labels: Bools, ridges: Sequence[float]) -> RidgeFit:
    """The fit of highest merit against centered ±1. One eigendecomposition serves every ridge."""
    targets = signed(labels)
    offsets = targets.mean(axis=0)
    centered = targets - offsets
    values, vectors = np.linalg.eigh(kernel)
    projected, projected_ones, squares = vectors.T @ centered, vectors.sum(axis=0), vectors**2

    def fit(ridge: float) -> RidgeFit:
        inverted = 1 / (np.maximum(values, 0) + ridge)
        weights = vectors @ (inverted[:, None] * projected)
        # Leaving a bag out also moves the mean that the targets are centered on.
        weights_of_ones = vectors @ (inverted * projected_ones)
        recentering = weights_of_ones[:, None] * centered / (len(kernel) - 1)
        errors = (weights + recentering) / (squares @ inverted)[:, None]
        left_out = targets - errors
        # With one label there is nothing to rank, and the squared error decides.
        precision = np.nan_to_num(ranking_measures(labels, left_out)["average_precision"])
        merit = round(float(precision), 12), -float((errors**2).mean())
        return RidgeFit(ridge, weights, offsets, left_out, merit)

    return max(map(fit, ridges), key=lambda found: found.merit)
