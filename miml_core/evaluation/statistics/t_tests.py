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


def fold_error(gaps: Floats, test_to_train: float = 0.0) -> float:
    """Give the standard error of the mean of the folds' differences.

    `test_to_train` is test bags over training bags. It brings in Nadeau and Bengio's correction,
    which allows for folds that share training bags.
    """
    return float(np.sqrt((1 / len(gaps) + test_to_train) * gaps.var(ddof=1)))


def paired_t_test(gaps: Floats, test_to_train: float = 0.0) -> float:
    """Give the two-sided p-value of the folds' differences, corrected as in `fold_error`."""
    return t_test(gaps.mean(), fold_error(gaps, test_to_train), len(gaps))[0]


def t_test(gap: float, error: float, n: float, level: float = LEVEL) -> tuple[float, float]:
    """Give the two-sided p-value of a difference that rests on n units, and its margin."""
    if abs(gap) < _ROUNDING:
        gap = 0
    if error < _ROUNDING:  # all n differences are equal, so only their signs are evidence
        return 2.0 ** (1 - n) if gap else 1.0, np.nan
    return 2 * stdtr(n - 1, -abs(gap) / error), stdtrit(n - 1, 1 - level / 2) * error


def jackknife(
    pair: Sequence[FoldResult], measure: Measure, units: Indices, test_to_train: float, seed: int
) -> tuple[float, float]:
    """Give the standard error of two results' difference, and how many units it rests on.

    Each unit of their bags is left out in turn. `units` numbers each test bag's group, or the bag
    itself, from 0. Past a hundred units, they are dealt into that many blocks. The variance grows
    by the share `test_to_train`, since other training bags would have given other models. The
    error is NaN if the measure rests on a single unit.
    """
    blocks = np.random.default_rng(seed).permutation(units.max() + 1)[units] % _MOST_BLOCKS
    scores = np.array([result.scores for result in pair])
    predicted = np.array([result.predicted for result in pair])
    n, gaps = blocks.max() + 1, []
    for block in range(n):
        bags = blocks != block
        first, second = measure.of(
            Answers(pair[0].labels[bags], scores[:, bags], predicted[:, bags])
        )
        gaps.append(first - second)
    # A few large groups among small ones count for fewer than their number (Kish).
    worth = len(blocks) ** 2 / (np.bincount(blocks) ** 2).sum()
    return np.sqrt((n - 1) * np.var(gaps) * (1 + test_to_train)), worth


def holm(p_values: Floats) -> Floats:
    """Raise p-values by Holm's method, so that the level holds for all their tests together."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    raised = np.full(len(p_values), np.nan)
    raised[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return raised.clip(max=1)
