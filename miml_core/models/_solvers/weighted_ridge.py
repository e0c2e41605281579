"""Ridge regression on the same features again and again, under weights that change little."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from miml_core._runtime.progress import check
from miml_core.datasets.bags import Floats

_ROWS_IN_CACHE, _ROWS_OF_A_PASS = 1024, 256
_ITERATED_FROM_FEATURES, _MOST_INVERSE_VALUES = 100, 8_000_000
# The relative error at which a solution is as good as single precision can make it.
_SMALL_ENOUGH = 2e-6
_STALE_AFTER_STEPS, _MOST_STEPS = 9, 25


class WeightedRidge:
    """A ridge regression that is solved again whenever the instances' weights change.

    `features` are in single precision, and each column of `targets` has weights of its own.
    Forming a column's Gram matrix takes as long as some thirty steps of conjugate gradients. So the
    inverses of earlier weights' matrices guide those steps, until they no longer fit.
    """

    def __init__(self, features: Floats, targets: Floats, ridge: float) -> None:
        self.features, self.targets, self.ridge = features, targets, ridge
        size = features.shape[1]
        self._iterates = (
            size >= _ITERATED_FROM_FEATURES and targets.shape[1] * size**2 <= _MOST_INVERSE_VALUES
        )
        self._inverses: Floats | None = None
        self._solution = np.zeros((size, targets.shape[1]))

    def solve(self, weights: Floats) -> np.ndarray:
        """Return the (features, targets) coefficients under these (instances, targets) weights."""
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
            if self._iterates:
                inverses.append(np.linalg.inv(gram))
        self._inverses = np.array(inverses) if inverses else None

    def _iterate(self, inverses: Floats, weights: Floats, moments: Floats) -> bool:
        """Go on from the last solution, with all columns as one system, and say if it converged."""
        single_weights, shape, iterates = weights.astype(np.float32), moments.shape, list[Floats]()
        # Each column counts alike, however small its weights.
        sizes = np.linalg.norm(moments, axis=0) + np.finfo(float).tiny

        def operator(times: Callable[[Floats], Floats]) -> LinearOperator:
            square = moments.size, moments.size
            return LinearOperator(square, lambda x: times(x.reshape(shape)).ravel(), dtype=float)

        solution, unconverged = cg(
            operator(lambda columns: self._times_gram(columns, single_weights)),
            (moments / sizes).ravel(),
            (self._solution / sizes).ravel(),
            rtol=_SMALL_ENOUGH,
            maxiter=_MOST_STEPS,
            M=operator(lambda columns: (inverses @ columns.T[:, :, None])[:, :, 0].T),
            callback=iterates.append,
        )
        self._solution = solution.reshape(shape) * sizes
        self._inverses = inverses if len(iterates) <= _STALE_AFTER_STEPS else None
        return not unconverged

    def _times_gram(self, columns: Floats, weights: np.ndarray) -> Floats:
        single_columns, product = columns.astype(np.float32), self.ridge * columns.T
        for start in range(0, len(weights), _ROWS_OF_A_PASS):
            rows = self.features[start : start + _ROWS_OF_A_PASS]
            product += (rows @ single_columns * weights[start : start + _ROWS_OF_A_PASS]).T @ rows
        return product.T
