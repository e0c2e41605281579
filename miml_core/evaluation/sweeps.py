"""Quality over a grid of parameters. By default r and c, which is the kNN paper's Figure 1."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers, over_folds
from miml_core._runtime.progress import Progress, silent, watched
from miml_core._runtime.results import Arrays
from miml_core._runtime.timing import Stopwatch
from miml_core._runtime.user_code import describe_fault
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import Bools, Floats
from miml_core.datasets.choices import C_GRID, R_GRID
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.column_order import fold_row
from miml_core.evaluation.entries import Entry, build_step, make_entries, refuse_unused
from miml_core.evaluation.experiment import NEIGHBOR_COUNTS, Experiment, Overrides
from miml_core.evaluation.measures import MEASURES, evaluate_each
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.models.grids import Cell, answers_over, at_cell, cells_of, shares_one_search
from miml_core.models.parameters import declared_parameters
from miml_core.models.pipelines import check_steps, classifier_in, own_copy, parts_of
from miml_core.models.registry import LEARNERS, owners_in, short_name, title_of
from miml_core.models.user_classes import own_packages
from miml_core.neighbors.distances.base import BagDistance

Grid = Mapping[str, Iterable[Any]]
"""The values to try, by parameter: "C", or with its step, "metric.n_centers"."""
_FOLDS_THAT_AGREE, _CLEAR_RATIO = 0.8, 1.15
_LIGHT_LABELS = 50_000
_RESULT_COLUMNS = (*MEASURES, "fold", "repeat", "unranked_bags", "seconds", "shared_seconds")


@dataclass(frozen=True)
class Sweep:
    """One estimator over one grid, which can be run a fold at a time."""

    experiment: Experiment
    entry: Entry
    grid: dict[str, tuple[Any, ...]]

    @classmethod
    def plan(
        cls,
        experiment: Experiment,
        algorithm: Any = "miml-knn",
        grid: Grid | None = None,
        parameters: Overrides | None = None,
    ) -> "Sweep":
        [entry] = make_entries(experiment, [algorithm], parameters)
        if "tuned" in entry.values:
            raise MIMLError(
                "+tuned would undo a sweep. Leave it out, and ask for the nested estimate."
            )
        for part in parts_of(entry.estimator):
            if fault := getattr(part, "fault", None):
                raise MIMLError(fault)
        asked = grid or usual_grid(entry.estimator, experiment.fewest_training_bags)
        if not asked:
            raise MIMLError(
                f"{title_of(entry.name)} has no usual grid. Name the parameters to sweep."
            )
        ordered = {column_of(name): _in_order(name, values) for name, values in asked.items()}
        for name in [name for name in ordered if name.rpartition(".")[2] == "distance"]:
            ordered[name] = tuple(map(experiment.shared_distance, ordered[name]))
        first = {name: values[0] for name, values in ordered.items()}
        # The grid sets these, so their own values must not tell two equal sweeps apart.
        estimator = at_cell(entry.estimator, first)
        for name, values in ordered.items():
            for value in values:
                check_steps(at_cell(estimator, {name: value}), experiment.fewest_training_bags)
        return cls(experiment, Entry.of(entry.name, estimator, entry.values), ordered)

    def __getstate__(self) -> dict[str, Any]:
        # A copy: joblib pickles in its own thread, while this one may cache a property.
        return dict(vars(self))

    @cached_property
    def cells(self) -> list[Cell]:
        return cells_of(self.grid)

    @cached_property
    def key(self) -> str:
        return key_of(self.experiment.key, "sweep", self.entry.key, list(self.grid.items()))

    def nested(self, measure: str = "average_precision") -> Entry:
        """What picks from this grid within each training fold: the best cell's honest estimate."""
        tuner = build_step(self.experiment, "tuned", {"measure": measure})
        return Entry.of(
            self.entry.name, tuner.set_params(estimator=self.entry.estimator, grid=self.grid)
        )

    def missing_folds(self) -> list[int]:
        folds, workspace = range(len(self.experiment.splits)), self._results
        return [fold for fold in folds if not workspace.has_result(key_of(self.key, fold))]

    def finished(self) -> list[pd.DataFrame]:
        missing, folds = self.missing_folds(), range(len(self.experiment.splits))
        return [self.fold(fold) for fold in folds if fold not in missing]

    def folds(self, n_jobs: int = -1) -> Generator[pd.DataFrame, None, None]:
        """Yield each fold's rows, in order, as soon as they are there."""
        missing = set(self.missing_folds())
        waiting = list(range(len(self.experiment.splits)))
        # On a small set a neighbor search's settings are pure Python, which threads only slow down.
        is_light = (
            shares_one_search(self.entry.estimator)
            and self.experiment.data.labels.size < _LIGHT_LABELS
        )
        workers = Workers.of_joblib(1 if is_light and n_jobs == -1 else n_jobs)
        works = [partial(self._numbered_result, fold) for fold in sorted(missing)]
        task = f"Sweeping {' and '.join(self.grid)}"
        with closing(over_folds(works, task, workers)) as finished:
            while waiting:
                if waiting[0] not in missing:
                    yield self.fold(waiting.pop(0))
                    continue
                fold, arrays = next(finished)
                missing.remove(fold)
                # A result from another process is not in this one's workspace yet.
                self._results.result(key_of(self.key, fold), partial(dict, arrays))

    def _numbered_result(self, fold: int) -> tuple[int, Arrays]:
        return fold, self._result(fold)

    @property
    def _results(self) -> Workspace:
        return self.experiment.results_of(self.entry)

    def fold(self, fold: int) -> pd.DataFrame:
        return pd.DataFrame({**self._settings, "fold": fold + 1, **self._result(fold)})

    def _result(self, fold: int) -> Arrays:
        try:
            return self._results.result(
                key_of(self.key, fold), partial(self.entry.run, self._run, fold)
            )
        except (Exception, SystemExit) as error:
            if packages := own_packages(self.entry.estimator):
                raise MIMLError(describe_fault(error, packages)) from error
            raise

    @cached_property
    def _settings(self) -> dict[str, list[Any]]:
        def shown(value: Any) -> Any:
            return value.name if isinstance(value, BagDistance) else value

        return {name: [shown(cell[name]) for cell in self.cells] for name in self.grid}

    def _run(self, fold: int) -> Arrays:
        experiment = self.experiment
        split, labels = experiment.splits[fold], experiment.data.labels
        bags, queries = map(experiment.space().select, (split.train, split.test))
        known = bags, split.training_labels(labels), queries, experiment.groups_of(split.train)
        # Each fold has its own order, so that cold starts and slow spells hit no setting in all.
        order = np.random.default_rng(fold).permutation(len(self.cells)).tolist()
        seconds: dict[int, float] = {}
        preparing: list[float] = []

        def answers() -> Iterator[tuple[Floats, Bools]]:
            resumed, cells = stopwatch.own(), [self.cells[number] for number in order]
            for place, answer in answers_over(own_copy(self.entry.estimator), cells, *known):
                preparing.append((start := stopwatch.own()) - resumed)
                found = answer()
                seconds[order[place]] = stopwatch.own() - start
                yield found
                resumed = stopwatch.own()

        with experiment.running(), Stopwatch() as stopwatch:
            measures = evaluate_each(labels[split.test], answers())
        rows, shared = dict(zip(seconds, measures, strict=True)), sum(preparing) + stopwatch.shared
        table = [
            fold_row(
                rows[number] | {"seconds": seconds[number], "shared_seconds": shared}, split.repeat
            )
            for number in range(len(rows))
        ]
        return {column: np.array([row[column] for row in table]) for column in table[0]}


def usual_grid(estimator: Any, n_training: int) -> dict[str, tuple[Any, ...]]:
    """The kNN paper's r and c as far as the set allows, or else the first two declared grids."""
    last = classifier_in(estimator)
    if all(name in last.get_params() for name in NEIGHBOR_COUNTS):
        usual = zip(NEIGHBOR_COUNTS, (R_GRID, C_GRID), strict=True)
        return {name: tuple(v for v in values if v < n_training) or (1,) for name, values in usual}
    kind: type = type(last)
    declared = [one for one in declared_parameters(kind).values() if one.grid][:2]
    return {one.name: one.values_to_try(None, n_training) for one in declared}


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
    given = {
        name: own for name, own, usual in (("r", r, R_GRID), ("c", c, C_GRID)) if own is not usual
    }
    if given and not grid:
        [entry] = make_entries(experiment, [algorithm], parameters)
        usual = usual_grid(entry.estimator, experiment.fewest_training_bags)
        grid = usual if tuple(usual) == NEIGHBOR_COUNTS else {}
    return Sweep.plan(experiment, algorithm, {**(grid or {}), **given}, parameters)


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

    Each parameter gets a column, with a last underscore if a result has its name. `seconds` is the
    time of fitting and scoring at that setting.
    `shared_seconds` is that of what the fold's settings share: distances, neighbors, and the steps
    before the classifier. The best setting is picked on the test folds, so its figure flatters;
    `compare(data, [Tuned(estimator, grid)])` gives the nested estimate.

    Args:
        data: the set.
        r, c: the references and citers to try; by default the kNN paper's, as far as they fit.
        **options: `algorithm` is a name, an estimator or a pipeline. `grid` maps any of its
            parameters, such as "C" or "metric.n_centers", to the values to try; without it, an
            algorithm that lacks r and c gets the grid that it declares. `parameters`, `n_jobs`,
            `progress` and the settings are as for `compare`.

    Example:
        >>> from miml_core import load_dataset
        >>> data = load_dataset("outfits").sample(150)
        >>> rows = sweep(data, algorithm="mimlsvm", grid={"C": [1, 10]}, folds=2)
        >>> rows[["C", "fold"]].values.tolist()
        [[1, 1], [10, 1], [1, 2], [10, 2]]
    """
    return pd.concat(iter_sweep(data, r, c, **options), ignore_index=True)


def swept_in(rows: pd.DataFrame) -> list[str]:
    """The parameters of a sweep's rows or summary."""
    return list(takewhile(lambda column: column not in ("fold", *MEASURES), rows.columns))


def summarize_sweep(rows: pd.DataFrame) -> pd.DataFrame:
    """By setting: each measure's mean and `_deviation` over the folds, and the `seconds`.

    Those are the lower quartile, since other work on the machine can only add to a time.
    """
    cells = rows.groupby(swept_in(rows), sort=False, dropna=False)
    values = cells[[*MEASURES, "seconds"]]
    summary = values.mean().join(values.std().fillna(0.0).add_suffix("_deviation"))
    return summary.assign(seconds=cells["seconds"].quantile(0.25)).reset_index()


def time_trends(rows: pd.DataFrame) -> dict[str, float | None]:
    """By parameter: the time at its last value over that at its first.

    It is None where that is close to 1, or where the folds disagree on which is slower.
    """
    trends: dict[str, float | None] = {}
    for name in swept_in(rows):
        medians = rows.groupby(["fold", name], sort=False)["seconds"].median()
        times = medians.unstack(sort=False).to_numpy()
        ratios = times[:, -1] / times[:, 0]
        typical = float(np.median(ratios))
        agree = ((ratios > 1) == (typical > 1)).mean() >= _FOLDS_THAT_AGREE
        if times.shape[1] > 1:
            trends[name] = typical if agree and max(typical, 1 / typical) > _CLEAR_RATIO else None
    return trends


def best_cell(summary: pd.DataFrame, measure: str) -> dict[str, Any] | None:
    """The best row of a summary, the first among equals; None if nothing was ranked."""
    about = MEASURES[measure]
    best = summary[about.gain(summary[measure], about.best_of(summary[measure])) == 0]
    return (
        {str(name): value for name, value in best.to_dict("records")[0].items()}
        if len(best)
        else None
    )


def owner_of(swept: str, algorithm: str) -> tuple[str, str]:
    """Whose parameter a name of a grid is, and what they call it."""
    owner, _, name = swept.removesuffix("_").rpartition(".")
    owners = owners_in(algorithm)
    by_short_name = {"": owners[0]} | {short_name(one): one for one in (*LEARNERS, *owners)}
    return by_short_name.get(owner, owner), name


def unswept(sweep: Sweep) -> Entry:
    """A named sweep's entry, with only the parameters that stay fixed, for describing it."""
    entry = sweep.entry
    swept = {owner_of(name, entry.name) for name in sweep.grid if entry.values}
    values = {
        owner: {name: value for name, value in own.items() if (owner, name) not in swept}
        for owner, own in entry.values.items()
    }
    return replace(entry, values=values)
