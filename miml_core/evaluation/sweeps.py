"""Quality over a grid of r and c: the kNN paper's Figure 1."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.results import Arrays
from miml_core._runtime.threads import single_blas_thread
from miml_core._runtime.timing import Stopwatch
from miml_core.datasets.bags import Bags, Bools, Floats, as_bags
from miml_core.datasets.choices import C_GRID, R_GRID
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import Entry, make_entries, refuse_unused
from miml_core.evaluation.experiment import NEIGHBOR_COUNTS, Experiment, Overrides
from miml_core.evaluation.fold_report import warn_if_grouping_is_overruled
from miml_core.evaluation.measures import MEASURES, evaluate
from miml_core.evaluation.rows import fold_row
from miml_core.models.citation_knn import CitationKNN
from miml_core.models.miml_knn import MIMLkNN
from miml_core.models.pipelines import fit_transformers, scores_and_labels, steps_of, transformed
from miml_core.models.registry import NEIGHBOR_ALGORITHMS, title_of
from miml_core.neighbors.references import NeighborSearch, check_neighbor_counts


@dataclass(frozen=True)
class Sweep:
    """One estimator over one grid, which can be run a fold at a time."""

    experiment: Experiment
    entry: Entry
    r: tuple[int, ...]
    c: tuple[int, ...]

    @classmethod
    def plan(
        cls,
        experiment: Experiment,
        r: Iterable[int] = R_GRID,
        c: Iterable[int] = C_GRID,
        algorithm: Any = "miml-knn",
        parameters: Overrides | None = None,
    ) -> "Sweep":
        [entry] = make_entries(experiment, [algorithm], parameters)
        last = steps_of(entry.estimator)[-1]
        if not all(name in last.get_params() for name in NEIGHBOR_COUNTS):
            raise MIMLError(
                f"{title_of(entry.name)} has no r and c to sweep. Choose "
                f"{' or '.join(NEIGHBOR_ALGORITHMS)}, or an estimator with those parameters."
            )
        most = experiment.fewest_training_bags - 1
        rs, cs = _grid_values(r, R_GRID, most), _grid_values(c, C_GRID, most)
        if not rs or not cs:
            raise MIMLError("A sweep needs at least one value of r and one of c.")
        for one_r in rs:
            for one_c in cs:
                check_neighbor_counts(one_r, one_c, experiment.fewest_training_bags)
        # The grid sets r and c, so their own values must not tell two equal sweeps apart.
        last.set_params(r=rs[-1], c=cs[-1])
        return cls(experiment, Entry.of(entry.name, entry.estimator, entry.values), rs, cs)

    @cached_property
    def key(self) -> str:
        return key_of(self.experiment.key, "sweep", self.entry.key, self.r, self.c)

    def missing_folds(self) -> list[int]:
        folds, workspace = range(len(self.experiment.splits)), self.experiment.workspace
        return [fold for fold in folds if not workspace.has_result(key_of(self.key, fold))]

    def finished(self) -> list[pd.DataFrame]:
        missing = self.missing_folds()
        return [
            self.fold(fold) for fold in range(len(self.experiment.splits)) if fold not in missing
        ]

    def folds(self, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """Yield each fold's rows as it finishes."""
        for fold in range(len(self.experiment.splits)):
            yield self.fold(fold, progress)

    def fold(self, fold: int, progress: Progress = silent) -> pd.DataFrame:
        compute = partial(self._run, fold, progress)
        return pd.DataFrame(self.experiment.workspace.result(key_of(self.key, fold), compute))

    def _run(self, fold: int, progress: Progress) -> Arrays:
        split, labels = self.experiment.splits[fold], self.experiment.data.labels
        n_folds, cells = len(self.experiment.splits), list(product(self.r, self.c))
        # A step within the fold, such as finding distances, must not turn the bar back.
        space = self.experiment.space(
            lambda task, part: progress(task, (fold + part / 2) / n_folds)
        )
        *front, model = steps_of(clone(self.entry.estimator))
        rows: list[dict[str, Any]] = []
        with single_blas_thread():
            stopwatch, known = Stopwatch(), labels[split.train]
            bags = fit_transformers(front, space.select(split.train, stopwatch), known)
            queries = transformed(front, space.select(split.test, stopwatch))
            answer = _answerer(model, bags, known, queries)
            shared_seconds = stopwatch.lap()
            for model.r, model.c in cells:
                stopwatch.lap()
                answers = answer()
                times = {"seconds": stopwatch.lap(), "shared_seconds": shared_seconds}
                cell = {"r": model.r, "c": model.c, "fold": fold + 1}
                measures = evaluate(labels[split.test], *answers)
                rows.append(fold_row(cell | measures | times, split.repeat))
                progress("Sweeping r and c", (fold + (1 + len(rows) / len(cells)) / 2) / n_folds)
        return {column: np.array([row[column] for row in rows]) for column in rows[0]}


def _grid_values(given: Iterable[int], usual: tuple[int, ...], most: int) -> tuple[int, ...]:
    """The usual grid ends where a small set does."""
    if given is usual:
        return tuple(value for value in usual if value <= most) or (max(1, most),)
    return tuple(sorted(set(given)))


def _answerer(model: Any, bags: Bags, known: Bools, queries: Bags) -> Callable[[], Any]:
    """A function that gives the queries' scores and labels at the model's r and c of the moment.

    Our kNN classifiers need one search, at the largest r and c, which the model must come with.
    Any other class, a subclass too, may fit in its own way, and is fitted at each setting.
    """
    if type(model) not in (MIMLkNN, CitationKNN):
        return lambda: scores_and_labels(clone(model).fit(bags, known), queries)
    model.check_parameters(len(bags))
    search = NeighborSearch(as_bags(bags), model.r, model.c, model.distance)
    training, test = search.training_graph(), search.graph(as_bags(queries))
    counted = known.astype(np.float64)

    def answer() -> tuple[Floats, Bools]:
        model.fit_graph(training, counted)
        scores = model.score_graph(test)
        return scores, model.decide(scores)

    return answer


def iter_sweep(
    data: Dataset,
    r: Iterable[int] = R_GRID,
    c: Iterable[int] = C_GRID,
    *,
    algorithm: Any = "miml-knn",
    parameters: Overrides | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Iterator[pd.DataFrame]:
    """As `sweep`, but yield each fold's rows as it finishes.

    Args:
        data, r, c, algorithm, parameters, progress, **settings: as for `sweep`.

    Example:
        >>> from miml_core import load_dataset
        >>> next(iter_sweep(load_dataset("outfits").sample(150), [2, 4], [0]))["fold"].tolist()
        [1, 1]
    """
    plan = Sweep.plan(Experiment(data, **settings), r, c, algorithm, parameters)
    refuse_unused([plan.entry], parameters=parameters, distance=settings.get("distance"))
    warn_if_grouping_is_overruled(plan.experiment)
    return plan.folds(progress)


def sweep(
    data: Dataset, r: Iterable[int] = R_GRID, c: Iterable[int] = C_GRID, **options: Any
) -> pd.DataFrame:
    """Cross-validate a classifier at every (r, c): one row per setting and fold.

    `seconds` is the time of counting, fitting and scoring at that setting. `shared_seconds` is
    what all settings of the fold share: the steps before the classifier, and finding neighbors.

    Args:
        data: the set.
        r, c: the references and citers to try; by default the kNN paper's, as far as they fit.
        **options: `algorithm` is "miml-knn" or "citation-knn", perhaps with "+metric", or an
            estimator or pipeline whose classifier has the parameters r and c. `parameters`,
            `progress` and the settings are as for `compare`.

    Example:
        >>> from miml_core import load_dataset
        >>> len(sweep(load_dataset("outfits").sample(150), [2, 4], [0, 5, 10], folds=2))
        12
    """
    return pd.concat(iter_sweep(data, r, c, **options), ignore_index=True)


def summarize_sweep(rows: pd.DataFrame) -> pd.DataFrame:
    """By (r, c): each measure's mean and `_deviation` over the folds, and the median `seconds`."""
    cells = rows.groupby(["r", "c"])
    values = cells[[*MEASURES, "seconds"]]
    summary = values.mean().join(values.std().fillna(0.0).add_suffix("_deviation"))
    return summary.assign(seconds=cells["seconds"].median()).reset_index()


def best_cell(summary: pd.DataFrame, measure: str) -> "pd.Series[Any] | None":
    """The best row of a summary, the smallest r and c among equals; None if nothing was ranked."""
    about = MEASURES[measure]
    best = summary[about.gain(summary[measure], about.best_of(summary[measure])) == 0]
    return best.iloc[0] if len(best) else None
