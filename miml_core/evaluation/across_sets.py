"""The same algorithms, compared on each of several sets."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd
from numpy.typing import ArrayLike

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import Progress, silent, steps, watching
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.catalog.named_sets import load_dataset
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Algorithms, make_entries, refuse_unused
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import failure_line, result_rows, without_failed
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import Folds
from miml_core.models.registry import DEFAULT_COMPARISON
from miml_core.neighbors.distances import Distance

Datasets = Dataset | str | Iterable[Dataset | str] | Mapping[str, Dataset | str]


def rank_rows(by_set: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack several comparisons' rows, with their set's title in a last column `dataset`."""
    parts = [rows.assign(dataset=title) for title, rows in by_set.items() if len(rows)]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def titled_sets(sets: Sequence[Dataset], fallbacks: Sequence[str]) -> dict[str, Dataset]:
    """Title sets by their names, or by their `fallbacks` where they share a name."""
    uses, titled = Counter(data.name for data in sets), {}
    for data, fallback in zip(sets, fallbacks, strict=True):
        title = data.name if uses[data.name] == 1 else fallback
        if title in titled:
            raise MIMLError(f"{title} is given twice, and would count twice. Name each set once.")
        titled[title] = data
    return titled


def rank(
    datasets: Datasets,
    algorithms: Algorithms = DEFAULT_COMPARISON,
    *,
    r: int | None = None,
    c: int | None = None,
    parameters: Overrides | None = None,
    scaling: str | None = None,
    distance: Distance | None = None,
    folds: Folds | None = None,
    seed: int | None = None,
    split: str | None = None,
    repeats: int = 1,
    summarize: int | None = None,
    dimensions: int | None = None,
    groups: ArrayLike | None = None,
    n_jobs: int | Workers = -1,
    progress: Progress = silent,
    resume: bool = True,
) -> pd.DataFrame:
    """Cross-validate several algorithms on each of several sets.

    `miml_core.evaluation.standings` turns the rows into ranks and Friedman's test, after [1]_.

    Parameters
    ----------
    datasets : list or dict of Dataset or str
        Sets and catalog names, or a dict from titles to those.
    algorithms : list or dict of str or estimator
        As for `compare`.
    r, c : int, optional
        The references and citers of every named algorithm that has them.
    parameters : dict, optional
        For named algorithms and their suffixes, as for `compare`.
    scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups : optional
        The protocol, as for `compare`. What is not given follows each set's own preset.
    n_jobs : int, default=-1
        How many folds run at once.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.
    resume : bool, default=True
        Whether to keep each fold's result under MIML_DATA_DIR, and use what is there.

    Returns
    -------
    DataFrame
        The rows of `compare`, with a last column `dataset`. An algorithm that fails on a set has
        no rows there, and a UserWarning says why.

    References
    ----------
    .. [1] J. Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7,
       2006.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> from miml_core.evaluation import standings
    >>> sets = {name: load_dataset(name).sample(150) for name in ("outfits", "earth")}
    >>> rows = rank(sets, ["label-prior", "pooled-logistic"], folds=2, resume=False)
    >>> standings(rows, "average_precision").summary["mean_rank"].to_dict()
    {'pooled-logistic': 1.0, 'label-prior': 2.0}
    """
    workspace = process_workspace() if resume else Workspace()
    protocol = scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups
    if isinstance(algorithms, Iterator):  # it would be spent on the first set
        algorithms = list(algorithms)
    runs = []
    for title, data in _load(datasets, progress).items():
        experiment = Experiment(data, *protocol, workspace)
        entries = make_entries(experiment, algorithms, parameters, r, c)
        refuse_unused(entries, r=r, c=c, parameters=parameters, distance=distance)
        warn_of_cautions(experiment)
        runs.append((title, Comparison(experiment), entries))
    by_set, messages = {}, dict[str, str]()
    with watching(progress):
        for title, comparison, entries in steps(runs, "Going through the sets"):
            results, failed = without_failed(comparison.run(entries, n_jobs), entries)
            by_set[title] = result_rows(results, entries)
            messages |= {f"{name} on {title}": message for name, message in failed.items()}
    rows, failures = rank_rows(by_set), failure_line(messages)
    if rows.empty:
        raise MIMLError(failures)
    for problem in filter(None, (failures, workspace.disk_fault)):
        warnings.warn(problem, stacklevel=2)
    return rows


def _load(datasets: Datasets, progress: Progress) -> dict[str, Dataset]:
    if isinstance(datasets, str | Dataset):
        datasets = [datasets]
    given = list(datasets.values() if isinstance(datasets, Mapping) else datasets)
    if not given or not all(isinstance(data, str | Dataset) for data in given):
        raise MIMLError("Give one or more sets, each a Dataset or a catalog name.")
    sets = [
        load_dataset(data, progress=progress) if isinstance(data, str) else data for data in given
    ]
    if isinstance(datasets, Mapping):
        return dict(zip(map(str, datasets), sets, strict=True))
    numbered = [
        data if isinstance(data, str) else f"{data.name} ({number})"
        for number, data in enumerate(given, 1)
    ]
    return titled_sets(sets, numbered)
