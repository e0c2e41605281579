"""The kNN paper's tables beside ours."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from miml_core._runtime.wording import MISSING, fixed, plus_minus, printed_gap
from miml_core.datasets.summary import characteristics
from miml_core.evaluation.statistics.significance import significance_tests
from miml_core.models.measures import MEASURES, PAPER_MEASURES
from miml_core.models.registry import title_of
from miml_core.papers import figures
from miml_core.papers.figures import Figure
from miml_core.papers.judgements import NOT_YET, PENDING, Judgement, points
from miml_core.papers.reproducer import Reproducer, Run

_LEVEL = 0.05
_RIVALS = ("mimlsvm", "mimlboost")
_SCENES = {"scene": "As distributed", "scene-repaired": "Repaired"}
_TABLE_II_COLUMNS = (
    *("Bags", "Labels", "Features", "Smallest bag", "Largest bag", "Mean bag"),
    *("1 label", "2 labels", "3 or more"),
)


def paper_runs(*datasets: str) -> tuple[Run, ...]:
    """List the runs of the paper's three algorithms on these sets."""
    return tuple(Run(name, algorithm) for algorithm in ("miml-knn", *_RIVALS) for name in datasets)


def _title(algorithm: str) -> str:
    return title_of(algorithm) + (" (ours: least-squares SVM)" if algorithm == "mimlboost" else "")


# Table II


def table_ii(reproducer: Reproducer) -> pd.DataFrame:
    """Put the published sizes of the two sets beside those of our files."""
    rows = []
    for name, published in figures.TABLE_II.items():
        data = reproducer.datasets.get(name)
        sizes = {} if data is None else characteristics(data).iloc[0]
        for column, printed in zip(_TABLE_II_COLUMNS, published, strict=True):
            ours = sizes.get(column, MISSING)
            equal = MISSING if data is None else "yes" if ours == printed else "no"
            rows.append((name, column, printed, ours, equal))
    return pd.DataFrame(rows, columns=["Set", "Quantity", "Published", "Ours", "Equal"])


def sizes_finding(reproducer: Reproducer) -> Judgement:
    equal = table_ii(reproducer)["Equal"]
    if (equal == MISSING).any():
        return NOT_YET
    same = equal == "yes"
    return Judgement.of(same, f"{same.sum()} of the {len(same)} figures are equal in our files.")


def sizes_points(reproducer: Reproducer) -> pd.DataFrame:
    def count(text: str) -> float:
        return np.nan if text == MISSING else float(text.replace(",", ""))

    return points(
        (f"Bags in {name}", quantity, count(published), count(ours))
        for name, quantity, published, ours, _ in table_ii(reproducer).to_numpy()
        if quantity in _TABLE_II_COLUMNS[-3:]
    )


# Tables III and IV


def _quality(name: str, reproducer: Reproducer) -> Iterator[tuple[str, str, Figure, Figure]]:
    """Yield each algorithm and measure, with the published figure and ours."""
    for algorithm, printed in figures.QUALITY[name.removesuffix("-repaired")].items():
        for measure, published in zip(PAPER_MEASURES, printed, strict=True):
            yield algorithm, measure, published, reproducer.result(Run(name, algorithm), measure)
        if name.endswith("-repaired"):  # only MIML-kNN, which comes first, is run on it
            return


def quality(name: str, reproducer: Reproducer) -> pd.DataFrame:
    """Put the published measures on a set beside ours."""
    rows = []
    for algorithm, measure, published, ours in _quality(name, reproducer):
        gap, deviation = printed_gap(ours[0], published[0]), published[1]
        within = "yes" if abs(gap) < deviation else "at the edge" if abs(gap) == deviation else "no"
        remark = " (doubtful)" if (name, algorithm, measure) == figures.DOUBTFUL else ""
        rows.append(
            {
                "Algorithm": _title(algorithm),
                "Measure": MEASURES[measure].heading,
                "Published": plus_minus(*published) + remark,
                "Ours": plus_minus(*ours),
                "Difference": fixed(gap, signed=True),
                "Within published ±": MISSING if np.isnan(gap) else within,
            }
        )
    return pd.DataFrame(rows)


def quality_points(name: str, reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (MEASURES[measure].axis_title, title_of(algorithm), published, ours)
        for algorithm, measure, published, ours in _quality(name, reproducer)
    )


def superiority(name: str, reproducer: Reproducer) -> Judgement:
    """Judge by the paper's own paired t-test whether MIML-kNN beats its rivals on a set."""
    knn, checks, sentences = reproducer.outcomes(Run(name, "miml-knn")), [], []
    for rival in _RIVALS:
        other = reproducer.outcomes(Run(name, rival))
        if not (knn and other):
            continue
        sides = []  # 1 where MIML-kNN is better, -1 where it is worse, and 0 where that is unclear
        for measure in PAPER_MEASURES:
            test = significance_tests(
                knn + other, {"miml-knn": rival}, measure, len(reproducer.datasets[name])
            ).iloc[0]
            gain = MEASURES[measure].gain(test["difference"], 0)
            sides.append(np.sign(gain) if test["paired_p"] < _LEVEL else 0)
            checks.append(sides[-1] == (0 if (name, rival, measure) == figures.COMPARABLE else 1))
        sentences.append(
            f"Against {_title(rival)}, it is significantly better on {sides.count(1) or 'none'} "
            f"of the {len(sides)} measures, and worse on {sides.count(-1) or 'none'}."
        )
    if not sentences:
        return NOT_YET
    if len(sentences) < len(_RIVALS):
        sentences.append("The other runs are still to be computed.")
        # A claim that holds in part and fails in part stays so, whatever is still to come.
        if len(set(checks)) < 2:
            return Judgement(PENDING, " ".join(sentences))
    return Judgement.of(checks, " ".join(sentences))


# Scene, repaired


def repair(reproducer: Reproducer) -> pd.DataFrame:
    """Put MIML-kNN's published measures on Scene beside ours, before and after the repair."""
    table = quality("scene-repaired", reproducer).rename(columns={"Ours": "Ours, repaired"})
    table.insert(3, "Ours, as distributed", quality("scene", reproducer)["Ours"])
    return table


def repair_finding(reproducer: Reproducer) -> Judgement:
    precision = [
        reproducer.result(Run(name, "miml-knn"), "average_precision")[0] for name in _SCENES
    ]
    if np.isnan(precision).any():
        return NOT_YET
    before, after = (
        quality(name, reproducer)["Within published ±"][: len(PAPER_MEASURES)] != "no"
        for name in _SCENES
    )
    return Judgement.of(
        [*before, *after],
        f"As distributed, {before.sum()} of our {len(before)} figures are within the published "
        f"deviation or at its edge. Repaired, {after.sum()} are, and average precision rises from "
        f"{fixed(precision[0])} to {fixed(precision[1])}.",
    )


def repair_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (MEASURES[measure].axis_title, row, published, ours)
        for name, row in _SCENES.items()
        for algorithm, measure, published, ours in _quality(name, reproducer)
        if algorithm == "miml-knn"
    )


# Table V


def _times(reproducer: Reproducer) -> Iterator[tuple[str, str, str, Figure, Figure]]:
    """Yield each set, algorithm and phase, with the published minutes and our seconds."""
    for name, algorithms in figures.MINUTES.items():
        for algorithm, phases in algorithms.items():
            for phase, minutes in zip(("train", "test"), phases, strict=True):
                seconds = reproducer.result(Run(name, algorithm), f"{phase}_seconds")
                yield name, algorithm, phase, minutes, seconds


def table_v(reproducer: Reproducer) -> pd.DataFrame:
    """Put the published running times beside ours."""
    return pd.DataFrame(
        {
            "Set": name,
            "Algorithm": _title(algorithm),
            "Phase": phase,
            "Published, minutes": plus_minus(*minutes, digits=2),
            "Ours, seconds": plus_minus(*seconds),
            "Times faster": MISSING
            if np.isnan(seconds[0])
            else f"{60 * minutes[0] / seconds[0]:,.0f}",
        }
        for name, algorithm, phase, minutes, seconds in _times(reproducer)
    )


def time_finding(reproducer: Reproducer) -> Judgement:
    checks, sentences = [], []
    for name in figures.MINUTES:
        knn, svm, boost = (
            sum(reproducer.result(run, f"{phase}_seconds")[0] for phase in ("train", "test"))
            for run in paper_runs(name)
        )
        if np.isnan(knn + svm + boost):
            return NOT_YET
        checks += [knn > svm, knn < boost]
        sentences.append(
            f"On {name.capitalize()}, MIMLSVM takes {fixed(svm / knn, 1)} times as long as "
            f"MIML-kNN, and our MIMLBoost {fixed(boost / knn, 1)} times."
        )
    return Judgement.of(checks, " ".join(sentences))


def time_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (f"Seconds to {phase} on {name}", title_of(algorithm), (60 * mean, 60 * deviation), seconds)
        for name, algorithm, phase, (mean, deviation), seconds in _times(reproducer)
    )
