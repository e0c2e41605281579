"""The metric paper's results on Corel beside ours."""

from collections.abc import Iterator
from itertools import chain, starmap

import numpy as np
import pandas as pd

from miml_core._runtime.wording import fixed, printed_gap
from miml_core.datasets.choices import DISTANCES
from miml_core.evaluation.fold_results import pooled_label_report
from miml_core.models.measures import MEASURES, Measure
from miml_core.papers import figures
from miml_core.papers.figures import Figure
from miml_core.papers.judgements import NOT_YET, Judgement, points
from miml_core.papers.reproducer import Reproducer, Run

_NEIGHBORS = 10
_SCALINGS = {"none": "As they come", "standard": "Standardized"}
_CLASSIFIERS = {"citation-knn": f"Citation-kNN, R = C = {_NEIGHBORS}", "miml-knn": "MIML-kNN"}
_CONDITIONS = [
    *(("citation-knn", scaling, kind) for kind in ("minimal", "average") for scaling in _SCALINGS),
    ("miml-knn", "standard", "average"),
]


def _without_and_with(
    algorithm: str = "citation-knn",
    scaling: str = "none",
    kind: str = "minimal",
    neighbors: int = _NEIGHBORS,
) -> tuple[Run, ...]:
    """List a classifier's runs without and with learning. MIML-kNN keeps its usual r and c."""
    counts = neighbors if algorithm == "citation-knn" else None
    return tuple(Run("corel", algorithm + end, counts, scaling, kind) for end in ("", "+metric"))


def _table_1_runs(neighbors: int) -> tuple[Run, ...]:
    """List the runs of one row: without learning, with it, and standardized without it."""
    standardized, _ = _without_and_with(scaling="standard", neighbors=neighbors)
    return *_without_and_with(neighbors=neighbors), standardized


KEYWORD_RUNS = _without_and_with()
TABLE_1_RUNS = tuple(
    dict.fromkeys(
        chain(
            *map(_table_1_runs, figures.TABLE_1["coverage"]),
            *starmap(_without_and_with, _CONDITIONS),
        )
    )
)


def _table_1(reproducer: Reproducer) -> Iterator[tuple[Measure, int, Figure, list[float]]]:
    """Yield each measure and R = C, with the two published figures and those of our three runs."""
    for measure, settings in figures.TABLE_1.items():
        for neighbors, published in settings.items():
            ours = [reproducer.result(run, measure)[0] for run in _table_1_runs(neighbors)]
            yield MEASURES[measure], neighbors, published, ours


def table_1(reproducer: Reproducer) -> pd.DataFrame:
    """Put the published measures without and with learning beside ours."""
    rows = []
    for measure, neighbors, published, (*ours, standardized) in _table_1(reproducer):
        row = {"Measure": measure.heading, "R = C": str(neighbors)}
        for learning, printed, value in zip(("without", "with"), published, ours, strict=True):
            gap = "" if np.isnan(value) else f" ({_gain(printed, value)})"
            row[f"Published, {learning}"] = fixed(printed)
            row[f"Ours, {learning}"] = fixed(value) + gap
        rows.append(row | {"Ours, standardized": fixed(standardized)})
    return pd.DataFrame(rows)


def table_1_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (
            f"Gain in {measure.title.lower()}",
            f"R = C = {neighbors}",
            measure.gain(published[1], published[0]),
            measure.gain(ours[1], ours[0]),
        )
        for measure, neighbors, published, ours in _table_1(reproducer)
    )


def table_1_finding(reproducer: Reproducer) -> Judgement:
    gains = [measure.gain(ours[1], ours[0]) for measure, _, _, ours in _table_1(reproducer)]
    if np.isnan(gains).any():
        return NOT_YET
    better = np.greater(gains, 0)
    return Judgement.of(better, f"Learning is better in {better.sum()} of the {len(gains)} cases.")


def _gain(before: float, after: float) -> str:
    return fixed(printed_gap(after, before), signed=True)


def where_the_gain_comes_from(reproducer: Reproducer) -> tuple[str, pd.DataFrame]:
    """Describe and tabulate what learning gains under other conditions than the paper's."""
    precision = {
        condition: [
            reproducer.result(run, "average_precision")[0] for run in _without_and_with(*condition)
        ]
        for condition in _CONDITIONS
    }
    table = pd.DataFrame(
        {
            "Classifier": _CLASSIFIERS[algorithm],
            "Features": _SCALINGS[scaling],
            "Bag distance": DISTANCES[kind],
            "Ours, without": fixed(without),
            "Ours, with": fixed(learned),
            "Gain from learning": _gain(without, learned),
        }
        for (algorithm, scaling, kind), (without, learned) in precision.items()
    )
    about = "Average precision under other conditions than the paper's."
    if np.isnan(list(precision.values())).any():
        return about, table
    plain, learned = precision["citation-knn", "none", "minimal"]
    standardized, _ = precision["citation-knn", "standard", "minimal"]
    citation, miml = (
        f"{'loses' if after < before else 'gains'}, {fixed(before)} to {fixed(after)}"
        for before, after in (precision[name, "standard", "average"] for name in _CLASSIFIERS)
    )
    return (
        f"At R = C = {_NEIGHBORS}, learning changes average precision by "
        f"{_gain(plain, learned)}, and standardizing the features, with "
        f"no learning at all, by {_gain(plain, standardized)}. With "
        f"standardized features and the average distance, learning {citation}; with MIML-kNN as "
        f"the classifier it {miml}.",
        table,
    )


def _keyword_changes(reproducer: Reproducer, measure: str) -> tuple[float, float, float]:
    """Count the keywords that learning makes better, leaves the same and makes worse."""
    if not all(map(reproducer.is_done, KEYWORD_RUNS)):
        return np.nan, np.nan, np.nan
    before, after = (
        pooled_label_report(reproducer.outcomes(run), reproducer.datasets["corel"].label_names)[
            measure
        ]
        for run in KEYWORD_RUNS
    )
    return (after > before).sum(), (after == before).sum(), (after < before).sum()


def keywords(reproducer: Reproducer) -> pd.DataFrame:
    """Put the published numbers of improved keywords beside ours."""
    rows = []
    for measure, published in figures.KEYWORDS_IMPROVED.items():
        better, same, worse = _keyword_changes(reproducer, measure)
        rows.append(
            {
                "Of 20 keywords": measure.capitalize(),
                "Published, improved": str(published),
                "Ours, improved": fixed(better, 0),
                "Difference": fixed(better - published, 0, signed=True),
                "Ours, same": fixed(same, 0),
                "Ours, worse": fixed(worse, 0),
            }
        )
    return pd.DataFrame(rows)


def keywords_finding(reproducer: Reproducer) -> Judgement:
    precision, recall = (
        _keyword_changes(reproducer, name)[0] for name in figures.KEYWORDS_IMPROVED
    )
    if np.isnan(precision):
        return NOT_YET
    half = reproducer.datasets["corel"].n_labels / 2
    return Judgement.of(
        [precision > half, recall > half],
        f"Here precision improves for {precision} of them, and recall for {recall}.",
    )


def keywords_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (
            "Keywords improved, of 20",
            name.capitalize(),
            published,
            _keyword_changes(reproducer, name)[0],
        )
        for name, published in figures.KEYWORDS_IMPROVED.items()
    )
