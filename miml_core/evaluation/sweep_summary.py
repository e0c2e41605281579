"""What a sweep's rows come to."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from miml_core.evaluation.measures import MEASURES

_FOLDS_THAT_AGREE, _CLEAR_RATIO = 0.8, 1.15


@dataclass(frozen=True)
class SweepResult:
    """A sweep's rows so far, and their `summarize_sweep`. `key` changes whenever they do."""

    key: str
    rows: pd.DataFrame
    summary: pd.DataFrame


def swept_in(rows: pd.DataFrame) -> list[str]:
    """The parameters of a sweep's rows or summary."""
    return list(takewhile(lambda column: column not in ("fold", *MEASURES), rows.columns))


def summarize_sweep(rows: pd.DataFrame) -> pd.DataFrame:
    """By setting: each measure's mean and `_deviation` over the folds, and the `seconds`.

    Those are the lower quartile, since other work on the machine can only add to a time.
    """
    cells = rows.groupby(swept_in(rows), sort=False, dropna=False)
    values = cells[[*MEASURES, "seconds"]]
    summary = values.mean().join(values.std().fillna(0.0).add_suffix("_deviation"))
    return summary.assign(seconds=cells["seconds"].quantile(0.25)).reset_index()


def time_trends(rows: pd.DataFrame) -> dict[str, float | None]:
    """By parameter: the time at its last value over that at its first.

    It is None where that is close to 1, or where the folds disagree on which is slower.
    """
    trends: dict[str, float | None] = {}
    for name in swept_in(rows):
        medians = rows.groupby(["fold", name], sort=False)["seconds"].median()
        times = medians.unstack(sort=False).to_numpy()
        ratios = times[:, -1] / times[:, 0]
        typical = float(np.median(ratios))
        agree = ((ratios > 1) == (typical > 1)).mean() >= _FOLDS_THAT_AGREE
        if times.shape[1] > 1:
            trends[name] = typical if agree and max(typical, 1 / typical) > _CLEAR_RATIO else None
    return trends


def best_cell(summary: pd.DataFrame, measure: str) -> dict[str, Any] | None:
    """The best row of a summary, the first among equals; None if nothing was ranked."""
    about = MEASURES[measure]
    best = summary[about.gain(summary[measure], about.best_of(summary[measure])) == 0]
    return (
        {str(name): value for name, value in best.to_dict("records")[0].items()}
        if len(best)
        else None
    )
