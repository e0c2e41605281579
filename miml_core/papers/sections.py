"""Each published result beside ours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from miml_core.datasets.summary import characteristics
from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.models.registry import title_of
from miml_core.papers import corel, figures
from miml_core.papers.claims import FIGURE_1, figure_1_claims
from miml_core.papers.lab import Lab, Run
from miml_core.reporting.numbers import MISSING, fixed, plus_minus, printed_gap

_TABLE_II_COLUMNS = (
    *("Bags", "Labels", "Features", "Smallest bag", "Largest bag", "Mean bag"),
    *("1 label", "2 labels", "3 or more"),
)


@dataclass(frozen=True)
class Section:
    """`table` shows whatever of `runs` the lab has finished. `notes` are our departures.

    `context` gives a sentence and a table without which the first would mislead.
    """

    title: str
    paper: str
    datasets: tuple[str, ...]
    runs: tuple[Run, ...]
    table: Callable[[Lab], pd.DataFrame]
    notes: tuple[str, ...] = ()
    context: Callable[[Lab], tuple[str, pd.DataFrame]] | None = None


def _beside(published: figures.Figure, ours: figures.Figure) -> dict[str, str]:
    gap = abs(printed_gap(ours[0], published[0]))
    within = "yes" if gap < published[1] else "at the edge" if gap == published[1] else "no"
    return {
        "Published": plus_minus(*published),
        "Ours": plus_minus(*ours),
        "Difference": fixed(printed_gap(ours[0], published[0]), signed=True),
        "Within published ±": MISSING if np.isnan(ours[0]) else within,
    }


def _title(algorithm: str) -> str:
    return title_of(algorithm) + (" (ours: least-squares SVM)" if algorithm == "mimlboost" else "")


def _table_ii(lab: Lab) -> pd.DataFrame:
    rows = []
    for name, published in figures.TABLE_II.items():
        ours = characteristics(lab.datasets[name]).iloc[0] if name in lab.datasets else None
        for column, printed in zip(_TABLE_II_COLUMNS, published, strict=True):
            found = MISSING if ours is None else ours[column]
            same = MISSING if ours is None else "yes" if found == printed else "no"
            rows.append((name, column, printed, found, same))
    return pd.DataFrame(rows, columns=["Set", "Quantity", "Published", "Ours", "Equal"])


def _quality(published_on: str, run_on: str, lab: Lab) -> pd.DataFrame:
    rows = []
    for algorithm, published in figures.QUALITY[published_on].items():
        if run_on != published_on and algorithm != "miml-knn":
            continue
        for measure, figure in zip(PAPER_MEASURES, published, strict=True):
            row = _beside(figure, lab.result(Run(run_on, algorithm), measure))
            if (published_on, algorithm, measure) == figures.DOUBTFUL:
                row["Published"] += " (doubtful)"
            rows.append(
                {"Algorithm": _title(algorithm), "Measure": MEASURES[measure].heading} | row
            )
    return pd.DataFrame(rows)


def _repair(lab: Lab) -> pd.DataFrame:
    table = _quality("scene", "scene-repaired", lab).rename(columns={"Ours": "Ours, repaired"})
    before = [plus_minus(*lab.result(Run("scene", "miml-knn"), m)) for m in PAPER_MEASURES]
    table.insert(3, "Ours, as distributed", before)
    return table


def _table_v(lab: Lab) -> pd.DataFrame:
    rows = []
    for name, algorithms in figures.MINUTES.items():
        for algorithm, phases in algorithms.items():
            for phase, minutes in zip(("train", "test"), phases, strict=True):
                ours = lab.result(Run(name, algorithm), f"{phase}_seconds")
                about = {"Set": name, "Algorithm": _title(algorithm), "Phase": phase}
                ratio = MISSING if np.isnan(ours[0]) else f"{60 * minutes[0] / ours[0]:,.0f}"
                rows.append(
                    about
                    | {"Published, minutes": plus_minus(*minutes, digits=2)}
                    | {"Ours, seconds": plus_minus(*ours), "Times faster": ratio}
                )
    return pd.DataFrame(rows)


def _paper_runs(*datasets: str) -> tuple[Run, ...]:
    return tuple(Run(name, a) for a in ("miml-knn", "mimlsvm", "mimlboost") for name in datasets)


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
        _paper_runs("scene"),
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
        _paper_runs("reuters"),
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
        (Run("scene", "miml-knn"), Run("scene-repaired", "miml-knn")),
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
        (FIGURE_1,),
        figure_1_claims,
        ("Checked on our sweep of Scene. The wording, and each claim's count, are ours.",),
    ),
    "data": Section("Table II: the sets", figures.KNN_PAPER, ("scene", "reuters"), (), _table_ii),
    "time": Section(
        "Table V: time",
        figures.KNN_PAPER,
        ("scene", "reuters"),
        _paper_runs("scene", "reuters"),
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
        corel.TABLE_1_RUNS,
        corel.table_1,
        (
            "Citation-kNN without and with metric learning, and on standardized features without "
            "learning. Brackets hold our difference from the paper, which publishes no deviation.",
            "The paper's 36 region features are not available; ours are 32, from SLIC regions, "
            "each in its own unit.",
            "We use the closest-pair distance (its Eq. 1), because Eq. 18 as printed does not "
            "give its results.",
        ),
        corel.where_the_gain_comes_from,
    ),
    "keywords": Section(
        "Corel: keywords improved",
        figures.METRIC_PAPER,
        ("corel",),
        corel.KEYWORD_RUNS,
        corel.keywords,
        ("At R = C = 10, with our regions. A keyword that is never predicted has precision 0.",),
    ),
}
