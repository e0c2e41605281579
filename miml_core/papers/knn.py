"""The kNN paper's tables beside ours."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from miml_core.datasets.summary import characteristics
from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.evaluation.statistics.significance import significance_tests
from miml_core.models.registry import title_of
from miml_core.papers import figures
from miml_core.papers.judgements import NOT_YET, OURS, PUBLISHED, Judgement, points
from miml_core.papers.reproducer import Reproducer, Run
from miml_core.reporting.numbers import MISSING, fixed, plus_minus, printed_gap

_LEVEL = 0.05
_RIVALS = ("mimlsvm", "mimlboost")
_SCENES = {"scene": "As distributed", "scene-repaired": "Repaired"}
_TABLE_II_COLUMNS = (
    *("Bags", "Labels", "Features", "Smallest bag", "Largest bag", "Mean bag"),
    *("1 label", "2 labels", "3 or more"),
)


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


def table_ii(reproducer: Reproducer) -> pd.DataFrame:
    rows = []
    for name, published in figures.TABLE_II.items():
        ours = (
            characteristics(reproducer.datasets[name]).iloc[0]
            if name in reproducer.datasets
            else None
        )
        for column, printed in zip(_TABLE_II_COLUMNS, published, strict=True):
            found = MISSING if ours is None else ours[column]
            same = MISSING if ours is None else "yes" if found == printed else "no"
            rows.append((name, column, printed, found, same))
    return pd.DataFrame(rows, columns=["Set", "Quantity", "Published", "Ours", "Equal"])


def quality(published_on: str, run_on: str, reproducer: Reproducer) -> pd.DataFrame:
    rows = []
    for algorithm, published in figures.QUALITY[published_on].items():
        if run_on != published_on and algorithm != "miml-knn":
            continue
        for measure, figure in zip(PAPER_MEASURES, published, strict=True):
            row = _beside(figure, reproducer.result(Run(run_on, algorithm), measure))
            if (published_on, algorithm, measure) == figures.DOUBTFUL:
                row["Published"] += " (doubtful)"
            rows.append(
                {"Algorithm": _title(algorithm), "Measure": MEASURES[measure].heading} | row
            )
    return pd.DataFrame(rows)


def repair(reproducer: Reproducer) -> pd.DataFrame:
    table = quality("scene", "scene-repaired", reproducer).rename(
        columns={"Ours": "Ours, repaired"}
    )
    before = [plus_minus(*reproducer.result(Run("scene", "miml-knn"), m)) for m in PAPER_MEASURES]
    table.insert(3, "Ours, as distributed", before)
    return table


def table_v(reproducer: Reproducer) -> pd.DataFrame:
    rows = []
    for name, algorithms in figures.MINUTES.items():
        for algorithm, phases in algorithms.items():
            for phase, minutes in zip(("train", "test"), phases, strict=True):
                ours = reproducer.result(Run(name, algorithm), f"{phase}_seconds")
                about = {"Set": name, "Algorithm": _title(algorithm), "Phase": phase}
                ratio = MISSING if np.isnan(ours[0]) else f"{60 * minutes[0] / ours[0]:,.0f}"
                rows.append(
                    about
                    | {"Published, minutes": plus_minus(*minutes, digits=2)}
                    | {"Ours, seconds": plus_minus(*ours), "Times faster": ratio}
                )
    return pd.DataFrame(rows)


def paper_runs(*datasets: str) -> tuple[Run, ...]:
    return tuple(Run(name, a) for a in ("miml-knn", "mimlsvm", "mimlboost") for name in datasets)


def _are_done(reproducer: Reproducer, runs: Iterable[Run]) -> bool:
    return all(map(reproducer.outcomes, runs))


def _against(reproducer: Reproducer, name: str, rival: str) -> dict[str, int]:
    """By measure and the paper's test: 1 if MIML-kNN is better, -1 if worse, and 0 if unclear."""
    outcomes = [*reproducer.outcomes(Run(name, "miml-knn")), *reproducer.outcomes(Run(name, rival))]
    sides = {}
    for measure in PAPER_MEASURES:
        test = significance_tests(
            outcomes, {"miml-knn": rival}, measure, len(reproducer.datasets[name])
        )
        gain = MEASURES[measure].gain(test["difference"][0], 0)
        sides[measure] = int(np.sign(gain)) * bool(test["paired_p"][0] < _LEVEL)
    return sides


def superiority(name: str, reproducer: Reproducer) -> Judgement:
    done = [
        rival
        for rival in _RIVALS
        if _are_done(reproducer, [Run(name, "miml-knn"), Run(name, rival)])
    ]
    checks, sentences = [], []
    for rival in done:
        sides = _against(reproducer, name, rival)
        checks += [side == ((name, rival, m) != figures.COMPARABLE) for m, side in sides.items()]
        better, worse = (list(sides.values()).count(side) or "none" for side in (1, -1))
        sentences.append(
            f"Against {_title(rival)}, it is significantly better on {better} of the "
            f"{len(sides)} measures, and worse on {worse}."
        )
    # A claim that holds in part and fails in part stays so, whatever is still to come.
    if len(done) < len(_RIVALS):
        sentences.append("The other runs are still to be computed.")
        if len(set(checks)) < 2:
            return Judgement(NOT_YET.verdict, " ".join(sentences) if done else NOT_YET.reason)
    return Judgement.of(checks, " ".join(sentences))


def quality_points(name: str, reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (MEASURES[measure].axis_title, title_of(algorithm), source, figure)
        for algorithm, printed in figures.QUALITY[name].items()
        for measure, published in zip(PAPER_MEASURES, printed, strict=True)
        for source, figure in (
            (PUBLISHED, published),
            (OURS, reproducer.result(Run(name, algorithm), measure)),
        )
    )


def repair_finding(reproducer: Reproducer) -> Judgement:
    if not _are_done(reproducer, (Run(name, "miml-knn") for name in _SCENES)):
        return NOT_YET
    before, after = (
        (quality("scene", name, reproducer)["Within published ±"][: len(PAPER_MEASURES)] != "no")
        for name in _SCENES
    )
    precision = [
        fixed(reproducer.result(Run(name, "miml-knn"), "average_precision")[0]) for name in _SCENES
    ]
    return Judgement.of(
        [*before, *after],
        f"As distributed, {before.sum()} of our {len(before)} figures are within the published "
        f"deviation or at its edge. Repaired, {after.sum()} are, and average precision rises from "
        f"{precision[0]} to {precision[1]}.",
    )


def repair_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (MEASURES[measure].axis_title, row, source, figure)
        for name, row in _SCENES.items()
        for measure, printed in zip(
            PAPER_MEASURES, figures.QUALITY["scene"]["miml-knn"], strict=True
        )
        for source, figure in (
            (PUBLISHED, printed),
            (OURS, reproducer.result(Run(name, "miml-knn"), measure)),
        )
    )


def sizes_finding(reproducer: Reproducer) -> Judgement:
    equal = table_ii(reproducer)["Equal"]
    if (equal == MISSING).any():
        return NOT_YET
    same = equal == "yes"
    return Judgement.of(same, f"{same.sum()} of the {len(same)} figures are equal in our files.")


def sizes_points(reproducer: Reproducer) -> pd.DataFrame:
    table = table_ii(reproducer).replace(MISSING, "nan")
    by_labels = table[table["Quantity"].isin(_TABLE_II_COLUMNS[-3:])]
    return points(
        (
            f"Bags in {row['Set']}",
            row["Quantity"],
            source,
            (float(row[source].replace(",", "")), np.nan),
        )
        for _, row in by_labels.iterrows()
        for source in (PUBLISHED, OURS)
    )


def time_finding(reproducer: Reproducer) -> Judgement:
    if not _are_done(reproducer, paper_runs(*figures.MINUTES)):
        return NOT_YET
    checks, sentences = [], []
    for name in figures.MINUTES:
        knn, svm, boost = (
            sum(reproducer.result(run, f"{phase}_seconds")[0] for phase in ("train", "test"))
            for run in paper_runs(name)
        )
        checks += [knn > svm, knn < boost]
        sentences.append(
            f"On {name.capitalize()}, MIMLSVM takes {fixed(svm / knn, 1)} times as long as "
            f"MIML-kNN, "
            f"and our MIMLBoost {fixed(boost / knn, 1)} times."
        )
    return Judgement.of(checks, " ".join(sentences))


def time_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (f"Seconds to {phase} on {name}", title_of(algorithm), source, figure)
        for name, algorithms in figures.MINUTES.items()
        for algorithm, phases in algorithms.items()
        for phase, (minutes, deviation) in zip(("train", "test"), phases, strict=True)
        for source, figure in (
            (PUBLISHED, (60 * minutes, 60 * deviation)),
            (OURS, reproducer.result(Run(name, algorithm), f"{phase}_seconds")),
        )
    )
