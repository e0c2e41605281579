"""From the rows of several sets' comparisons to ranks. Nothing here fits a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from miml_core._runtime.errors import require_choice
from miml_core.datasets.bags import Floats
from miml_core.datasets.splitting import HOLDOUT_SHARE
from miml_core.evaluation.statistics.friedman import RankTest, rank_test
from miml_core.evaluation.statistics.significance import FEWEST_FOLDS
from miml_core.evaluation.statistics.t_tests import LEVEL, paired_t_test
from miml_core.models.measures import MEASURES


@dataclass(frozen=True, eq=False)
class Standings:
    """Standings rank several algorithms over several sets.

    The frames have a row per algorithm, best first, and all but `summary` have a column per set.

    Attributes
    ----------
    measure : str
        What they are ranked by.
    means, deviations : DataFrame
        Of the measure over the folds; NaN where some fold is missing.
    ranks : DataFrame
        From 1, for the algorithms and sets that are ranked. Equals share their mean rank.
    summary : DataFrame
        For the ranked algorithms, over the ranked sets: `mean_rank`; `wins`,
        `ties` and `losses` against each other algorithm on each set, where a difference that the
        corrected t-test does not find significant is a tie; and the mean `seconds` to train and
        test on one fold.
    test : RankTest or None
        Friedman's test, unless too few algorithms or sets are ranked.
    untested_sets : tuple of str
        The sets with too few folds for the t-test, on which all algorithms tie.
    """

    measure: str
    means: pd.DataFrame
    deviations: pd.DataFrame
    ranks: pd.DataFrame
    summary: pd.DataFrame
    test: RankTest | None
    untested_sets: tuple[str, ...]

    @property
    def unranked_algorithms(self) -> list[str]:
        return [name for name in self.means.index if name not in self.ranks.index]

    @property
    def unranked_sets(self) -> list[str]:
        return [name for name in self.means.columns if name not in self.ranks.columns]


def standings(
    rows: pd.DataFrame, measure: str = "average_precision", n_folds: Mapping[str, int] | None = None
) -> Standings:
    """Rank algorithms over several sets, and test whether their ranks differ.

    Ranks need every algorithm on every set, so gaps leave some of either unranked.

    Parameters
    ----------
    rows : DataFrame
        The rows of `rank`.
    measure : str, default="average_precision"
        What to rank by.
    n_folds : dict, optional
        By set, how many folds an algorithm needs to count there. By default, as many as the rows
        mention.

    Returns
    -------
    Standings
        The `means`, `ranks`, `summary` and `test`.
    """
    require_choice("measure", measure, MEASURES)
    if rows.empty:
        numbers = ["fold", measure, "train_seconds", "test_seconds"]
        rows = pd.DataFrame(columns=["algorithm", "dataset", *numbers], dtype=float)
    if n_folds is None:
        n_folds = rows.groupby("dataset", sort=False)["fold"].nunique().to_dict()
    timed = rows.assign(seconds=rows["train_seconds"] + rows["test_seconds"])
    cells = timed.groupby(["algorithm", "dataset"])

    def grid(values: "pd.Series[float]") -> pd.DataFrame:
        table = values.unstack().reindex(index=rows["algorithm"].unique(), columns=list(n_folds))
        return table.astype(float)

    is_whole = grid(cells["fold"].nunique()).ge(list(n_folds.values()))
    means = grid(cells[measure].mean()).where(is_whole)
    ranked = _without_gaps(means)
    gains = MEASURES[measure].gain(ranked, 0)
    ranks = gains.rank(ascending=False)
    duels = np.zeros((len(ranked), len(ranked), ranked.shape[1]))
    for place, name in enumerate(ranked.columns):
        duels[..., place] = _duels(rows[rows["dataset"] == name], ranked.index, measure)
    summary = pd.DataFrame(
        {
            "mean_rank": ranks.mean(axis="columns"),
            "mean": ranked.mean(axis="columns"),
            "wins": (duels > 0).sum(axis=(1, 2)),
            "ties": (duels == 0).sum(axis=(1, 2)) - ranks.shape[1],
            "losses": (duels < 0).sum(axis=(1, 2)),
            "seconds": grid(cells["seconds"].mean()).reindex_like(ranked).mean(axis="columns"),
        }
    ).sort_values("mean_rank", kind="stable")
    order = [*summary.index, *means.index.difference(summary.index, sort=False)]
    deviations = grid(cells[measure].std()).where(is_whole)
    ranks = ranks.loc[summary.index]
    untested = tuple(name for name in ranked.columns if n_folds[name] < FEWEST_FOLDS)
    return Standings(
        measure, means.loc[order], deviations.loc[order], ranks, summary, rank_test(ranks), untested
    )


def _duels(rows: pd.DataFrame, names: pd.Index, measure: str) -> Floats:
    """Give 1 where a row's algorithm clearly beats a column's on one set, and -1 where it loses."""
    by_fold = rows.pivot(index="fold", columns="algorithm", values=measure)[names]
    gains = MEASURES[measure].gain(by_fold.dropna(), 0).to_numpy()
    n_repeats = max(1, rows["repeat"].nunique()) if "repeat" in rows else 1
    tested_share = n_repeats / len(by_fold) if n_repeats < len(by_fold) else HOLDOUT_SHARE
    duels = np.zeros((len(names), len(names)))
    for first, second in combinations(range(len(names)), 2):
        gaps = gains[:, first] - gains[:, second]
        if (
            len(gaps) >= FEWEST_FOLDS
            and paired_t_test(gaps, tested_share / (1 - tested_share)) < LEVEL
        ):
            duels[first, second] = np.sign(gaps.mean())
    return duels - duels.T


def _without_gaps(means: pd.DataFrame) -> pd.DataFrame:
    """Keep a large part that has no gaps. Only the gaps decide, never the values.

    Either the algorithms with gaps are dropped, or the sets, whichever keeps more results.
    """
    parts = [part for part in (means.dropna(axis="columns"), means.dropna()) if part.size]
    return max(parts, key=lambda part: (len(part) > 1, part.size), default=means.iloc[:0, :0])
