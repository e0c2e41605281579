"""Least squares from a Gram matrix that may be singular."""

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.linalg.lapack import dpstrf

from miml_core.datasets.bags import Floats

_SINGULAR_BELOW = 1e-11


class PseudoInverse:
    """The pseudo-inverse of a positive semidefinite matrix, kept as its pivoted Cholesky factor.

    That takes a thirtieth of the time of an SVD. `independent` are the rows that the factor is of,
    and the columns of `null` span what the matrix maps to 0, apart from its rows of zeros.
    """

    def __init__(self, gram: Floats) -> None:
        """Factor a Gram matrix, which may be overwritten."""
        diagonal = gram.diagonal().copy()
        tolerance = _SINGULAR_BELOW * diagonal.max()
        pivoted, order, rank, info = dpstrf(gram, tol=tolerance, overwrite_a=True)
        if info < 0:  # 1 only says that the matrix is singular
            raise np.linalg.LinAlgError(f"LAPACK refused argument {-info} of dpstrf.")
        factor = np.asfortranarray(pivoted[:rank, :rank])
        independent, rest = np.split(order.astype(np.intp) - 1, [rank])
        dependent = np.flatnonzero(diagonal[rest])
        null = np.zeros((len(gram), len(dependent)))
        if len(dependent):
            null[independent] = -solve_triangular(
                factor, pivoted[:rank, rank + dependent], check_finite=False
            )
            null[rest[dependent], np.arange(len(dependent))] = 1
            null = np.linalg.qr(null)[0]
        self.factor, self.independent, self.null = factor, independent, null

    def times(self, columns: Floats) -> Floats:
        """Solve for each column: the shortest among the least-squares solutions."""
        solutions, right = np.zeros(columns.shape), self._off_the_null(columns)[self.independent]
        solutions[self.independent] = cho_solve((self.factor, False), right, check_finite=False)
        return self._off_the_null(solutions)

    def _off_the_null(self, columns: Floats) -> Floats:
        return columns - self.null @ (self.null.T @ columns) if self.null.size else columns
