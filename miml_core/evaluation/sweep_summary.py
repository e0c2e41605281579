"""What a sweep's rows come to."""

from itertools import takewhile
from typing import Any

import pandas as pd

from miml_core.models.measures import MEASURES


def summarize_sweep(rows: pd.DataFrame, n_folds: int = 0) -> pd.DataFrame:
    """Give each cell's mean and `_deviation` of every measure over the folds, and its times.

    `seconds` and `shared_seconds` are the lower quartile, since other work on the machine can only
    add to a time. A cell is `finished` once it has `n_folds` rows.
    """
    swept = list(takewhile(lambda column: column != "fold", rows.columns))
    cells = rows.groupby(swept, sort=False, dropna=False)
    values = cells[[*MEASURES, "seconds"]]
    summary = values.mean().join(values.std().fillna(0.0).add_suffix("_deviation"))
    times = cells[["seconds", "shared_seconds"]].quantile(0.25)
    return summary.assign(**times, finished=cells.size() >= n_folds).reset_index()


def best_cell(summary: pd.DataFrame, measure: str) -> dict[str, Any] | None:
    """Give the best row of a summary, the first among equals; None if nothing was ranked.

    Once some cells are finished, the others are passed over: they rest on other folds.
    """
    if summary["finished"].any():
        summary = summary[summary["finished"]]
    means, scale = summary[measure], MEASURES[measure]
    best = summary[scale.gain(means, scale.best_of(means)) == 0]
    return dict(best.astype(object).iloc[0]) if len(best) else None
