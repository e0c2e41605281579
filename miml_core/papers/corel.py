"""The metric paper's results on Corel beside ours."""

from itertools import chain, starmap

import numpy as np
import pandas as pd

from miml_core._runtime.wording import fixed, printed_gap
from miml_core.datasets.choices import DISTANCES
from miml_core.evaluation.fold_results import pooled_label_report
from miml_core.models.measures import MEASURES
from miml_core.papers import figures
from miml_core.papers.findings import Finding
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


def table_1(reproducer: Reproducer) -> Finding:
    """Put the published measures without and with learning beside ours."""
    rows, pairs, better = [], [], []
    for name, settings in figures.TABLE_1.items():
        measure = MEASURES[name]
        for neighbors, published in settings.items():
            *ours, standardized = (
                reproducer.result(run, name)[0] for run in _table_1_runs(neighbors)
            )
            row = {"Measure": measure.heading, "R = C": str(neighbors)}
            for learning, printed, value in zip(("without", "with"), published, ours, strict=True):
                gap = "" if np.isnan(value) else f" ({_gain(printed, value)})"
                row[f"Published, {learning}"] = fixed(printed)
                row[f"Ours, {learning}"] = fixed(value) + gap
            rows.append(row | {"Ours, standardized": fixed(standardized)})
            theirs, own = ((measure.gain(b, a), np.nan) for a, b in (published, ours))
            pairs.append((f"Gain in {measure.title.lower()}", f"R = C = {neighbors}", theirs, own))
            better.append(own[0] > 0)
    reason = f"Learning is better in {sum(better)} of the {len(better)} cases."
    return Finding(better, reason, pd.DataFrame(rows), pairs, context=_other_conditions(reproducer))


def _gain(before: float, after: float) -> str:
    return fixed(printed_gap(after, before), signed=True)


def _other_conditions(reproducer: Reproducer) -> tuple[str, pd.DataFrame]:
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


def keywords(reproducer: Reproducer) -> Finding:
    """Put the published numbers of improved keywords beside ours."""
    rows, improved = [], []
    for measure, published in figures.KEYWORDS_IMPROVED.items():
        better = same = worse = np.nan
        if all(map(reproducer.is_done, KEYWORD_RUNS)):
            names = reproducer.datasets["corel"].label_names
            before, after = (
                pooled_label_report(reproducer.outcomes(run), names)[measure]
                for run in KEYWORD_RUNS
            )
            better, same, worse = sum(after > before), sum(after == before), sum(after < before)
        improved.append(better > same + worse)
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
    table = pd.DataFrame(rows)
    reason = "Here precision improves for {} of them, and recall for {}."
    return Finding(improved, reason.format(*table["Ours, improved"]), table)
