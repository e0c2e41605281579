"""Quality over a grid of parameters and settings. By default, the kNN paper's Figure 1."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import starmap
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers, over_folds
from miml_core._runtime.progress import Progress, silent, steps, watched
from miml_core._runtime.results import Arrays
from miml_core._runtime.user_code import describe_fault
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import Indices
from miml_core.datasets.choices import C_GRID, R_GRID
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import Entry, build_step, make_entries, refuse_unused
from miml_core.evaluation.experiment import NEIGHBOR_COUNTS, Experiment, Overrides
from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.sweep_fold import sweep_fold
from miml_core.evaluation.sweep_summary import SweepResult
from miml_core.evaluation.sweep_summary import best_cell as best_cell
from miml_core.evaluation.sweep_summary import summarize_sweep as summarize_sweep
from miml_core.evaluation.sweep_summary import swept_in as swept_in
from miml_core.evaluation.swept_settings import HANDICAPS, SETTINGS, is_setting, under_settings
from miml_core.models.grids import Cell, at_cell, cells_of, shares_one_search
from miml_core.models.parameters import Parameter, declared_parameters
from miml_core.models.pipelines import check_steps, classifier_in, parts_of
from miml_core.models.registry import (
    LEARNERS,
    REFERENCE,
    owners_in,
    parameter_of,
    short_name,
    title_of,
)
from miml_core.models.user_classes import own_packages
from miml_core.neighbors.distances.base import BagDistance

Grid = Mapping[str, Iterable[Any]]
"""The values to try, by parameter: "C", or with its step, "metric.n_centers"."""
_LIGHT_LABELS = 50_000
_RESULT_COLUMNS = (
    *MEASURES,
    *("fold", "repeat", "unranked_bags", "seconds", "shared_seconds", "finished"),
)


@dataclass(frozen=True)
class Sweep:
    """One estimator over one grid, which can be run a fold at a time.

    If the grid holds settings, `parts` has a sweep of the parameters for each combination of
    those, and `fixed` the parameters that were set for all of them. Sweeps of one `family` differ
    only in their grids, and share the settings that both have.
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
        algorithm: Any = "miml-knn",
        grid: Grid | None = None,
        parameters: Overrides | None = None,
    ) -> "Sweep":
        [entry] = make_entries(experiment, [algorithm], parameters)
        asked = grid or usual_grid(entry.estimator, experiment.fewest_training_bags)
        if not asked:
            raise MIMLError(
                f"{title_of(entry.name)} has no usual grid. Name the parameters to sweep."
            )
        ordered = {column_of(name): _in_order(name, values) for name, values in asked.items()}
        ordered = _with_own_names(ordered, algorithm)
        for name in [name for name in ordered if name.rpartition(".")[2] == "distance"]:
            ordered[name] = tuple(map(experiment.shared_distance, ordered[name]))
        owner = REFERENCE if "algorithm" in ordered and isinstance(algorithm, str) else algorithm
        settings = {
            name: own
            for name, own in ordered.items()
            if name == "algorithm" or is_setting(name, owner)
        }
        if not settings:
            return cls._of_parameters(experiment, entry, ordered)
        inner = {name: own for name, own in ordered.items() if name not in settings}
        fixed = _held_fixed(experiment, settings.get("algorithm", [algorithm]), parameters or {})
        parts = tuple(
            cls._of_parameters(*under_settings(experiment, algorithm, fixed, cell), inner)
            for cell in steps(cells_of(settings), "Dealing the folds")
        )
        if len(settings.get("distance", ())) > 1 and not any(map(_has_distance, parts)):
            raise MIMLError(f"{title_of(entry.name)} uses no bag distance, so none can be swept.")
        return cls(experiment, entry, ordered, parts, fixed)

    @classmethod
    def _of_parameters(
        cls, experiment: Experiment, entry: Entry, grid: dict[str, tuple[Any, ...]]
    ) -> "Sweep":
        if grid and "tuned" in entry.values:
            raise MIMLError(
                "+tuned would undo a sweep. Leave it out, and ask for the nested estimate."
            )
        for part in parts_of(entry.estimator):
            if fault := getattr(part, "fault", None):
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

    def __getstate__(self) -> dict[str, Any]:
        # A copy: joblib pickles in its own thread, while this one may cache a property.
        return dict(vars(self))

    @cached_property
    def cells(self) -> list[Cell]:
        return cells_of(self.grid)

    @property
    def settings(self) -> list[str]:
        """Those of the grid's names that are no parameters."""
        return [name for name in self.grid if self.parts and name not in self.parts[0].grid]

    @property
    def _runs(self) -> tuple["Sweep", ...]:
        return self.parts or (self,)

    @cached_property
    def key(self) -> str:
        grid: list[Any] = [part.key for part in self.parts] or list(self.grid.items())
        return key_of(self.experiment.key, "sweep", self.entry.key, grid)

    @property
    def has_a_best(self) -> bool:
        """Whether the grid is something to choose from."""
        return not set(self.settings) & set(HANDICAPS)

    @property
    def can_nest(self) -> bool:
        return set(self.settings) <= {"distance"}

    def nested(self, measure: str = "average_precision") -> Entry:
        """What picks from this grid within each training fold: the best cell's honest estimate."""
        if not self.can_nest:
            raise MIMLError(
                "The nested estimate picks among parameters and distances, and not among "
                f"values of {next(name for name in self.settings if name != 'distance')}."
            )
        tuner = build_step(self.experiment, "tuned", {"measure": measure})
        return Entry.of(
            self.entry.name, tuner.set_params(estimator=self.entry.estimator, grid=self.grid)
        )

    def _has(self, fold: int) -> bool:
        return self._results.has_result(key_of(self.key, fold))

    def missing_folds(self) -> list[int]:
        folds = range(len(self.experiment.splits))
        return [fold for fold in folds if not all(run._has(fold) for run in self._runs)]

    def _ready(self) -> list[tuple[int, list[int]]]:
        """Each fold that has rows, and the runs that those are of."""
        ready = (
            (fold, [number for number, run in enumerate(self._runs) if run._has(fold)])
            for fold in range(len(self.experiment.splits))
        )
        return [(fold, runs) for fold, runs in ready if runs]

    def finished(self) -> list[pd.DataFrame]:
        """By fold, the rows that there are so far."""
        return list(starmap(self._rows, self._ready()))

    def so_far(self) -> SweepResult | None:
        """The same rows with their summary, which all who look at this sweep share."""
        ready = self._ready()
        key = key_of(self.key, "so far", list(self.shown_grid.items()), ready)

        def summarize() -> SweepResult:
            rows = pd.concat(starmap(self._rows, ready))
            return SweepResult(key, rows, summarize_sweep(rows, len(self.experiment.splits)))

        return self._results.cached(key, summarize) if ready else None

    def folds(
        self, n_jobs: int = -1, on_part: Callable[[], object] = lambda: None
    ) -> Generator[pd.DataFrame, None, None]:
        """Yield each fold's rows, in order, as soon as they are there.

        `on_part` is called whenever `finished` has more.
        """
        waiting = list(range(len(self.experiment.splits)))
        missing = {
            (fold, number): run
            for fold in waiting
            for number, run in enumerate(self._runs)
            if not run._has(fold)
        }
        # On a small set a neighbor search's settings are pure Python, which threads only slow down.
        is_light = (
            not self.parts
            and shares_one_search(self.entry.estimator)
            and self.experiment.data.labels.size < _LIGHT_LABELS
        )
        workers = Workers.of_joblib(1 if is_light and n_jobs == -1 else n_jobs)
        # Fold by fold, every setting's distances would have to stay in memory at once.
        by_part = {"scaling", "distance"} & set(self.settings)
        places = sorted(missing, key=lambda place: place[::-1] if by_part else place)
        works = [partial(missing[place]._numbered_result, place) for place in places]
        task = f"Sweeping {' and '.join(self.grid)}"
        with closing(over_folds(works, task, workers)) as finished:
            while waiting:
                if all(fold != waiting[0] for fold, _ in missing):
                    yield self.fold(waiting.pop(0))
                    continue
                place, arrays = next(finished)
                run = missing.pop(place)
                # A result from another process is not in this one's workspace yet.
                run._results.result(key_of(run.key, place[0]), partial(dict, arrays))
                on_part()

    def _numbered_result(self, place: tuple[int, int]) -> tuple[tuple[int, int], Arrays]:
        return place, self._result(place[0])

    @property
    def _results(self) -> Workspace:
        return self.experiment.results_of(self.entry)

    def fold(self, fold: int) -> pd.DataFrame:
        return self._rows(fold, range(len(self._runs)))

    def _rows(self, fold: int, runs: Sequence[int]) -> pd.DataFrame:
        """A row's index is the number of its cell."""
        results = [self._runs[number]._result(fold) for number in runs]
        cells = self._cells_by_run[list(runs)].ravel()
        order = cells.argsort()
        found = {name: np.concatenate([one[name] for one in results])[order] for name in results[0]}
        places = np.unravel_index(cells[order], list(map(len, self.grid.values())))
        shown = {
            name: [own[place] for place in along]
            for (name, own), along in zip(self.shown_grid.items(), places, strict=True)
        }
        return pd.DataFrame({**shown, "fold": fold + 1, **found}, cells[order])

    @cached_property
    def _cells_by_run(self) -> Indices:
        numbers = np.arange(len(self.cells)).reshape(list(map(len, self.grid.values())))
        outer = [list(self.grid).index(name) for name in self.settings]
        return np.moveaxis(numbers, outer, range(len(outer))).reshape(len(self._runs), -1)

    def _result(self, fold: int) -> Arrays:
        about = self.experiment, self.entry.estimator, self.family or self.key, self.cells, fold
        try:
            compute = partial(self.entry.run, sweep_fold, *about)
            return self._results.result(key_of(self.key, fold), compute)
        except (Exception, SystemExit) as error:
            if packages := own_packages(self.entry.estimator):
                raise MIMLError(describe_fault(error, packages)) from error
            raise

    @cached_property
    def shown_grid(self) -> dict[str, list[Any]]:
        """The grid as the rows have it, with names in place of distances and estimators."""
        return {
            name: _named(own) if name in self.settings else list(map(_distance_name, own))
            for name, own in self.grid.items()
        }


def _named(values: Sequence[Any]) -> list[Any]:
    """Estimators go by their class, and by their place too if they share it."""
    names = [type(one).__name__ if hasattr(one, "fit") else _distance_name(one) for one in values]
    return [f"{one} ({n})" if names.count(one) > 1 else one for n, one in enumerate(names, 1)]


def _distance_name(value: Any) -> Any:
    return value.name if isinstance(value, BagDistance) else value


def _has_distance(sweep: Sweep) -> bool:
    return any("distance" in part.get_params() for part in parts_of(sweep.entry.estimator))


def _held_fixed(experiment: Experiment, algorithms: Iterable[Any], given: Overrides) -> Overrides:
    """The given parameters, and those that the experiment has shrunk to suit a small set."""
    plain = experiment.changed(fit_to_size=False)
    named = (owner for one in algorithms if isinstance(one, str) for owner in owners_in(one))
    shrunk = {
        owner: {n: v for n, v in experiment.values(owner).items() if v != plain.values(owner)[n]}
        for owner in named
    }
    return {
        owner: shrunk.get(owner, {}) | dict(given.get(owner, {})) for owner in shrunk | {**given}
    }


def usual_grid(estimator: Any, n_training: int) -> dict[str, tuple[Any, ...]]:
    """The kNN paper's r and c as far as the set allows, or else the first two declared grids."""
    last = classifier_in(estimator)
    if all(name in last.get_params() for name in NEIGHBOR_COUNTS):
        usual = zip(NEIGHBOR_COUNTS, (R_GRID, C_GRID), strict=True)
        return {name: tuple(v for v in values if v < n_training) or (1,) for name, values in usual}
    kind: type = type(last)
    declared = [one for one in declared_parameters(kind).values() if one.grid][:2]
    return {own_name(one.name): one.values_to_try(None, n_training) for one in declared}


def _with_own_names(grid: Mapping[str, Any], algorithm: Any) -> dict[str, Any]:
    """Rename a grid's "algorithm" if it has values of a parameter, and no list of algorithms."""
    if (
        "algorithm" not in grid
        or is_setting("algorithm", algorithm)
        or algorithm in grid["algorithm"]
    ):
        return dict(grid)
    return {own_name(name): values for name, values in grid.items()}


def own_name(parameter: str) -> str:
    """Give the name by which a grid knows an algorithm's own parameter."""
    return "algorithm_" if parameter == "algorithm" else parameter


def column_of(parameter: str) -> str:
    """A parameter's column, which gets a last underscore if a result has that name."""
    return parameter + "_" * (parameter in _RESULT_COLUMNS)


def _in_order(name: str, values: Any) -> tuple[Any, ...]:
    """Without repeats: words and objects as they were given, and then numbers from the least."""
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise MIMLError(f"A sweep needs a list of at least one value of {name}.")
    distinct = [value for place, value in enumerate(values) if value not in values[:place]]
    numbers = sorted(value for value in distinct if isinstance(value, Real))
    return (*(value for value in distinct if not isinstance(value, Real)), *numbers)


def plan_sweep(
    experiment: Experiment,
    algorithm: Any,
    r: Iterable[int],
    c: Iterable[int],
    grid: Grid | None,
    parameters: Overrides | None,
) -> Sweep:
    """`r` and `c` join the grid if they were given. Without a grid, one brings the other."""
    if isinstance(algorithm, list | tuple):
        algorithm, grid = _first_of(algorithm, grid)
    grid = _with_own_names(grid or {}, algorithm)
    given = {
        name: own for name, own, usual in (("r", r, R_GRID), ("c", c, C_GRID)) if own is not usual
    }
    if not grid.keys() - {"algorithm"} and (given or grid):
        [entry] = make_entries(experiment, [algorithm], parameters)
        usual = usual_grid(entry.estimator, experiment.fewest_training_bags)
        grid = {**grid, **(usual if tuple(usual) == NEIGHBOR_COUNTS or not given else {})}
    return Sweep.plan(experiment, algorithm, {**grid, **given}, parameters)


def _first_of(algorithms: Sequence[Any], grid: Grid | None) -> tuple[Any, Grid | None]:
    """Several algorithms are one more axis of the grid."""
    if not algorithms:
        raise MIMLError("Name at least one algorithm.")
    return algorithms[0], {"algorithm": algorithms, **(grid or {})} if algorithms[1:] else grid


def iter_sweep(
    data: Dataset,
    r: Iterable[int] = R_GRID,
    c: Iterable[int] = C_GRID,
    *,
    algorithm: Any = "miml-knn",
    grid: Grid | None = None,
    parameters: Overrides | None = None,
    n_jobs: int = -1,
    progress: Progress = silent,
    **settings: Any,
) -> Iterator[pd.DataFrame]:
    """As `sweep`, but yield each fold's rows as it finishes.

    Args:
        data, r, c, algorithm, grid, parameters, n_jobs, progress, **settings: as for `sweep`.

    Example:
        >>> from miml_core import load_dataset
        >>> next(iter_sweep(load_dataset("outfits").sample(150), [2, 4], [0]))["fold"].tolist()
        [1, 1]
    """
    plan = plan_sweep(Experiment(data, **settings), algorithm, r, c, grid, parameters)
    refuse_unused([plan.entry], parameters=parameters, distance=settings.get("distance"))
    warn_of_cautions(plan.experiment)
    return watched(plan.folds(n_jobs), progress)


def sweep(
    data: Dataset, r: Iterable[int] = R_GRID, c: Iterable[int] = C_GRID, **options: Any
) -> pd.DataFrame:
    """Cross-validate an algorithm at every setting of a grid: one row per setting and fold.

    Each parameter gets a column, with a last underscore if a result has its name, or if it is
    called `algorithm`. `seconds` is the time of fitting and scoring at that setting.
    `shared_seconds` is that of what the fold's settings share: distances, neighbors, and the steps
    before the classifier. The best setting is picked on the test folds, so its figure flatters;
    `compare(data, [Tuned(estimator, grid)])` gives the nested estimate.

    Args:
        data: the set.
        r, c: the references and citers to try; by default the kNN paper's, as far as they fit.
        **options: `algorithm` is a name, an estimator, a pipeline, or a list of those. `grid` maps
            any parameter, such as "C" or "metric.n_centers", to the values to try; without it, an
            algorithm that lacks r and c gets the grid that it declares. A grid may also hold
            "distance", "scaling", "metric" ("euclidean", "learned", "nca" or transformers),
            "training_size" (nested subsets of each training fold, taken group by group) and
            "label_noise" (the share of training bags that get another bag's labels).
            `parameters`, `n_jobs`, `progress` and the settings are as for `compare`.

    Example:
        >>> from miml_core import load_dataset
        >>> data = load_dataset("outfits").sample(150)
        >>> rows = sweep(data, algorithm="mimlsvm", grid={"C": [1, 10]}, folds=2)
        >>> rows[["C", "fold"]].values.tolist()
        [[1, 1], [10, 1], [1, 2], [10, 2]]
    """
    return pd.concat(iter_sweep(data, r, c, **options), ignore_index=True)


def owner_of(swept: str, algorithm: str) -> tuple[str, str]:
    """Whose parameter a name of a grid is, and what they call it."""
    owner, _, name = swept.removesuffix("_").rpartition(".")
    owners = owners_in(algorithm)
    by_short_name = {"": owners[0]} | {short_name(one): one for one in (*LEARNERS, *owners)}
    return by_short_name.get(owner, owner), name


def swept_parameter(swept: str, algorithm: str) -> Parameter:
    """What declares a name of a grid: its title, and how its values are typed."""
    if swept == "algorithm" or is_setting(swept, algorithm):
        return SETTINGS[swept]
    owner, name = owner_of(swept, algorithm)
    return parameter_of(owner, name)


def unswept(sweep: Sweep) -> Entry:
    """A named sweep's entry, with only the parameters that stay fixed, for describing it."""
    entry = sweep.entry
    swept = {owner_of(name, entry.name) for name in sweep.grid if entry.values}
    values = {
        owner: {name: value for name, value in own.items() if (owner, name) not in swept}
        for owner, own in entry.values.items()
    }
    return replace(entry, values=values)
