"""What a sweep's rows come to."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd

from miml_core.evaluation.measures import MEASURES


@dataclass(frozen=True)
class SweepResult:
    """A sweep's rows so far, and their `summarize_sweep`. `key` changes whenever they do."""

    key: str
    rows: pd.DataFrame
    summary: pd.DataFrame


def swept_in(rows: pd.DataFrame) -> list[str]:
    """The parameters of a sweep's rows or summary."""
    return list(takewhile(lambda column: column not in ("fold", *MEASURES), rows.columns))


def summarize_sweep(rows: pd.DataFrame, n_folds: int = 0) -> pd.DataFrame:
    """By setting: each measure's mean and `_deviation` over the folds, and the times.

    `seconds` and `shared_seconds` are the lower quartile, since other work on the machine can only
    add to a time. A setting is `finished` once it has `n_folds` rows.
    """
    cells = rows.groupby(swept_in(rows), sort=False, dropna=False)
    values = cells[[*MEASURES, "seconds"]]
    summary = values.mean().join(values.std().fillna(0.0).add_suffix("_deviation"))
    times = cells[["seconds", "shared_seconds"]].quantile(0.25)
    return summary.assign(**times, finished=cells.size() >= n_folds).reset_index()


def best_cell(summary: pd.DataFrame, measure: str) -> dict[str, Any] | None:
    """The best row of a summary, the first among equals; None if nothing was ranked.

    Once some settings are finished, the others are passed over: they rest on other folds.
    """
    if summary["finished"].any():
        summary = summary[summary["finished"]]
    about = MEASURES[measure]
    best = summary[about.gain(summary[measure], about.best_of(summary[measure])) == 0]
    return (
        {str(name): value for name, value in best.to_dict("records")[0].items()}
        if len(best)
        else None
    )
