"""Paired t-tests of two algorithms: over several folds, and within a single split."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from miml_core.datasets.bags import Floats, Indices
from miml_core.evaluation.fold_results import FoldResult
from miml_core.models.measures import Answers, Measure

LEVEL = 0.05
# Differences this small come from the order of a sum, and not from the algorithms.
_ROUNDING = 1e-12
_MOST_BLOCKS = 100


def paired_t_test(gaps: Floats, test_to_train: float = 0.0, most_units: float = np.inf) -> float:
    """Give the two-sided p-value of the folds' differences.

    `test_to_train` is test bags over training bags. It makes this Nadeau and Bengio's corrected
    test, which allows for folds that share training bags. `most_units` is how many groups or bags
    there are, since more folds than that add no information.
    """
    n = len(gaps)
    error = np.sqrt((1 / n + test_to_train) * gaps.var(ddof=1))
    return _p_value(gaps.mean(), error, min(n, most_units))


def _p_value(gap: float, error: float, n: float) -> float:
    if abs(gap) < _ROUNDING:
        return 1.0
    if error < _ROUNDING:  # all n differences are equal, so only their signs are evidence
        return float(2.0 ** (1 - n))
    return float(2 * stdtr(n - 1, -abs(gap) / error))


def jackknife(
    pair: Sequence[FoldResult], measure: Measure, units: Indices, test_to_train: float, seed: int
) -> tuple[float, float, float]:
    """Test the first result against the second, by leaving out each unit of their bags in turn.

    Gives the ends of the difference's 95% interval, and its two-sided p-value. `units` numbers
    each test bag's group, or the bag itself, from 0. Past a hundred units, they are dealt into
    that many blocks. The variance grows by the share `test_to_train`, since other training bags
    would have given other models.
    """
    blocks = np.random.default_rng(seed).permutation(units.max() + 1)[units] % _MOST_BLOCKS
    scores = np.array([result.scores for result in pair])
    predicted = np.array([result.predicted for result in pair])

    def gap_on(bags: Indices) -> float:
        first, second = measure.of(
            Answers(pair[0].labels[bags], scores[:, bags], predicted[:, bags])
        )
        return float(first - second)

    gap, n = gap_on(np.arange(len(units))), blocks.max() + 1
    others = np.array([gap_on(np.flatnonzero(blocks != block)) for block in range(n)])
    if np.isnan(others).any():  # the measure rests on a single unit
        return np.nan, np.nan, np.nan
    error = np.sqrt((n - 1) * others.var() * (1 + test_to_train))
    # A few large groups among small ones count for fewer than their number (Kish).
    worth = len(blocks) ** 2 / (np.bincount(blocks) ** 2).sum()
    margin = stdtrit(worth - 1, 1 - LEVEL / 2) * error if error >= _ROUNDING else np.nan
    return gap - margin, gap + margin, _p_value(gap, error, worth)


def holm(p_values: Floats) -> Floats:
    """Raise p-values by Holm's method, so that the level holds for all their tests together."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    raised = np.full(len(p_values), np.nan)
    raised[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return raised.clip(max=1)
