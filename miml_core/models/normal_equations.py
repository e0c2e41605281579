"""Least squares from a Gram matrix that may be singular."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrs, dpstrf, dtrtrs

from miml_core.datasets.bags import Floats, Indices

_SINGULAR_BELOW = 1e-11


@dataclass(frozen=True)
class PseudoInverse:
    """Of a symmetric matrix with no negative eigenvalue, as its pivoted Cholesky factor.

    That takes a thirtieth of the time of an SVD. `independent` are the rows that the factor is of,
    and the columns of `null` span what the matrix maps to 0, apart from its rows of zeros.
    """

    factor: Floats
    independent: Indices
    null: Floats

    @classmethod
    def of(cls, gram: Floats) -> "PseudoInverse":
        """`gram` is overwritten."""
        diagonal = gram.diagonal().copy()
        factor, order, rank, _ = dpstrf(gram.T, _SINGULAR_BELOW * diagonal.max(), 0, 1)
        independent, rest = np.split(order - 1, [rank])
        dependent = np.flatnonzero(diagonal[rest] > 0)
        square, null = (
            np.asfortranarray(factor[:rank, :rank]),
            np.zeros((len(gram), len(dependent))),
        )
        if len(dependent):
            null[independent] = -dtrtrs(square, factor[:rank, rank + dependent])[0]
            null[rest[dependent], np.arange(len(dependent))] = 1
            null = np.linalg.qr(null)[0]
        return cls(square, independent, null)

    def times(self, columns: Floats) -> Floats:
        """The shortest solutions among the best."""
        found = np.zeros(columns.shape)
        if len(self.independent):
            right = self._off_the_null(columns)[self.independent]
            found[self.independent] = dpotrs(self.factor, right)[0]
        return self._off_the_null(found)

    def _off_the_null(self, columns: Floats) -> Floats:
        return columns - self.null @ (self.null.T @ columns) if self.null.size else columns
