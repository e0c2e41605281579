"""Ridge regression on the same features again and again, under weights that change little."""

from typing import Any

import numpy as np

from miml_core._runtime.progress import check
from miml_core.datasets.bags import Floats

_ROWS_IN_CACHE, _ROWS_OF_A_PASS = 1024, 256
_ITERATED_FROM_FEATURES, _MOST_INVERSE_VALUES = 100, 8_000_000
# The squared error at which a solution is as good as single precision can make it.
_SMALL_ENOUGH = 1e-10
_STALE_AFTER_STEPS, _MOST_STEPS = 9, 25


class WeightedRidge:
    """`features` are in single precision, and each column of `targets` has weights of its own.

    Forming a column's Gram matrix takes as long as some thirty steps of conjugate gradients. So the
    inverses of earlier weights' matrices guide those steps, until they no longer fit.
    """

    def __init__(self, features: Any, targets: Floats, ridge: float) -> None:
        self.features, self.targets, self.ridge = features, targets, ridge
        size = features.shape[1]
        self._iterates = (
            size >= _ITERATED_FROM_FEATURES and targets.shape[1] * size**2 <= _MOST_INVERSE_VALUES
        )
        self._inverses: Floats | None = None
        self._solution = np.zeros((size, targets.shape[1]))

    def solve(self, weights: Floats) -> Any:
        moments = self.features.T @ (weights * self.targets).astype(np.float32)
        if self._inverses is None or not self._iterate(self._inverses, weights, moments):
            self._solve_afresh(weights, moments)
        return self._solution.astype(np.float32)

    def _solve_afresh(self, weights: Floats, moments: Floats) -> None:
        inverses = []
        for column, roots in enumerate(np.sqrt(weights.T).astype(np.float32)):
            check()
            gram = self.ridge * np.eye(self.features.shape[1])
            for start in range(0, len(roots), _ROWS_IN_CACHE):
                rows = slice(start, start + _ROWS_IN_CACHE)
                weighted = self.features[rows] * roots[rows, None]
                gram += weighted.T @ weighted
            self._solution[:, column] = np.linalg.solve(gram, moments[:, column])
            inverses += [np.linalg.inv(gram)] if self._iterates else []
        self._inverses = np.array(inverses) if inverses else None

    def _iterate(self, inverses: Floats, weights: Floats, moments: Floats) -> bool:
        """From the last solution. Whether it has come close enough."""
        single = weights.astype(np.float32)

        def guided(columns: Floats) -> Floats:
            return (inverses @ columns.T[:, :, None])[:, :, 0].T

        enough = _SMALL_ENOUGH * (moments * guided(moments)).sum(axis=0)
        rest = moments - self._times_gram(self._solution, single)
        direction = guided(rest)
        error = (rest * direction).sum(axis=0)
        for count in range(_MOST_STEPS):
            if (error <= enough).all():
                self._inverses = inverses if count <= _STALE_AFTER_STEPS else None
                return True
            image = self._times_gram(direction, single)
            length = _ratio(error, (direction * image).sum(axis=0))
            self._solution += length * direction
            rest -= length * image
            before, error = error, (rest * (hint := guided(rest))).sum(axis=0)
            direction = hint + _ratio(error, before) * direction
        return False

    def _times_gram(self, columns: Floats, weights: Any) -> Floats:
        single, found = columns.astype(np.float32), self.ridge * columns.T
        for start in range(0, len(weights), _ROWS_OF_A_PASS):
            some = self.features[start : start + _ROWS_OF_A_PASS]
            found += (some @ single * weights[start : start + _ROWS_OF_A_PASS]).T @ some
        return found.T


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
