"""The metric paper's results on Corel beside ours."""

import numpy as np
import pandas as pd

from miml_core.datasets.choices import DISTANCES
from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.outcomes import pooled_label_report
from miml_core.papers import figures
from miml_core.papers.lab import Lab, Run
from miml_core.reporting.numbers import MISSING, fixed, printed_gap

_NEIGHBORS = 10
_SCALINGS = {"none": "As they come", "standard": "Standardized"}
_CONDITIONS = [(scaling, kind) for kind in ("minimal", "average") for scaling in _SCALINGS]


def _run(
    learned: bool, neighbors: int = _NEIGHBORS, scaling: str = "none", kind: str = "minimal"
) -> Run:
    return Run("corel", "citation-knn" + "+metric" * learned, neighbors, scaling, kind)


def _table_1_runs(neighbors: int) -> tuple[Run, Run, Run]:
    return _run(False, neighbors), _run(True, neighbors), _run(False, neighbors, "standard")


KEYWORD_RUNS = _run(False), _run(True)
TABLE_1_RUNS = tuple(
    dict.fromkeys(
        [run for neighbors in figures.TABLE_1["coverage"] for run in _table_1_runs(neighbors)]
        + [_run(learned, _NEIGHBORS, *how) for how in _CONDITIONS for learned in (False, True)]
    )
)


def table_1(lab: Lab) -> pd.DataFrame:
    rows = []
    for measure, settings in figures.TABLE_1.items():
        for neighbors, published in settings.items():
            *ours, standardized = (lab.result(run, measure)[0] for run in _table_1_runs(neighbors))
            row = {"Measure": MEASURES[measure].heading, "R = C": str(neighbors)}
            for how, figure, own in zip(("without", "with"), published, ours, strict=True):
                gap = "" if np.isnan(own) else f" ({fixed(printed_gap(own, figure), signed=True)})"
                row |= {f"Published, {how}": fixed(figure), f"Ours, {how}": fixed(own) + gap}
            rows.append(row | {"Ours, standardized": fixed(standardized)})
    return pd.DataFrame(rows)


def where_the_gain_comes_from(lab: Lab) -> tuple[str, pd.DataFrame]:
    found = {
        how: [
            lab.result(_run(on, _NEIGHBORS, *how), "average_precision")[0] for on in (False, True)
        ]
        for how in _CONDITIONS
    }
    table = pd.DataFrame(
        {
            "Features": _SCALINGS[scaling],
            "Bag distance": DISTANCES[kind],
            "Ours, without": fixed(without),
            "Ours, with": fixed(learned),
            "Gain from learning": fixed(printed_gap(learned, without), signed=True),
        }
        for (scaling, kind), (without, learned) in found.items()
    )
    about = f"Average precision at R = C = {_NEIGHBORS}, under other conditions than the paper's."
    if np.isnan(list(found.values())).any():
        return about, table
    (plain, learned), (standardized, _) = found["none", "minimal"], found["standard", "minimal"]
    before, after = found["standard", "average"]
    return (
        f"Learning changes average precision by {fixed(printed_gap(learned, plain), signed=True)}, "
        "and standardizing the features, with no learning at all, by "
        f"{fixed(printed_gap(standardized, plain), signed=True)}. With standardized features and "
        f"the average distance, learning {'loses' if after < before else 'gains'}: "
        f"{fixed(before)} to {fixed(after)}. All at R = C = {_NEIGHBORS}.",
        table,
    )


def keywords(lab: Lab) -> pd.DataFrame:
    reports = [
        pooled_label_report(outcomes, lab.datasets["corel"].label_names)
        for outcomes in map(lab.outcomes, KEYWORD_RUNS)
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
