"""A comparison's rows as the papers' tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from miml_core.evaluation.measures import MEASURES
from miml_core.models.registry import title_of
from miml_core.reporting.latex import latex_text

BEST_MARK = "★"


def plus_minus(mean: float, deviation: float = np.nan, digits: int = 3) -> str:
    if np.isnan(mean):
        return "–"
    return f"{mean:.{digits}f}" + ("" if np.isnan(deviation) else f" ± {deviation:.{digits}f}")


def duration(seconds: float) -> str:
    """A length of time, rounded as an estimate deserves."""
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(1, round(seconds, -1 if seconds > 30 else 0)):.0f} s"


def quality_table(rows: pd.DataFrame, metrics: Sequence[str], n_folds: int = 0) -> pd.DataFrame:
    """A row an algorithm: mean ± deviation over its folds, with the best of each column marked.

    One that has fewer than `n_folds` so far says so, and cannot be the best.
    """
    grouped = rows.groupby("algorithm", sort=False)
    done = grouped.size()
    titles = [
        title_of(str(name)) + (f" ({count} of {n_folds} folds)" if count < n_folds else "")
        for name, count in done.items()
    ]
    table = pd.DataFrame({"Algorithm": titles})
    for metric in metrics:
        means, deviations = grouped[metric].mean(), grouped[metric].std()
        best = MEASURES[metric].best_of(means[done >= n_folds]) if len(means) > 1 else np.nan
        table[MEASURES[metric].heading] = [
            plus_minus(mean, deviation) + (f" {BEST_MARK}" if mean == best else "")
            for mean, deviation in zip(means, deviations, strict=True)
        ]
    return table


def time_table(rows: pd.DataFrame) -> pd.DataFrame:
    grouped = rows.groupby("algorithm", sort=False)
    return pd.DataFrame(
        {
            "Algorithm": title_of(str(name)),
            "Training (s)": plus_minus(own["train_seconds"].mean(), own["train_seconds"].std()),
            "Test (s)": plus_minus(own["test_seconds"].mean(), own["test_seconds"].std()),
        }
        for name, own in grouped
    )


def latex_table(table: pd.DataFrame, caption: str) -> str:
    """A `quality_table` for the booktabs package, the best in bold."""
    symbols = {"±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "–": "--"}

    def cell(text: str) -> str:
        plain = text.removesuffix(f" {BEST_MARK}")
        written = " ".join(symbols.get(word) or latex_text(word) for word in plain.split())
        return written if plain == text else rf"\textbf{{{written}}}"

    head, *body = (" & ".join(map(cell, row)) + r" \\" for row in [table.columns, *table.values])
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(caption)}}}",
            rf"\begin{{tabular}}{{l{'c' * (table.shape[1] - 1)}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def unranked_note(count: int) -> str:
    return (
        "Test bags with no label or every label, left out of one-error, coverage, ranking loss and "
        f"average precision: {count:,}."
    )
