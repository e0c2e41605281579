"""One fold of a sweep of r and c, whose cells share one search for neighbors."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.base import BaseEstimator

from miml_core._runtime.results import Arrays
from miml_core._runtime.timing import Stopwatch
from miml_core.datasets.bags import Bools, Floats
from miml_core.evaluation.experiment import Experiment
from miml_core.models.grids import Cell, answers_over
from miml_core.models.measures import evaluate_each
from miml_core.models.pipelines import own_copy


def sweep_fold(
    cells: Sequence[Cell], experiment: Experiment, estimator: BaseEstimator, fold: int
) -> Arrays:
    """Give the measures and the times, each with a value for each cell."""
    split, labels, space = experiment.splits[fold], experiment.data.labels, experiment.space()
    # Each fold has its own order, so that cold starts and slow spells hit no cell in all folds.
    order = np.random.default_rng(fold).permutation(len(cells))
    seconds: dict[int, float] = {}
    shared_seconds: list[float] = []

    def timed_answers() -> Iterator[tuple[Floats, Bools]]:
        resumed = stopwatch.own()
        for place, answer in answers_over(
            own_copy(estimator),
            [cells[number] for number in order],
            space.select(split.train),
            split.training_labels(labels),
            space.select(split.test),
            experiment.groups_of(split.train),
        ):
            start = stopwatch.own()
            shared_seconds.append(start - resumed)
            scores_and_labels = answer()
            seconds[order[place]] = stopwatch.own() - start
            yield scores_and_labels
            resumed = stopwatch.own()

    with experiment.running(), Stopwatch() as stopwatch:
        measures = evaluate_each(labels[split.test], timed_answers())
    shared = sum(shared_seconds) + stopwatch.shared
    rows = [
        row | {"seconds": seconds[number], "shared_seconds": shared}
        for number, row in sorted(zip(seconds, measures, strict=True))
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
