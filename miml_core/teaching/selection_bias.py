"""A sweep's best setting on a few made-up bags, against what it is really worth."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from miml_core.datasets.dataset import Dataset
from miml_core.datasets.toy import noisy_direction
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import result_rows
from miml_core.evaluation.sweep_plan import Sweep
from miml_core.evaluation.sweep_summary import best_cell, summarize_sweep
from miml_core.models.classifiers.miml_knn import MIMLkNN

N_FOLDS, FRESH_BAGS = 5, 1000
_GRID = {"r": (1, 2, 4, 8), "c": (0, 2, 4, 8)}
_MEASURE = "average_precision"
_NOISE, _BLUR = 3.0, 1.2


@dataclass(frozen=True)
class Draw:
    """A sweep on one made-up set, in average precision. `cells` has a figure for each r and c.

    `best` is the figure of its best `setting`, `nested` the nested estimate, and `fresh` what that
    setting scores on bags that played no part so far.
    """

    cells: pd.DataFrame
    setting: tuple[int, int]
    best: float
    nested: float
    fresh: float


@lru_cache(maxsize=256)
def draw(n_bags: int, number: int) -> Draw:
    """Make up the set with this number, and sweep it."""
    data = noisy_direction(_NOISE, n_bags, seed=number, blur=_BLUR)
    experiment = Experiment(data, folds=N_FOLDS)
    sweep = Sweep.plan(experiment, "miml-knn", _GRID)
    summary, nested = summarize_sweep(pd.concat(sweep.folds())), [sweep.nested(_MEASURE)]
    best = best_cell(summary, _MEASURE) or {}
    setting = int(best["r"]), int(best["c"])
    fresh = _fresh_bags()
    return Draw(
        summary.pivot(index="r", columns="c", values=_MEASURE),
        setting,
        best[_MEASURE],
        result_rows(Comparison(experiment).complete(nested, 1), nested)[_MEASURE].mean(),
        MIMLkNN(*setting).fit(data.bags, data.labels).score(fresh.bags, fresh.labels),
    )


@lru_cache(maxsize=1)
def _fresh_bags() -> Dataset:
    return noisy_direction(_NOISE, FRESH_BAGS, seed=0, blur=_BLUR)
