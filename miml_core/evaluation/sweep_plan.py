"""A sweep of one estimator over one grid: planning it, running it, and reading its rows."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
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
from miml_core.evaluation.entries import (
    Algorithm,
    Entry,
    build_step,
    make_entries,
    numbered_apart,
)
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import Failure, fold_columns
from miml_core.evaluation.grids import Grid, distinct_values, owner_of, usual_grid
from miml_core.evaluation.runner import FoldTask, run_tasks
from miml_core.evaluation.sweep_fold import sweep_fold
from miml_core.evaluation.sweep_summary import SweepResult, summarize_sweep
from miml_core.evaluation.swept_settings import HANDICAPS, is_setting, under_settings
from miml_core.models.grids import Cell, at_cell, cells_of, shares_one_search
from miml_core.models.measures import MEASURES
from miml_core.models.pipelines import check_steps, parts_of
from miml_core.models.registry import REFERENCE, title_of
from miml_core.models.user_classes import own_packages
from miml_core.neighbors.distances.base import BagDistance

_MOST_LABELS_FOR_ONE_THREAD = 50_000
_RESULT_COLUMNS = ("fold", "repeat", "unranked_bags", "seconds", "shared_seconds", "finished")


@dataclass(frozen=True)
class Sweep:
    """A sweep cross-validates one estimator at each cell of a grid, a fold at a time.

    If the grid holds settings, `parts` has a sweep of the parameters for each combination of
    those, and `fixed` the parameters that were set for all of them. Sweeps of one `family` differ
    only in their grids, and share the cells that both have.
    """

    experiment: Experiment
    entry: Entry
    grid: dict[str, tuple[Any, ...]]
    parts: tuple["Sweep", ...] = ()
    fixed: Overrides = field(default_factory=dict)
    family: str = ""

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
                values = map(experiment.shared_distance, values)
            is_own_algorithm = name == "algorithm" and not (
                is_setting(name, algorithm) or algorithm in values
            )
            if is_own_algorithm or name in (*MEASURES, *_RESULT_COLUMNS):
                name += "_"
            columns[name] = tuple(values)
        # Among several algorithms, no single one's parameters go before the settings.
        owner = REFERENCE if "algorithm" in columns and isinstance(algorithm, str) else algorithm
        inner = dict(columns)
        settings = {
            name: inner.pop(name)
            for name in columns
            if name == "algorithm" or is_setting(name, owner)
        }
        if not settings:
            return cls._of_parameters(experiment, entry, columns)
        fixed = parameters or {}
        parts = tuple(
            cls._of_parameters(*under_settings(experiment, algorithm, fixed, cell), inner)
            for cell in steps(cells_of(settings), "Dealing the folds")
        )
        has_distance = (
            "distance" in step.get_params()
            for part in parts
            for step in parts_of(part.entry.estimator)
        )
        if len(settings.get("distance", ())) > 1 and not any(has_distance):
            raise MIMLError(f"{title_of(entry.name)} uses no bag distance, so none can be swept.")
        return cls(experiment, entry, columns, parts, fixed)

    @classmethod
    def _of_parameters(
        cls, experiment: Experiment, entry: Entry, grid: dict[str, tuple[Any, ...]]
    ) -> "Sweep":
        if grid and "tuned" in entry.values:
            raise MIMLError(
                "+tuned would undo a sweep. Leave it out, and ask for the nested estimate."
            )
        for step in parts_of(entry.estimator):
            if fault := getattr(step, "fault", None):
                raise MIMLError(fault)
        # The grid sets these, so their own values must not tell two equal sweeps apart.
        estimator = at_cell(entry.estimator, {name: values[0] for name, values in grid.items()})
        for cell in [{name: value} for name in grid for value in grid[name]] or [{}]:
            try:
                check_steps(at_cell(estimator, cell), experiment.fewest_training_bags)
            except MIMLError as error:
                if experiment.training_size is None:
                    raise
                raise MIMLError(
                    f"{title_of(entry.name)} cannot learn from {experiment.training_size:,} "
                    f"training bags, so start the sweep at more. {error}"
                ) from error
        return cls(
            experiment, Entry.of(entry.name, estimator, entry.values), grid, family=entry.key
        )

    @cached_property
    def cells(self) -> list[Cell]:
        return cells_of(self.grid)

    @property
    def settings(self) -> list[str]:
        """Those of the grid's names that are no parameters."""
        return [name for name in self.grid if self.parts and name not in self.parts[0].grid]

    @cached_property
    def key(self) -> str:
        parts = [part.key for part in self.parts]
        return key_of(self.experiment.key, "sweep", self.entry.key, parts or [*self.grid.items()])

    @cached_property
    def shown_grid(self) -> dict[str, list[Any]]:
        """The grid as the rows have it, with names in place of distances and estimators."""
        shown = {}
        for name, values in self.grid.items():
            names = [value.name if isinstance(value, BagDistance) else value for value in values]
            if name in self.settings:
                names = numbered_apart(
                    [type(value).__name__ if hasattr(value, "fit") else value for value in names]
                )
            shown[name] = names
        return shown

    @property
    def has_a_best(self) -> bool:
        """Whether the grid is something to choose from."""
        return set(self.settings).isdisjoint(HANDICAPS)

    @property
    def can_nest(self) -> bool:
        return set(self.settings) <= {"distance"}

    def nested(self, measure: str = "average_precision") -> Entry:
        """Make the entry that picks from this grid in each training fold, for a fair estimate."""
        for name in self.settings:
            if name != "distance":
                raise MIMLError(
                    "The nested estimate picks among parameters and distances, and not among "
                    f"values of {name}."
                )
        tuned = build_step(self.experiment, "tuned", {"tuned": {"measure": measure}})
        return Entry.of(
            self.entry.name, tuned.set_params(estimator=self.entry.estimator, grid=self.grid)
        )

    @cached_property
    def _tasks(self) -> list[list[FoldTask]]:
        """By fold, a task for each part."""
        return [
            [
                FoldTask(
                    part.experiment,
                    part.entry,
                    fold,
                    key_of(part.key, fold),
                    partial(sweep_fold, part.family, part.cells),
                )
                for part in self.parts or [self]
            ]
            for fold in range(len(self.experiment.splits))
        ]

    def missing_folds(self) -> list[int]:
        """List the folds of which some part has no stored result."""
        return sorted({task.fold for task in chain(*self._tasks) if not task.is_done})

    def so_far(self) -> SweepResult | None:
        """Give the stored rows and their summary, shared by all who ask; None if there are none."""
        done = [[part for part, task in enumerate(tasks) if task.is_done] for tasks in self._tasks]
        key = key_of(self.key, "so far", list(self.shown_grid.items()), done)

        def summarize() -> SweepResult:
            rows = pd.concat(self._rows(fold, parts) for fold, parts in enumerate(done) if parts)
            return SweepResult(key, rows, summarize_sweep(rows, len(done)))

        return self.experiment.workspace.cached(key, summarize) if any(done) else None

    def folds(
        self, n_jobs: int | Workers = -1, on_part: Callable[[], object] = lambda: None
    ) -> Generator[pd.DataFrame, None, None]:
        """Yield each fold's rows, in order, as soon as they are there.

        Stored folds are not run again. `on_part` is called whenever `so_far` may have more.
        """
        # On a small set a neighbor search's cells are pure Python, which threads only slow down.
        if (
            n_jobs == -1
            and not self.parts
            and shares_one_search(self.entry.estimator)
            and self.experiment.data.labels.size < _MOST_LABELS_FOR_ONE_THREAD
        ):
            n_jobs = 1
        # Fold by fold, every setting's distances would have to stay in memory at once.
        by_part = {"scaling", "distance"} & set(self.settings)
        tasks = list(chain(*(zip(*self._tasks, strict=True) if by_part else self._tasks)))
        n_parts, n_done, fold = len(self._tasks[0]), Counter[int](), 0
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
        results = [self._tasks[fold][part].result() for part in parts]
        columns = {
            **self._shown_cells,
            **fold_columns(fold, self.experiment.splits[fold].repeat),
            **{name: np.concatenate([result[name] for result in results]) for name in results[0]},
        }
        return pd.DataFrame(columns, self._cells_by_part[list(parts)].ravel()).sort_index()

    @cached_property
    def _shown_cells(self) -> dict[str, pd.Series]:
        return dict(pd.DataFrame(cells_of(self.shown_grid)))

    @cached_property
    def _cells_by_part(self) -> Indices:
        numbers = np.arange(len(self.cells)).reshape(list(map(len, self.grid.values())))
        outer = [list(self.grid).index(name) for name in self.settings]
        return np.moveaxis(numbers, outer, range(len(outer))).reshape(len(self._tasks[0]), -1)


def unswept(sweep: Sweep) -> Entry:
    """Give a sweep's entry with only the parameters that stay fixed, for describing it."""
    entry = sweep.entry
    swept = {owner_of(name, entry.name) for name in sweep.grid if entry.values}
    fixed = {
        owner: {name: value for name, value in values.items() if (owner, name) not in swept}
        for owner, values in entry.values.items()
    }
    return replace(entry, values=fixed)
