"""The same algorithms, compared on each of several sets."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import Progress, silent, steps, watching
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.catalog.named_sets import load_dataset
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Entry, make_entries, refuse_unused
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import failure_line, outcome_rows, without_failed
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.models.registry import DEFAULT_COMPARISON


def rank_rows(by_set: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Several comparisons' rows as one frame, with their set's title in a last column `dataset`."""
    parts = [rows.assign(dataset=title) for title, rows in by_set.items() if len(rows)]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


@dataclass(frozen=True)
class Tournament:
    """An experiment per set, and the algorithms with that set's presets, by the set's title."""

    experiments: Mapping[str, Experiment]
    entries: Mapping[str, Sequence[Entry]]

    @classmethod
    def plan(
        cls,
        experiments: Mapping[str, Experiment],
        algorithms: Any,
        parameters: Overrides | None = None,
        **everywhere: Any,
    ) -> "Tournament":
        entries = {
            title: make_entries(experiment, algorithms, parameters, **everywhere)
            for title, experiment in experiments.items()
        }
        return cls(experiments, entries)

    @property
    def n_folds(self) -> dict[str, int]:
        return {title: len(experiment.splits) for title, experiment in self.experiments.items()}

    def finished_rows(self) -> pd.DataFrame:
        """Of the folds that the workspaces have so far."""
        by_set = {}
        for title, experiment in self.experiments.items():
            entries, comparison = self.entries[title], Comparison(experiment)
            outcomes = [one for entry in entries for one in comparison.finished(entry)]
            by_set[title] = outcome_rows(outcomes, entries)
        return rank_rows(by_set)

    def run(self, n_jobs: int | Workers = -1) -> tuple[pd.DataFrame, str]:
        """The rows, and one line on what failed, if anything. A failure costs one algorithm its
        rows on one set."""
        by_set: dict[str, pd.DataFrame] = {}
        failures: dict[str, str] = {}
        for title, experiment in steps(self.experiments.items(), "Going through the sets"):
            entries = self.entries[title]
            results = Comparison(experiment).run(entries, n_jobs)
            outcomes, failed = without_failed(results, entries)
            by_set[title] = outcome_rows(outcomes, entries)
            failures |= {f"{name} on {title}": message for name, message in failed.items()}
        return rank_rows(by_set), failure_line(failures)


def titled_sets(sets: Sequence[Dataset], fallbacks: Sequence[str]) -> dict[str, Dataset]:
    """Sets by their names; those that share a name go by their `fallbacks`."""
    uses = Counter(data.name for data in sets)
    titles = [
        data.name if uses[data.name] == 1 else fallback
        for data, fallback in zip(sets, fallbacks, strict=True)
    ]
    if twice := [title for title, times in Counter(titles).items() if times > 1]:
        raise MIMLError(f"{twice[0]} is given twice, and would count twice. Name each set once.")
    return dict(zip(titles, sets, strict=True))


def rank(
    datasets: Iterable[Dataset | str] | Mapping[str, Dataset | str],
    algorithms: Iterable[Any] | Mapping[str, Any] = DEFAULT_COMPARISON,
    *,
    r: int | None = None,
    c: int | None = None,
    parameters: Overrides | None = None,
    n_jobs: int = -1,
    progress: Progress = silent,
    resume: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Cross-validate algorithms on several sets: the rows of `compare`, with a column `dataset`.

    `miml_core.evaluation.standings` turns the rows into ranks and Friedman's test. An algorithm
    that fails on a set has no rows there, and a UserWarning says why.

    Args:
        datasets: sets and catalog names, or a dict from titles to those.
        algorithms, r, c, parameters, n_jobs, progress: as for `compare`.
        resume: whether to keep each fold's result under MIML_DATA_DIR, and use what is there.
        **settings: as for `compare`. What is not given follows each set's own preset.

    Example:
        >>> from miml_core import load_dataset
        >>> from miml_core.evaluation import standings
        >>> sets = {name: load_dataset(name).sample(150) for name in ("outfits", "earth")}
        >>> rows = rank(sets, ["label-prior", "pooled-logistic"], folds=2, resume=False)
        >>> standings(rows, "average_precision").summary["mean_rank"].to_dict()
        {'pooled-logistic': 1.0, 'label-prior': 2.0}
    """
    workspace = process_workspace() if resume else Workspace()
    experiments = {
        title: Experiment(data, **settings, workspace=workspace)
        for title, data in _loaded(datasets, progress).items()
    }
    if not isinstance(algorithms, str | Mapping) and not hasattr(algorithms, "fit"):
        algorithms = list(algorithms)  # an iterator would be spent on the first set
    tournament = Tournament.plan(experiments, algorithms, parameters, r=r, c=c)
    for_names = {"r": r, "c": c, "parameters": parameters, "distance": settings.get("distance")}
    for title, experiment in experiments.items():
        refuse_unused(tournament.entries[title], **for_names)
        warn_of_cautions(experiment)
    with watching(progress):
        rows, failures = tournament.run(n_jobs)
    if rows.empty:
        raise MIMLError(failures)
    for problem in filter(None, (failures, workspace.disk_fault)):
        warnings.warn(problem, UserWarning, stacklevel=2)
    return rows


def _loaded(datasets: Any, progress: Progress) -> dict[str, Dataset]:
    if isinstance(datasets, str | Dataset):
        datasets = [datasets]
    given = list(datasets.values() if isinstance(datasets, Mapping) else datasets)
    sets = [load_dataset(one, progress=progress) if isinstance(one, str) else one for one in given]
    if not sets or not all(isinstance(data, Dataset) for data in sets):
        raise MIMLError("Give one or more sets, each a Dataset or a catalog name.")
    if isinstance(datasets, Mapping):
        return dict(zip(map(str, datasets), sets, strict=True))
    numbered = [
        one if isinstance(one, str) else f"{one.name} ({number})"
        for number, one in enumerate(given, 1)
    ]
    return titled_sets(sets, numbered)
