"""One fold of a sweep: an estimator's measures and times at each setting."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from miml_core._runtime.keys import key_of
from miml_core._runtime.results import Arrays
from miml_core._runtime.timing import Stopwatch
from miml_core.datasets.bags import Bools, Floats
from miml_core.evaluation.column_order import fold_row
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.measures import evaluate_each
from miml_core.models.grids import Cell, answers_over
from miml_core.models.pipelines import own_copy

_Row = dict[str, Any]


def sweep_fold(
    experiment: Experiment, estimator: Any, family: str, cells: Sequence[Cell], fold: int
) -> Arrays:
    """The columns, with a value for each cell. One that the `family` has had is not run again."""
    workspace, family = experiment.workspace, key_of(experiment.key, "cell", family, fold)
    keys = [key_of(family, cell) for cell in cells]
    rows = dict(enumerate(map(workspace.peek, keys)))
    # Each fold has its own order, so that cold starts and slow spells hit no setting in all.
    order = np.random.default_rng(fold).permutation(len(cells)).tolist()
    if missing := {number: cells[number] for number in order if rows[number] is None}:
        for number, row in _measured(experiment, estimator, missing, fold).items():
            rows[number] = workspace.cached(keys[number], partial(dict, row))
    columns = {name: [row[name] for row in rows.values()] for name in rows[0]}
    shared = {"shared_seconds": max(columns["shared_seconds"])}
    table = fold_row(columns | shared, experiment.splits[fold].repeat)
    return {name: np.full(len(cells), values) for name, values in table.items()}


def _measured(
    experiment: Experiment, estimator: Any, cells: dict[int, Cell], fold: int
) -> dict[int, _Row]:
    split, labels = experiment.splits[fold], experiment.data.labels
    bags, queries = map(experiment.space().select, (split.train, split.test))
    known = bags, split.training_labels(labels), queries, experiment.groups_of(split.train)
    seconds: dict[int, float] = {}
    preparing: list[float] = []

    def answers() -> Iterator[tuple[Floats, Bools]]:
        resumed, numbers = stopwatch.own(), list(cells)
        for place, answer in answers_over(own_copy(estimator), list(cells.values()), *known):
            preparing.append((start := stopwatch.own()) - resumed)
            found = answer()
            seconds[numbers[place]] = stopwatch.own() - start
            yield found
            resumed = stopwatch.own()

    with experiment.running(), Stopwatch() as stopwatch:
        measures = evaluate_each(labels[split.test], answers())
    shared = sum(preparing) + stopwatch.shared
    return {
        number: own | {"seconds": seconds[number], "shared_seconds": shared}
        for number, own in zip(seconds, measures, strict=True)
    }
