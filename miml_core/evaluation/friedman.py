"""Do algorithms' ranks over several sets differ by more than chance?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from miml_core.evaluation.bootstrap import LEVEL

FEWEST_ALGORITHMS, FEWEST_SETS = 3, 2


@dataclass(frozen=True)
class RankTest:
    """Friedman's chi-squared `statistic` with its `p`, and Nemenyi's `critical_difference`.

    `alike` holds the longest runs of two or more algorithms, best first, that cannot be told apart:
    the bars of a critical-difference diagram. If Friedman's test finds nothing, one run holds all.
    """

    statistic: float
    p: float
    critical_difference: float
    alike: tuple[tuple[str, ...], ...]

    @property
    def is_significant(self) -> bool:
        return self.p < LEVEL


def rank_test(ranks: pd.DataFrame) -> RankTest | None:
    """`ranks` is algorithms by sets, with equals sharing their mean rank. None if too small."""
    from scipy.stats import chi2, studentized_range

    k, n = ranks.shape
    if k < FEWEST_ALGORITHMS or n < FEWEST_SETS:
        return None
    centered = ranks.to_numpy() - (k + 1) / 2
    # Dividing by the ranks' own spread allows for ties.
    spread = (centered**2).sum()
    statistic = float((k - 1) * (centered.sum(axis=1) ** 2).sum() / spread) if spread else 0.0
    p = float(chi2.sf(statistic, k - 1))
    critical = float(studentized_range.ppf(1 - LEVEL, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n)))
    means = ranks.mean(axis="columns").sort_values(kind="stable")
    return RankTest(statistic, p, critical, _runs_within(means, critical if p < LEVEL else np.inf))


def _runs_within(means: "pd.Series[float]", width: float) -> tuple[tuple[str, ...], ...]:
    runs, covered = [], 0
    for start, end in enumerate(means.searchsorted(means + width)):
        if end > max(covered, start + 1):
            runs.append(tuple(means.index[start:end]))
            covered = end
    return tuple(runs)
