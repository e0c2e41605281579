"""Do algorithms' ranks over several sets differ by more than chance?"""

from dataclasses import dataclass
from math import exp, lgamma

import numpy as np
import pandas as pd

from miml_core.evaluation.statistics.t_tests import LEVEL

# On fewer sets the test finds differences too often: with three sets, in 19% of equal contests.
FEWEST_ALGORITHMS, FEWEST_SETS = 3, 5


@dataclass(frozen=True)
class RankTest:
    """A rank test holds the result of Friedman's test, and Nemenyi's `critical_difference`.

    `statistic` is Friedman's chi-squared, `f` is Iman and Davenport's form of it, and `p` is f's.
    """

    statistic: float
    p: float
    critical_difference: float
    f: float

    @property
    def is_significant(self) -> bool:
        return self.p < LEVEL


def rank_test(ranks: pd.DataFrame) -> RankTest | None:
    """Test a table of algorithms by sets, in which equals share their mean rank; None if small."""
    from scipy.stats import f as f_distribution
    from scipy.stats import friedmanchisquare, studentized_range

    k, n = ranks.shape
    if k < FEWEST_ALGORITHMS or n < FEWEST_SETS:
        return None
    are_all_tied = (ranks.nunique() == 1).all()
    statistic = 0.0 if are_all_tied else float(friedmanchisquare(*ranks.to_numpy()).statistic)
    disagreement = round(n * (k - 1) - statistic, 9)
    f = (n - 1) * statistic / disagreement if disagreement else np.inf
    # Sets that agree fully make f infinite, but even that happens by chance this often.
    p = max(float(f_distribution.sf(f, k - 1, (k - 1) * (n - 1))), exp((1 - n) * lgamma(k + 1)))
    critical = float(studentized_range.ppf(1 - LEVEL, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n)))
    return RankTest(statistic, p, critical, f)
