"""What the library computes for the lesson, as plain values that its scripts draw."""

from itertools import product

import numpy as np
import pandas as pd

from miml_core._runtime.progress import steps
from miml_core._runtime.workspace import process_workspace
from miml_core.catalog.named_sets import load_dataset
from miml_core.catalog.published import PAPER_RIDGE
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import make_entries
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.statistics.significance import significance_tests
from miml_core.evaluation.sweep_plan import Sweep
from miml_core.evaluation.sweep_summary import summarize_sweep
from miml_core.models.measures import MEASURES, PAPER_MEASURES
from miml_core.models.transformers.metric_learner import MIMLMetricLearner
from miml_core.teaching.toys import N_LABELS, ToyBag, stripes

_TRAINING_BAGS, _CONTEST_BAGS, _POOL_BAGS = 40, 200, 1200
_EARTH_SIZES = (60, 120, 240, "all")
_MEASURE = "average_precision"
_AS_IN_THE_PAPER = {"n_components": "all", "ridge": PAPER_RIDGE}


def _contest(bags: list[ToyBag]) -> dict[str, object]:
    """Learn a metric on the first bags. Its `path` has each iteration's turn and stretch."""
    training, path = bags[:_TRAINING_BAGS], []
    learner = MIMLMetricLearner("all", ridge=PAPER_RIDGE).fit(
        [bag["points"] for bag in training],
        [np.isin(range(N_LABELS), bag["earned"]) for bag in training],
    )
    for iteration in learner.history_:
        # These give the same distances but for their unit, with the longest direction lying level.
        directions, scales, _ = np.linalg.svd(iteration.weights)
        x, y = directions[:, 0] * np.sign(directions[0, 0] or 1)
        path.append([-np.degrees(np.arctan2(y, x)), scales[0] / scales[1]])
    return {"bags": bags, "nTraining": _TRAINING_BAGS, "path": path}


def contests() -> dict[str, object]:
    """Give the sets on which a student competes with the metric learner."""
    return {
        "stripes": _contest(stripes(_CONTEST_BAGS, 0.35, 3)),
        "cluttered": _contest(stripes(_CONTEST_BAGS, 0.35, 0.03, n_strays=3)),
        "cleaned": _contest(stripes(_CONTEST_BAGS, 0.35, 0.03)),
    }


def pool() -> list[ToyBag]:
    """Give hard bags, from which the lesson draws small sets to sweep."""
    return stripes(_POOL_BAGS, 1.2, 3)


def figure_one(experiment: Experiment) -> dict[str, object]:
    """Sweep MIML-kNN over r and c. `panels` has the title of each figure in the `cells`."""
    summary = summarize_sweep(pd.concat(Sweep.plan(experiment).folds()))
    summary["time"] = 1000 * summary["seconds"]
    panels = {name: MEASURES[name].axis_title for name in PAPER_MEASURES}
    panels["time"] = "Milliseconds a fold, without the search"
    # A measure is missing where no bag can be ranked, and JSON has no word for that.
    panels = {name: title for name, title in panels.items() if summary[name].notna().all()}
    return {"panels": panels, "cells": summary[["r", "c", *panels]].to_dict("records")}


def earth() -> dict[str, object]:
    """Test MIML-kNN without and with the paper's metric, by the number of bags and the split."""
    data, trials = load_dataset("earth"), {}
    plain, learned = names = "miml-knn", "miml-knn+metric"
    for size, split in steps(list(product(_EARTH_SIZES, ["grouped", "random"])), "Testing"):
        bags = data.sample(size) if isinstance(size, int) else data
        experiment = Experiment(bags, split=split, workspace=process_workspace())
        entries = make_entries(experiment, names, {"metric": _AS_IN_THE_PAPER})
        results = Comparison(experiment).complete(entries)
        test = significance_tests(results, {learned: plain}, _MEASURE, len(bags))
        folds = np.reshape([result.measures[_MEASURE] for result in results], (2, -1)).T
        trials[f"{size} {split}"] = {"folds": folds.tolist(), "p": test["corrected_p"][0]}
    return {"trials": trials, "credit": f"{data.credit} {data.terms}"}
