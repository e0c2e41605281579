"""The metric paper's results on Corel beside ours."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from miml_core.datasets.choices import DISTANCES
from miml_core.evaluation.fold_results import pooled_label_report
from miml_core.evaluation.measures import MEASURES
from miml_core.papers import figures
from miml_core.papers.judgements import NOT_YET, OURS, PUBLISHED, Judgement, points
from miml_core.papers.reproducer import Reproducer, Run
from miml_core.reporting.numbers import MISSING, fixed, printed_gap

_NEIGHBORS = 10
_SCALINGS = {"none": "As they come", "standard": "Standardized"}
_CLASSIFIERS = {"citation-knn": f"Citation-kNN, R = C = {_NEIGHBORS}", "miml-knn": "MIML-kNN"}
_CONDITIONS = [
    *(("citation-knn", scaling, kind) for kind in ("minimal", "average") for scaling in _SCALINGS),
    ("miml-knn", "standard", "average"),
]


def _run(learned: bool, neighbors: int = _NEIGHBORS, scaling: str = "none") -> Run:
    return Run("corel", "citation-knn" + "+metric" * learned, neighbors, scaling, "minimal")


def _without_and_with(algorithm: str, scaling: str, kind: str) -> list[Run]:
    """MIML-kNN keeps its usual r and c."""
    neighbors = _NEIGHBORS if algorithm == "citation-knn" else None
    return [Run("corel", algorithm + end, neighbors, scaling, kind) for end in ("", "+metric")]


def _table_1_runs(neighbors: int) -> tuple[Run, Run, Run]:
    return _run(False, neighbors), _run(True, neighbors), _run(False, neighbors, "standard")


KEYWORD_RUNS = _run(False), _run(True)
TABLE_1_RUNS = tuple(
    dict.fromkeys(
        [run for neighbors in figures.TABLE_1["coverage"] for run in _table_1_runs(neighbors)]
        + [run for how in _CONDITIONS for run in _without_and_with(*how)]
    )
)


def table_1(reproducer: Reproducer) -> pd.DataFrame:
    rows = []
    for measure, settings in figures.TABLE_1.items():
        for neighbors, published in settings.items():
            *ours, standardized = (
                reproducer.result(run, measure)[0] for run in _table_1_runs(neighbors)
            )
            row = {"Measure": MEASURES[measure].heading, "R = C": str(neighbors)}
            for how, figure, own in zip(("without", "with"), published, ours, strict=True):
                gap = "" if np.isnan(own) else f" ({fixed(printed_gap(own, figure), signed=True)})"
                row |= {f"Published, {how}": fixed(figure), f"Ours, {how}": fixed(own) + gap}
            rows.append(row | {"Ours, standardized": fixed(standardized)})
    return pd.DataFrame(rows)


def where_the_gain_comes_from(reproducer: Reproducer) -> tuple[str, pd.DataFrame]:
    found = {
        how: [reproducer.result(run, "average_precision")[0] for run in _without_and_with(*how)]
        for how in _CONDITIONS
    }
    table = pd.DataFrame(
        {
            "Classifier": _CLASSIFIERS[algorithm],
            "Features": _SCALINGS[scaling],
            "Bag distance": DISTANCES[kind],
            "Ours, without": fixed(without),
            "Ours, with": fixed(learned),
            "Gain from learning": fixed(printed_gap(learned, without), signed=True),
        }
        for (algorithm, scaling, kind), (without, learned) in found.items()
    )
    about = "Average precision under other conditions than the paper's."
    if np.isnan(list(found.values())).any():
        return about, table
    plain, learned = found["citation-knn", "none", "minimal"]
    standardized, _ = found["citation-knn", "standard", "minimal"]
    citation, miml = (
        f"{'loses' if after < before else 'gains'}, {fixed(before)} to {fixed(after)}"
        for before, after in (found[name, "standard", "average"] for name in _CLASSIFIERS)
    )
    return (
        f"At R = C = {_NEIGHBORS}, learning changes average precision by "
        f"{fixed(printed_gap(learned, plain), signed=True)}, and standardizing the features, with "
        f"no learning at all, by {fixed(printed_gap(standardized, plain), signed=True)}. With "
        f"standardized features and the average distance, learning {citation}; with MIML-kNN as "
        f"the classifier it {miml}.",
        table,
    )


def keywords(reproducer: Reproducer) -> pd.DataFrame:
    reports = [
        pooled_label_report(outcomes, reproducer.datasets["corel"].label_names)
        for outcomes in map(reproducer.outcomes, KEYWORD_RUNS)
        if outcomes
    ]
    rows = []
    for measure, published in figures.KEYWORDS_IMPROVED.items():
        ours = [MISSING] * 4
        if len(reports) == 2:
            change = reports[1][measure] - reports[0][measure]
            better = (change > 0).sum()
            ours = [str(better), fixed(better - published, 0, signed=True)]
            ours += [str((change == 0).sum()), str((change < 0).sum())]
        rows.append([measure.capitalize(), str(published), *ours])
    columns = ["Published, improved", "Ours, improved", "Difference", "Ours, same", "Ours, worse"]
    return pd.DataFrame(rows, columns=["Of 20 keywords", *columns])


def _published_and_ours(
    reproducer: Reproducer,
) -> Iterator[tuple[str, int, tuple[float, float], list[float]]]:
    """For each measure and R = C, both sides' figures without and with learning."""
    for measure, settings in figures.TABLE_1.items():
        for neighbors, published in settings.items():
            ours = [
                reproducer.result(_run(learned, neighbors), measure)[0] for learned in (False, True)
            ]
            yield measure, neighbors, published, ours


def table_1_finding(reproducer: Reproducer) -> Judgement:
    gains = np.array(
        [MEASURES[m].gain(ours[1], ours[0]) for m, _, _, ours in _published_and_ours(reproducer)]
    )
    if np.isnan(gains).any():
        return NOT_YET
    return Judgement.of(
        gains > 0, f"Learning is better in {(gains > 0).sum()} of the {len(gains)} cases."
    )


def table_1_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (
            f"Gain in {MEASURES[m].title.lower()}",
            f"R = C = {n}",
            source,
            (MEASURES[m].gain(own[1], own[0]), np.nan),
        )
        for m, n, published, ours in _published_and_ours(reproducer)
        for source, own in ((PUBLISHED, published), (OURS, ours))
    )


def keywords_finding(reproducer: Reproducer) -> Judgement:
    ours = keywords(reproducer)["Ours, improved"]
    if (ours == MISSING).any():
        return NOT_YET
    return Judgement.of(
        2 * ours.astype(int) > reproducer.datasets["corel"].n_labels,
        f"Here precision improves for {ours[0]} of them, and recall for {ours[1]}.",
    )


def keywords_points(reproducer: Reproducer) -> pd.DataFrame:
    return points(
        (
            "Keywords improved, of 20",
            row.iloc[0],
            source,
            (float(row[f"{source}, improved"]), np.nan),
        )
        for _, row in keywords(reproducer).replace(MISSING, "nan").iterrows()
        for source in (PUBLISHED, OURS)
    )
