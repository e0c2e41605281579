"""Least squares from a Gram matrix that may be singular."""

from dataclasses import dataclass

import numpy as np

from miml_core.datasets.bags import Floats, Indices
from miml_core.models.lapack import pivoted_cholesky, solved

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
        """`gram` may be overwritten."""
        diagonal = gram.diagonal().copy()
        factor, order, rank = pivoted_cholesky(gram, _SINGULAR_BELOW * diagonal.max())
        independent, rest = order[:rank], order[rank:]
        dependent = np.flatnonzero(diagonal[rest])
        null = np.zeros((len(gram), len(dependent)))
        if len(dependent):
            null[independent] = -solved(factor, factor[:rank, rank + dependent], both_ways=False)
            null[rest[dependent], np.arange(len(dependent))] = 1
            null = np.linalg.qr(null)[0]
        return cls(factor, independent, null)

    def times(self, columns: Floats) -> Floats:
        """The shortest solutions among the best."""
        found, right = np.zeros(columns.shape), self._off_the_null(columns)[self.independent]
        found[self.independent] = solved(self.factor, right, both_ways=True)
        return self._off_the_null(found)

    def _off_the_null(self, columns: Floats) -> Floats:
        return columns - self.null @ (self.null.T @ columns) if self.null.size else columns
