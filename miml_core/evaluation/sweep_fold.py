"""One fold of a sweep: an estimator's measures and times at each cell of the grid."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.base import BaseEstimator

from miml_core._runtime.keys import key_of
from miml_core._runtime.results import Arrays
from miml_core._runtime.timing import Stopwatch
from miml_core.datasets.bags import Bools, Floats
from miml_core.evaluation.experiment import Experiment
from miml_core.models.grids import Cell, answers_over
from miml_core.models.measures import evaluate_each
from miml_core.models.pipelines import own_copy


def sweep_fold(
    family: str, cells: Sequence[Cell], experiment: Experiment, estimator: BaseEstimator, fold: int
) -> Arrays:
    """Give the columns, with a value for each cell. A cell that the `family` has had is reused."""
    workspace, family = experiment.workspace, key_of(experiment.key, "cell", family, fold)
    keys = [key_of(family, cell) for cell in cells]
    rows = list(map(workspace.peek, keys))
    # Each fold has its own order, so that cold starts and slow spells hit no cell in all folds.
    order = np.random.default_rng(fold).permutation(len(cells))
    missing = [number for number in order if rows[number] is None]
    if missing:
        measured = _measure(experiment, estimator, fold, [cells[number] for number in missing])
        for place, row in measured.items():
            rows[missing[place]] = workspace.cached(keys[missing[place]], row.copy)
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    columns["shared_seconds"][:] = columns["shared_seconds"].max()
    return columns


def _measure(
    experiment: Experiment, estimator: BaseEstimator, fold: int, cells: Sequence[Cell]
) -> dict[int, dict[str, float]]:
    """Give each cell's row, by its place in `cells`."""
    split, labels, space = experiment.splits[fold], experiment.data.labels, experiment.space()
    seconds: dict[int, float] = {}
    shared_seconds: list[float] = []

    def timed_answers() -> Iterator[tuple[Floats, Bools]]:
        resumed = stopwatch.own()
        for place, answer in answers_over(
            own_copy(estimator),
            cells,
            space.select(split.train),
            split.training_labels(labels),
            space.select(split.test),
            experiment.groups_of(split.train),
        ):
            start = stopwatch.own()
            shared_seconds.append(start - resumed)
            scores_and_labels = answer()
            seconds[place] = stopwatch.own() - start
            yield scores_and_labels
            resumed = stopwatch.own()

    with experiment.running(), Stopwatch() as stopwatch:
        measures = evaluate_each(labels[split.test], timed_answers())
    shared = sum(shared_seconds) + stopwatch.shared
    return {
        place: row | {"seconds": seconds[place], "shared_seconds": shared}
        for place, row in zip(seconds, measures, strict=True)
    }
