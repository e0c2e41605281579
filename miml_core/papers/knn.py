"""The kNN paper's tables beside ours."""

import numpy as np
import pandas as pd

from miml_core._runtime.wording import MISSING, fixed, plus_minus, printed_gap
from miml_core.datasets.summary import characteristics
from miml_core.evaluation.statistics.t_tests import LEVEL, paired_t_test
from miml_core.models.measures import MEASURES, PAPER_MEASURES
from miml_core.models.registry import title_of
from miml_core.papers import figures
from miml_core.papers.findings import Finding, Pair
from miml_core.papers.reproducer import Reproducer, Run

_RIVALS = ("mimlsvm", "mimlboost")
_WITHIN = "Within published ±"
_TABLE_II_COLUMNS = (
    *("Bags", "Labels", "Features", "Smallest bag", "Largest bag", "Mean bag"),
    *("1 label", "2 labels", "3 or more"),
)


def paper_runs(*datasets: str) -> tuple[Run, ...]:
    """List the runs of the paper's three algorithms on these sets."""
    return tuple(Run(name, algorithm) for algorithm in ("miml-knn", *_RIVALS) for name in datasets)


def _title(algorithm: str) -> str:
    return title_of(algorithm) + (" (ours: least-squares SVM)" if algorithm == "mimlboost" else "")


def sizes(reproducer: Reproducer) -> Finding:
    """Table II: put the published sizes of the two sets beside those of our files."""
    rows = []
    for name, published in figures.TABLE_II.items():
        data = reproducer.datasets.get(name)
        counts = {} if data is None else characteristics(data).iloc[0]
        for column, printed in zip(_TABLE_II_COLUMNS, published, strict=True):
            ours = counts.get(column, MISSING)
            equal = MISSING if data is None else "yes" if ours == printed else "no"
            rows.append((name, column, printed, ours, equal))
    table = pd.DataFrame(rows, columns=["Set", "Quantity", "Published", "Ours", "Equal"])
    same = table["Equal"] == "yes"
    return Finding(same, f"{same.sum()} of the {len(same)} figures are equal in our files.", table)


def _beside(reproducer: Reproducer, titles: dict[Run, str]) -> tuple[pd.DataFrame, list[Pair]]:
    """Put the published measures beside those of some runs, as a table and for a chart."""
    rows, pairs = [], []
    for run, title in titles.items():
        name = run.dataset.removesuffix("-repaired")
        printed = figures.QUALITY[name][run.algorithm]
        for measure, published in zip(PAPER_MEASURES, printed, strict=True):
            ours = reproducer.result(run, measure)
            gap = printed_gap(ours[0], published[0])
            within = {-1: "yes", 0: "at the edge", 1: "no"}.get(np.sign(abs(gap) - published[1]))
            remark = " (doubtful)" if (name, run.algorithm, measure) == figures.DOUBTFUL else ""
            rows.append(
                {
                    "Algorithm": _title(run.algorithm),
                    "Measure": MEASURES[measure].heading,
                    "Published": plus_minus(*published) + remark,
                    "Ours": plus_minus(*ours),
                    "Difference": fixed(gap, signed=True),
                    _WITHIN: within or MISSING,
                }
            )
            pairs.append((MEASURES[measure].axis_title, title, published, ours))
    return pd.DataFrame(rows), pairs


def quality(name: str, reproducer: Reproducer) -> Finding:
    """Tables III and IV: judge by the paper's own paired t-test whether MIML-kNN beats the rest."""
    checks, sentences = [], []
    for rival in _RIVALS:
        gaps = reproducer.rows(Run(name, "miml-knn")) - reproducer.rows(Run(name, rival))
        if gaps["coverage"].dropna().empty:
            continue
        sides = []  # 1 where MIML-kNN is better, -1 where it is worse, and 0 where that is unclear
        for measure in PAPER_MEASURES:
            gains = MEASURES[measure].gain(gaps[measure].to_numpy(), 0)
            sides.append(np.sign(gains.mean()) if paired_t_test(gains) < LEVEL else 0)
            checks.append(sides[-1] == (0 if (name, rival, measure) == figures.COMPARABLE else 1))
        sentences.append(
            f"Against {_title(rival)}, it is significantly better on {sides.count(1) or 'none'} "
            f"of the {len(sides)} measures, and worse on {sides.count(-1) or 'none'}."
        )
    reason, titles = " ".join(sentences), {run: title_of(run.algorithm) for run in paper_runs(name)}
    return Finding(checks, reason, *_beside(reproducer, titles), so_far=reason)


def repair(reproducer: Reproducer) -> Finding:
    """Put MIML-kNN's published measures on Scene beside ours, before and after the repair."""
    titles = {
        Run("scene", "miml-knn"): "As distributed",
        Run("scene-repaired", "miml-knn"): "Repaired",
    }
    both, pairs = _beside(reproducer, titles)
    count, is_within = len(PAPER_MEASURES), both[_WITHIN] != "no"
    table = both[count:].rename(columns={"Ours": "Ours, repaired"}).reset_index(drop=True)
    table.insert(3, "Ours, as distributed", both["Ours"])
    before, after = (fixed(reproducer.result(run, "average_precision")[0]) for run in titles)
    reason = (
        f"As distributed, {is_within[:count].sum()} of our {count} figures are within the "
        f"published deviation or at its edge. Repaired, {is_within[count:].sum()} are, and average "
        f"precision rises from {before} to {after}."
    )
    return Finding(is_within, reason, table, pairs)


def times(reproducer: Reproducer) -> Finding:
    """Table V: put the published running times beside ours."""
    rows, checks, sentences = [], [], []
    for name, algorithms in figures.MINUTES.items():
        totals = dict.fromkeys(algorithms, 0.0)
        for algorithm, phases in algorithms.items():
            for phase, minutes in zip(("train", "test"), phases, strict=True):
                seconds = reproducer.result(Run(name, algorithm), f"{phase}_seconds")
                totals[algorithm] += seconds[0]
                rows.append(
                    {
                        "Set": name,
                        "Algorithm": _title(algorithm),
                        "Phase": phase,
                        "Published, minutes": plus_minus(*minutes, digits=2),
                        "Ours, seconds": plus_minus(*seconds),
                    }
                )
        svm, boost = (totals[rival] / totals["miml-knn"] for rival in _RIVALS)
        checks += [svm < 1, boost > 1]
        sentences.append(
            f"On {name.capitalize()}, MIMLSVM takes {fixed(svm, 1)} times as long as MIML-kNN, and "
            f"our MIMLBoost {fixed(boost, 1)} times."
        )
    return Finding(checks, " ".join(sentences), pd.DataFrame(rows))
