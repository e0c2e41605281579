"""Quality over a grid of r and c: the kNN paper's Figure 1."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.choices import C_GRID, R_GRID
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.experiment import Experiment, Overrides, Values
from miml_core.evaluation.measures import MEASURES, evaluate
from miml_core.models.registry import NEIGHBOR_ALGORITHMS, split_name
from miml_core.neighbors.references import NeighborSearch, check_neighbor_counts
from miml_core.neighbors.sharing import Stopwatch


@dataclass(frozen=True)
class Sweep:
    """One classifier over one grid, which can be run a fold at a time."""

    experiment: Experiment
    r: tuple[int, ...]
    c: tuple[int, ...]
    algorithm: str
    values: Values
    metric: Values | None

    @classmethod
    def plan(
        cls,
        experiment: Experiment,
        r: Iterable[int] = R_GRID,
        c: Iterable[int] = C_GRID,
        algorithm: str = "miml-knn",
        parameters: Overrides | None = None,
    ) -> "Sweep":
        base, learned = split_name(algorithm)
        require_choice("algorithm to sweep", base, NEIGHBOR_ALGORITHMS)
        rs, cs = tuple(sorted(set(r))), tuple(sorted(set(c)))
        if not rs or not cs:
            raise MIMLError("A sweep needs at least one value of r and one of c.")
        for one_r in rs:
            for one_c in cs:
                check_neighbor_counts(one_r, one_c, experiment.fewest_training_bags)
        metric = experiment.values("metric", parameters) if learned else None
        # The grid sets r and c, so their own values must not tell two equal sweeps apart.
        values = tuple(v for v in experiment.values(base, parameters) if v[0] not in ("r", "c"))
        return cls(experiment, rs, cs, base, values, metric)

    def key(self, fold: int) -> Hashable:
        return (
            self.experiment.key,
            "sweep",
            fold,
            self.r,
            self.c,
            self.algorithm,
            self.values,
            self.metric,
        )

    def folds(self, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """Yield each fold's rows as it finishes."""
        for fold in range(len(self.experiment.splits)):
            yield self.fold(fold, progress)

    def fold(self, fold: int, progress: Progress = silent) -> pd.DataFrame:
        return self.experiment.cache.get(self.key(fold), partial(self._run, fold, progress))

    def _run(self, fold: int, progress: Progress) -> pd.DataFrame:
        experiment = self.experiment
        split, labels = experiment.splits[fold], experiment.data.labels
        known, truth = labels[split.train].astype(np.float64), labels[split.test]
        model = experiment.build(self.algorithm, self.values)
        space = experiment.space(fold, self.metric, progress)
        rows: list[dict[str, Any]] = []
        with single_blas_thread():
            stopwatch = Stopwatch()
            bags, queries = (space.select(part, stopwatch) for part in (split.train, split.test))
            search = NeighborSearch(bags, self.r[-1], self.c[-1], model.distance)
            training, test = search.training_graph(), search.graph(queries)
            shared_seconds = stopwatch.lap()
            for model.r in self.r:
                for model.c in self.c:
                    start = perf_counter()
                    model.fit_graph(training, known)
                    scores = model.score_graph(test)
                    seconds = perf_counter() - start
                    cell = {"r": model.r, "c": model.c, "fold": fold + 1}
                    rows.append(cell | evaluate(truth, scores) | {"seconds": seconds})
                    done = fold + len(rows) / (len(self.r) * len(self.c))
                    progress("Sweeping r and c", done / len(experiment.splits))
        return pd.DataFrame(rows).assign(shared_seconds=shared_seconds)


def iter_sweep(
    data: Dataset,
    r: Iterable[int] = R_GRID,
    c: Iterable[int] = C_GRID,
    *,
    algorithm: str = "miml-knn",
    parameters: Overrides | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Iterator[pd.DataFrame]:
    """As `sweep`, but yield each fold's rows as it finishes."""
    return Sweep.plan(Experiment(data, **settings), r, c, algorithm, parameters).folds(progress)


def sweep(
    data: Dataset, r: Iterable[int] = R_GRID, c: Iterable[int] = C_GRID, **options: Any
) -> pd.DataFrame:
    """Cross-validate a kNN classifier at every (r, c): a row for each with each fold.

    Options are `algorithm` ("miml-knn" or "citation-knn", perhaps with "+metric"), `parameters`,
    `progress`, and `scaling`, `distance`, `folds` and `seed`, which default to the set's preset.
    `seconds` is the time of counting, fitting and scoring at that setting. `shared_seconds` is
    what the fold's distances and neighbor lists, which all settings share, would take alone.
    """
    return pd.concat(iter_sweep(data, r, c, **options), ignore_index=True)


def summarize_sweep(rows: pd.DataFrame) -> pd.DataFrame:
    """By (r, c): each metric's mean and `_deviation` over the folds, and the median `seconds`."""
    cells = rows.groupby(["r", "c"])
    values = cells[[*MEASURES, "seconds"]]
    summary = values.mean().join(values.std().fillna(0.0).add_suffix("_deviation"))
    return summary.assign(seconds=cells["seconds"].median()).reset_index()


def best_cell(summary: pd.DataFrame, metric: str) -> "pd.Series[Any] | None":
    """The best row of a summary, the smallest r and c among equals; None if nothing was ranked."""
    best = summary[summary[metric] == MEASURES[metric].best_of(summary[metric])]
    return best.iloc[0] if len(best) else None
