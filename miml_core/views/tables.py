"""Tables of results that the views of comparisons, ranks and predictions share."""

from collections.abc import Mapping, Sequence

import pandas as pd

from miml_core._runtime.wording import BEST_MARK, plus_minus
from miml_core.models import MEASURES, title_of

_OUTCOMES = {"Significantly worse": "•", "Significantly better": "◦"}


def marked_means(means: pd.Series, deviations: pd.Series, measure: str) -> list[str]:
    """Write each mean with its deviation, and mark the best of several."""
    about = MEASURES[measure]
    is_best = (about.gain(means, about.best_of(means)) == 0) & (means.count() > 1)
    return [
        plus_minus(mean, deviation) + (f" {BEST_MARK}" if best else "")
        for mean, deviation, best in zip(means, deviations, is_best, strict=True)
    ]


def quality_table(rows: pd.DataFrame, measures: Sequence[str], n_folds: int = 0) -> pd.DataFrame:
    """Give a row for each algorithm, with its mean and deviation over the folds.

    While some have fewer than `n_folds`, a column says so, and no best is marked.
    """
    grouped = rows.groupby("algorithm", sort=False)
    done = grouped.size()
    table = pd.DataFrame({"Algorithm": [title_of(str(name)) for name in done.index]})
    for name in measures:
        table[MEASURES[name].heading] = marked_means(
            grouped[name].mean(), grouped[name].std(), name
        )
    if (done < n_folds).any():
        table = table.map(lambda cell: cell.removesuffix(f" {BEST_MARK}"))
        table.insert(1, "Folds", [f"{count} of {n_folds}" for count in done])
    return table


def paper_table(
    table: pd.DataFrame, corner: str, verdicts: Sequence[Mapping[str, str]], method: str
) -> tuple[pd.DataFrame, str]:
    """Turn a table of algorithms so that each is a column, and mark how `method` fares against it.

    `verdicts` has, for each column of results, the other algorithms' verdicts against `method`, by
    their names. Gives the table, with a last row of wins, ties and losses, and its legend.
    """
    turned = table.set_index("Algorithm").T
    totals = {}
    for name in dict.fromkeys(name for row in verdicts for name in row):
        marks = [_OUTCOMES.get(row.get(name, ""), "") for row in verdicts]
        cells = zip(turned[title_of(name)], marks, strict=True)
        turned[title_of(name)] = [f"{cell} {mark}".strip() for cell, mark in cells]
        ties = sum(row.get(name) == "No clear difference" for row in verdicts)
        totals[title_of(name)] = f"{marks.count('•')}/{ties}/{marks.count('◦')}"
    turned.loc["Wins/ties/losses"] = pd.Series(totals, dtype=object)
    legend = (
        f"Mean ± deviation over the folds, the best in bold. • says that {title_of(method)} is "
        "significantly better, and ◦ that it is worse, at the 0.05 level. The last row counts its "
        "wins, ties and losses where there are enough folds and bags to test."
    )
    return turned.fillna("").reset_index(names=corner), legend
