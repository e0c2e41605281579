"""A sweep of one estimator over one grid: planning it, running it, and reading its rows."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Indices
from miml_core.datasets.choices import BagGenerator
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Algorithm, Entry, build_step, make_entries, numbered_apart
from miml_core.evaluation.experiment import NEIGHBOR_COUNTS, OWN_BAGS, Experiment, Overrides
from miml_core.evaluation.fold_results import Failure, fold_columns
from miml_core.evaluation.grids import Grid, distinct_values, usual_grid
from miml_core.evaluation.runner import FoldTask, run_tasks
from miml_core.evaluation.sweep_fold import sweep_fold
from miml_core.evaluation.sweep_summary import summarize_sweep
from miml_core.evaluation.swept_settings import HANDICAPS, in_words, is_setting, under_settings
from miml_core.models.grids import Cell, at_cell, cells_of
from miml_core.models.measures import MEASURES
from miml_core.models.pipelines import check_steps, parts_of
from miml_core.models.registry import REFERENCE, title_of
from miml_core.models.user_classes import own_packages
from miml_core.neighbors.distances.base import BagDistance

_MOST_LABELS_FOR_ONE_THREAD = 50_000
_RESULT_COLUMNS = ("unranked_bags", "seconds", "shared_seconds")


@dataclass(frozen=True)
class Sweep:
    """A sweep cross-validates one algorithm at each cell of a grid, a fold at a time.

    `settings` are those of the grid's names that are no parameters. `parts` has a comparison and
    an entry for each cell, whose results Compare shares. Only the cells that differ in r and c
    alone are one part together, since one search for neighbors serves them all.
    """

    experiment: Experiment
    algorithm: Algorithm
    parameters: Overrides
    entry: Entry
    grid: dict[str, list[Any]]
    settings: list[str]
    parts: list[tuple[Comparison, Entry]] = field(default_factory=list)

    @classmethod
    def plan(
        cls,
        experiment: Experiment,
        algorithm: Algorithm = "miml-knn",
        grid: Grid | None = None,
        parameters: Overrides | None = None,
    ) -> "Sweep":
        """Check the grid, by default the algorithm's usual one, and deal the folds for it."""
        [entry] = make_entries(experiment, [algorithm], parameters)
        grid = grid or usual_grid(entry.estimator, experiment.fewest_training_bags)
        if not grid:
            raise MIMLError(
                f"{title_of(entry.name)} has no usual grid. Name the parameters to sweep."
            )
        columns = {}
        for name, values in grid.items():
            # Words and objects stay as they were given, and numbers follow from the least.
            values = sorted(
                distinct_values(name, values),
                key=lambda value: value if isinstance(value, Real) else -np.inf,
            )
            if name.rpartition(".")[2] == "distance":
                values = list(map(experiment.shared_distance, values))
            is_own_algorithm = name == "algorithm" and not (
                is_setting(name, algorithm) or algorithm in values
            )
            if is_own_algorithm or name in (
                "fold",
                "repeat",
                "finished",
                *MEASURES,
                *_RESULT_COLUMNS,
            ):
                name += "_"
            columns[name] = values
        # Among several algorithms, no single one's parameters go before the settings.
        owner = REFERENCE if "algorithm" in columns and isinstance(algorithm, str) else algorithm
        settings = [name for name in columns if name == "algorithm" or is_setting(name, owner)]
        sweep = cls(experiment, algorithm, parameters or {}, entry, columns, settings)
        outer = {name: columns[name] for name in columns if name not in sweep._counts}
        sweep.parts.extend(map(sweep._checked_part, steps(cells_of(outer), "Dealing the folds")))
        has_distance = (
            "distance" in step.get_params()
            for _, entry in sweep.parts
            for step in parts_of(entry.estimator)
        )
        if "distance" in sweep.axes and not any(has_distance):
            raise MIMLError(f"{title_of(entry.name)} uses no bag distance, so none can be swept.")
        return sweep

    def at(self, cell: Cell) -> tuple[Comparison, Entry]:
        """Make the comparison and the entry that have these of the grid's values."""
        settings = {name: cell[name] for name in cell if name in self.settings}
        experiment, entry = under_settings(
            self._rebagged(settings.pop("generator", OWN_BAGS)),
            self.algorithm,
            self.parameters,
            settings,
            cell.get("distance"),
        )
        if "tuned" in entry.values and self.grid.keys() - self.settings:
            raise MIMLError(
                "+tuned would undo a sweep. Leave it out, and ask for the nested estimate."
            )
        for step in parts_of(entry.estimator):
            if fault := getattr(step, "fault", None):
                raise MIMLError(fault)
        values = {name: cell[name] for name in cell if name not in self.settings}
        estimator = at_cell(entry.estimator, values)
        return Comparison(experiment), Entry.of(entry.name, estimator, entry.values)

    @cached_property
    def _rebagged(self) -> Callable[[BagGenerator], Experiment]:
        """Each generator runs once, however many cells have it."""
        return cache(self.experiment.rebagged)

    def _checked_part(self, cell: Cell) -> tuple[Comparison, Entry]:
        comparison, entry = self.at(cell)
        experiment = comparison.experiment
        try:
            for end in (0, -1):
                counts = {name: values[end] for name, values in self._counts.items()}
                check_steps(at_cell(entry.estimator, counts), experiment.fewest_training_bags)
        except MIMLError as error:
            if experiment.training_size is None:
                raise
            raise MIMLError(
                f"{title_of(entry.name)} cannot learn from {experiment.training_size:,} training "
                f"bags, so start the sweep at more. {error}"
            ) from error
        return comparison, entry

    @cached_property
    def _counts(self) -> dict[str, list[Any]]:
        """The axes that each part runs together."""
        return {
            name: values
            for name, values in self.grid.items()
            if name in NEIGHBOR_COUNTS and name in self.axes and self.has_order(name)
        }

    def has_order(self, name: str) -> bool:
        """Tell whether an axis has only numbers, so that a line may be drawn along it."""
        return all(
            isinstance(value, Real) and not isinstance(value, bool) for value in self.grid[name]
        )

    @cached_property
    def axes(self) -> list[str]:
        """The names that tell cells apart. If any has an order, the last one has."""
        varied = [name for name, values in self.grid.items() if len(values) > 1]
        return sorted(varied or self.grid, key=self.has_order)

    @property
    def has_curves(self) -> bool:
        return self.has_order(self.axes[-1])

    @property
    def has_a_best(self) -> bool:
        """Whether the grid is something to choose from."""
        return set(HANDICAPS).isdisjoint(self.axes)

    @cached_property
    def shown_grid(self) -> dict[str, list[Any]]:
        """The grid as the rows have it, with names in place of objects."""
        return {name: numbered_apart(list(map(_shown, own))) for name, own in self.grid.items()}

    def title_at(self, cell: Cell, names: Iterable[str] | None = None) -> str:
        """Put a cell of the shown grid into words: these of its names, or else the axes."""
        return ", ".join(
            in_words(name, cell[name]) if name in self.settings else f"{name} = {cell[name]}"
            for name in (self.axes if names is None else names)
        )

    def nested(self, measure: str = "average_precision", fixed: Cell | None = None) -> Entry:
        """Make the entry that picks from this grid in each training fold, for a fair estimate.

        It picks among parameters and distances, so `fixed` must have a value of any other setting.
        """
        fixed = fixed or {}
        comparison, entry = self.at(fixed)
        grid = {name: values for name, values in self.grid.items() if name not in fixed}
        tuned = build_step(comparison.experiment, "tuned", {"tuned": {"measure": measure}})
        return Entry.of(entry.name, tuned.set_params(estimator=entry.estimator, grid=grid))

    @cached_property
    def _tasks(self) -> list[list[FoldTask]]:
        """By part, a task for each fold."""
        if not self._counts:
            return [comparison.tasks(entry) for comparison, entry in self.parts]
        function = partial(sweep_fold, cells_of(self._counts))
        about = list(self._counts.items())
        return [comparison.tasks(entry, function, about) for comparison, entry in self.parts]

    @cached_property
    def key(self) -> str:
        return key_of([tasks[0].key for tasks in self._tasks], list(self.shown_grid.items()))

    def missing_folds(self) -> list[int]:
        """List the folds of which some part has no stored result."""
        return sorted({task.fold for task in chain(*self._tasks) if not task.is_done})

    def so_far(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Give the stored rows and their summary, both by the numbers of their cells.

        All who ask share the two tables, which are empty while nothing is stored.
        """
        done = [
            [part for part, task in enumerate(tasks) if task.is_done]
            for tasks in zip(*self._tasks, strict=True)
        ]
        if not any(done):
            return pd.DataFrame(), pd.DataFrame()

        def summarize() -> tuple[pd.DataFrame, pd.DataFrame]:
            rows = pd.concat(self._rows(fold, parts) for fold, parts in enumerate(done) if parts)
            rows = rows.sort_index(kind="stable")
            return rows, summarize_sweep(rows, len(done)).set_axis(rows.index.unique())

        return self.experiment.workspace.cached(key_of(self.key, done), summarize)

    def folds(
        self, n_jobs: int | Workers = -1, on_part: Callable[[], object] = lambda: None
    ) -> Generator[pd.DataFrame, None, None]:
        """Yield each fold's rows, in order, as soon as they are there.

        Stored folds are not run again. `on_part` is called whenever `so_far` may have more.
        """
        n_parts, n_done, fold = len(self.parts), Counter[int](), 0
        # On a small set a neighbor search's cells are pure Python, which threads only slow down.
        is_small = self.experiment.data.labels.size < _MOST_LABELS_FOR_ONE_THREAD
        if n_jobs == -1 and n_parts == 1 and is_small and self._counts:
            n_jobs = 1
        tasks = list(chain(*self._tasks))
        # Fold by fold, these settings' distances would all have to stay in memory at once.
        if self.grid.keys().isdisjoint(("scaling", "distance", "generator")):
            tasks.sort(key=lambda task: task.fold)
        with closing(run_tasks(tasks, f"Sweeping {' and '.join(self.grid)}", n_jobs)) as results:
            for task, result in results:
                if isinstance(result, Failure):
                    if own_packages(task.entry.estimator):
                        raise MIMLError(result.message) from result.error
                    raise result.error
                on_part()
                n_done[task.fold] += 1
                while n_done[fold] == n_parts:
                    yield self._rows(fold, range(n_parts))
                    fold += 1

    def _rows(self, fold: int, parts: Sequence[int]) -> pd.DataFrame:
        """Make the rows of these parts on one fold. A row's index is the number of its cell."""
        results = [self._tasks[part][fold].result() for part in parts]
        columns = {
            **self._shown_cells,
            **fold_columns(fold, self.experiment.splits[fold].repeat),
            **{
                name: np.hstack([result[name] for result in results])
                for name in (*MEASURES, *_RESULT_COLUMNS)
            },
        }
        return pd.DataFrame(columns, self._cells_by_part[list(parts)].ravel()).sort_index()

    @cached_property
    def _shown_cells(self) -> dict[str, pd.Series]:
        return dict(pd.DataFrame(cells_of(self.shown_grid)))

    @cached_property
    def _cells_by_part(self) -> Indices:
        numbers = np.arange(len(cells_of(self.grid))).reshape(list(map(len, self.grid.values())))
        inner = list(map(list(self.grid).index, self._counts))
        return np.moveaxis(numbers, inner, range(-len(inner), 0)).reshape(len(self.parts), -1)


def _shown(value: Any) -> Any:
    if isinstance(value, BagDistance):
        return value.name
    if callable(value) or hasattr(value, "fit"):
        return getattr(value, "__name__", type(value).__name__)
    return value
