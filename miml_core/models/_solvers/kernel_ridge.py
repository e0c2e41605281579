"""Kernel ridge regression, with leave-one-out scores in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from miml_core._runtime.progress import check, steps
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.models.base import signed
from miml_core.models.ranking import label_ranking_precision

_COLUMNS_AT_ONCE = 64, 500


@dataclass(frozen=True)
class RidgeFit:
    """A kernel ridge regression, whose scores are `kernel @ weights + offsets`.

    `left_out` has each training bag's scores from a fit without it and its copies. `merit` is
    their average precision and, to settle ties, their negated squared error.
    """

    ridge: float
    weights: Floats
    offsets: Floats
    left_out: Floats
    merit: tuple[float, float]


def best_ridge_fit(
    kernel: Floats, labels: Bools, ridges: Sequence[float], units: Indices | None = None
) -> RidgeFit:
    """Fit each ridge against centered ±1 targets, and return the fit of highest merit.

    Bags with the same number in `units` are copies, and are left out together.
    """
    units = np.arange(len(kernel)) if units is None else units
    copied = np.flatnonzero(np.bincount(units)[units] > 1)
    is_copy, targets = np.arange(len(kernel))[:, None] == copied, signed(labels)
    offsets = targets.mean(axis=0)
    centered = targets - offsets
    right_sides = np.column_stack([centered, np.ones(len(kernel))])
    ridged = kernel.copy()

    def fit(ridge: float) -> RidgeFit:
        np.fill_diagonal(ridged, kernel.diagonal() + ridge)
        lower = _cholesky(ridged, ridge)
        solved = cho_solve((lower.T, False), right_sides, check_finite=False)
        weights = solved[:, :-1]
        # Leaving a bag out also moves the mean that the targets are centered on.
        recentering = solved[:, -1:] * centered / (len(kernel) - 1)
        errors = (weights + recentering) / _diagonal_of_inverse(lower)[:, None]
        columns = solve_triangular(lower, is_copy, lower=True, check_finite=False)
        for unit in np.unique(units[copied]):
            members, block = units == unit, columns[:, units[copied] == unit]
            shift = centered[members].sum(axis=0) / max(1, (~members).sum())
            errors[members] = np.linalg.solve(
                block.T @ block, weights[members] + solved[members, -1:] * shift
            )
        left_out = targets - errors
        # With one label there is nothing to rank, and the squared error decides.
        precision = np.nan_to_num(label_ranking_precision(labels, left_out))
        merit = round(float(precision), 12), -float((errors**2).mean())
        return RidgeFit(ridge, weights, offsets, left_out, merit)

    return max(map(fit, steps(ridges, "Picking the ridge")), key=attrgetter("merit"))


def _cholesky(ridged: Floats, ridge: float) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(ridged.T), np.float64)  # LAPACK's order
    except np.linalg.LinAlgError:  # rounding among wild bags has made an eigenvalue negative
        values, vectors = np.linalg.eigh(ridged)
        return np.linalg.cholesky(vectors * values.clip(ridge) @ vectors.T)


def _diagonal_of_inverse(lower: Floats) -> Floats:
    """Compute the diagonal of a matrix's inverse from its Cholesky factor.

    Taking some columns at a time skips the zeros above them. It also lets other threads run, since
    SciPy holds the interpreter's lock while it solves.
    """
    parts, step = [], np.clip(len(lower) // 8, *_COLUMNS_AT_ONCE)
    for start in range(0, len(lower), step):
        check()
        rest = lower[start:, start:]
        identity = np.eye(len(rest), min(len(rest), step), order="F")
        columns = solve_triangular(rest, identity, lower=True, overwrite_b=True, check_finite=False)
        parts.append(np.einsum("ij,ij->j", columns, columns))
    return np.concatenate(parts)
