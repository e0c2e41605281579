"""Each published result beside ours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from miml_core.datasets.summary import characteristics
from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES, label_report
from miml_core.models.registry import title_of
from miml_core.papers import figures
from miml_core.papers.claims import figure_1_claims
from miml_core.papers.lab import Job, Lab
from miml_core.reporting.tables import plus_minus

_NOT_YET = "–"
_TABLE_II_COLUMNS = (
    *("Bags", "Labels", "Features", "Smallest bag", "Largest bag", "Mean bag"),
    *("1 label", "2 labels", "3 or more"),
)
_COREL_RUNS = {
    "without": ("citation-knn", None),
    "with": ("citation-knn+metric", None),
    "standardized": ("citation-knn", "standard"),
}


@dataclass(frozen=True)
class Section:
    """`table` shows whatever of `jobs` the lab has finished. `notes` are our departures."""

    title: str
    paper: str
    datasets: tuple[str, ...]
    jobs: tuple[Job, ...]
    table: Callable[[Lab], pd.DataFrame]
    notes: tuple[str, ...] = ()


def _gap(ours: float, published: float) -> float:
    """At the paper's three decimals, so that it agrees with the figures shown beside it."""
    return round(round(ours, 3) - published, 3)


def _difference(ours: float, published: float) -> str:
    return _NOT_YET if np.isnan(ours) else f"{_gap(ours, published):+.3f}"


def _beside(published: figures.Figure, ours: figures.Figure) -> dict[str, str]:
    gap = abs(_gap(ours[0], published[0]))
    within = "yes" if gap < published[1] else "at the edge" if gap == published[1] else "no"
    return {
        "Published": plus_minus(*published),
        "Ours": plus_minus(*ours),
        "Difference": _difference(ours[0], published[0]),
        "Within published ±": _NOT_YET if np.isnan(ours[0]) else within,
    }


def _title(algorithm: str) -> str:
    return title_of(algorithm) + (" (ours: least-squares SVM)" if algorithm == "mimlboost" else "")


def _table_ii(lab: Lab) -> pd.DataFrame:
    rows = []
    for name, published in figures.TABLE_II.items():
        ours = characteristics(lab.datasets[name]).iloc[0] if name in lab.datasets else None
        for column, printed in zip(_TABLE_II_COLUMNS, published, strict=True):
            found = _NOT_YET if ours is None else ours[column]
            same = _NOT_YET if ours is None else "yes" if found == printed else "no"
            rows.append((name, column, printed, found, same))
    return pd.DataFrame(rows, columns=["Set", "Quantity", "Published", "Ours", "Equal"])


def _quality(published_on: str, run_on: str, lab: Lab) -> pd.DataFrame:
    rows = []
    for algorithm, published in figures.QUALITY[published_on].items():
        if run_on != published_on and algorithm != "miml-knn":
            continue
        for metric, figure in zip(PAPER_MEASURES, published, strict=True):
            row = _beside(figure, lab.result(Job(run_on, algorithm), metric))
            if (published_on, algorithm, metric) == figures.DOUBTFUL:
                row["Published"] += " (doubtful)"
            rows.append({"Algorithm": _title(algorithm), "Metric": MEASURES[metric].heading} | row)
    return pd.DataFrame(rows)


def _repair(lab: Lab) -> pd.DataFrame:
    table = _quality("scene", "scene-repaired", lab).rename(columns={"Ours": "Ours, repaired"})
    before = [plus_minus(*lab.result(Job("scene", "miml-knn"), m)) for m in PAPER_MEASURES]
    table.insert(3, "Ours, as distributed", before)
    return table


def _table_v(lab: Lab) -> pd.DataFrame:
    rows = []
    for name, algorithms in figures.MINUTES.items():
        for algorithm, phases in algorithms.items():
            for phase, minutes in zip(("train", "test"), phases, strict=True):
                ours = lab.result(Job(name, algorithm), f"{phase}_seconds")
                about = {"Set": name, "Algorithm": _title(algorithm), "Phase": phase}
                ratio = _NOT_YET if np.isnan(ours[0]) else f"{60 * minutes[0] / ours[0]:,.0f}"
                rows.append(
                    about
                    | {"Published, minutes": plus_minus(*minutes, digits=2)}
                    | {"Ours, seconds": plus_minus(*ours), "Times faster": ratio}
                )
    return pd.DataFrame(rows)


def _corel_job(run: str, neighbors: int) -> Job:
    algorithm, scaling = _COREL_RUNS[run]
    return Job("corel", algorithm, neighbors, scaling)


def _table_1(lab: Lab) -> pd.DataFrame:
    rows = []
    for metric, settings in figures.TABLE_1.items():
        for neighbors, published in settings.items():
            ours = {run: lab.result(_corel_job(run, neighbors), metric)[0] for run in _COREL_RUNS}
            row: dict[str, Any] = {"Metric": MEASURES[metric].heading, "R = C": str(neighbors)}
            for run, figure in zip(("without", "with"), published, strict=True):
                row[f"Published, {run}"] = plus_minus(figure)
                gap = "" if np.isnan(ours[run]) else f" ({_difference(ours[run], figure)})"
                row[f"Ours, {run}"] = plus_minus(ours[run]) + gap
            rows.append(row | {"Ours, standardized": plus_minus(ours["standardized"])})
    return pd.DataFrame(rows)


def _keywords(lab: Lab) -> pd.DataFrame:
    reports = [
        label_report(outcome.labels, outcome.predicted, lab.datasets["corel"].label_names)
        for run in ("without", "with")
        for outcome in lab.outcomes(_corel_job(run, 10))
    ]
    rows = []
    for measure, published in figures.KEYWORDS_IMPROVED.items():
        ours = [_NOT_YET] * 4
        if len(reports) == 2:
            change = reports[1][measure] - reports[0][measure]
            better = (change > 0).sum()
            ours = [str(better), f"{better - published:+d}"]
            ours += [str((change == 0).sum()), str((change < 0).sum())]
        rows.append([measure.capitalize(), str(published), *ours])
    columns = ["Published, improved", "Ours, improved", "Difference", "Ours, same", "Ours, worse"]
    return pd.DataFrame(rows, columns=["Of 20 keywords", *columns])


def _paper_jobs(*datasets: str) -> tuple[Job, ...]:
    return tuple(Job(name, a) for a in ("miml-knn", "mimlsvm", "mimlboost") for name in datasets)


_BOOST_NOTE = (
    "Our MIMLBoost boosts a least-squares SVM on 400 kernel landmarks, in place of the original's "
    "full SVM, which took 108 hours a fold."
)
_FOLDS_NOTE = (
    "The paper does not say which folds it used; ours are those distributed with the data."
)

SECTIONS = {
    "scene": Section(
        "Table III: Scene",
        figures.KNN_PAPER,
        ("scene",),
        _paper_jobs("scene"),
        partial(_quality, "scene", "scene"),
        (
            _FOLDS_NOTE,
            "It names no scaling; ours is min-max.",
            "The distributed file has 217 mismatched bags, which this table keeps; “Scene, "
            "repaired” shows what they cost.",
            _BOOST_NOTE,
        ),
    ),
    "reuters": Section(
        "Table IV: Reuters",
        figures.KNN_PAPER,
        ("reuters",),
        _paper_jobs("reuters"),
        partial(_quality, "reuters", "reuters"),
        (
            _FOLDS_NOTE,
            "It names no scaling; ours gives each instance unit length.",
            _BOOST_NOTE,
            "MIMLBoost's published one-error contradicts the paper's own ranking and its other "
            "four figures; it is shown as printed.",
        ),
    ),
    "repair": Section(
        "Scene, repaired",
        figures.KNN_PAPER,
        ("scene", "scene-repaired"),
        (Job("scene", "miml-knn"), Job("scene-repaired", "miml-knn")),
        _repair,
        (
            "Our own finding: in the distributed Scene file the bags follow the picture names "
            "sorted as text while the labels follow their numbers, so 217 bags carry labels that "
            "are not their picture's; scene-repaired gives each its own.",
        ),
    ),
    "figure-1": Section(
        "Figure 1: claims",
        figures.KNN_PAPER,
        ("scene",),
        (),
        figure_1_claims,
        ("Checked on our sweep of Scene. The wording, and each claim's count, are ours.",),
    ),
    "data": Section("Table II: the sets", figures.KNN_PAPER, ("scene", "reuters"), (), _table_ii),
    "time": Section(
        "Table V: time",
        figures.KNN_PAPER,
        ("scene", "reuters"),
        _paper_jobs("scene", "reuters"),
        _table_v,
        (
            "Time a fold, distances included. The paper's hardware and software were different, so "
            "its deviations say nothing about ours: only the order of the algorithms compares.",
            _BOOST_NOTE,
        ),
    ),
    "corel": Section(
        "Table 1: Corel",
        figures.METRIC_PAPER,
        ("corel",),
        tuple(_corel_job(run, n) for run in _COREL_RUNS for n in figures.TABLE_1["coverage"]),
        _table_1,
        (
            "Citation-kNN without and with metric learning, and on standardized features without "
            "it. Brackets hold our difference from the paper, which publishes no deviation.",
            "The paper's 36 region features are not available; ours are 32, from SLIC regions, "
            "each in its own unit, and much of the gain from learning lies in evening those out.",
            "We use the closest-pair distance (its Eq. 1), because Eq. 18 as printed does not "
            "give its results.",
        ),
    ),
    "keywords": Section(
        "Corel: keywords improved",
        figures.METRIC_PAPER,
        ("corel",),
        (_corel_job("without", 10), _corel_job("with", 10)),
        _keywords,
        ("At R = C = 10, with our regions. A keyword that is never predicted has precision 0.",),
    ),
}
