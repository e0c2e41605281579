"""Several algorithms on the same folds."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import Progress, silent, watching
from miml_core._runtime.results import Arrays
from miml_core._runtime.timing import Stopwatch
from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import Algorithms, Entry, make_entries, refuse_unused
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import Failure, FoldResult, in_order, result_rows
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import Folds
from miml_core.evaluation.runner import FoldTask, as_workers, run_tasks
from miml_core.models.measures import MEASURES, evaluate
from miml_core.models.pipelines import (
    check_steps,
    fit_with_groups,
    layers_of,
    own_copy,
    scores_and_labels,
)
from miml_core.models.registry import DEFAULT_COMPARISON
from miml_core.neighbors.distances import Distance


@dataclass(frozen=True)
class Comparison:
    """A comparison runs entries on an experiment's folds, and stores each fold's result."""

    experiment: Experiment

    def tasks(
        self, entry: Entry, function: Callable[..., Arrays] | None = None, about: object = None
    ) -> list[FoldTask]:
        """Make a task for each fold. `about` tells another `function`'s results from ours."""
        key = key_of(self.experiment.key, "comparison", entry.key, about)
        return [
            FoldTask(self.experiment, entry, fold, key_of(key, fold), function or fit_and_score)
            for fold in range(len(self.experiment.splits))
        ]

    def missing_folds(self, entry: Entry) -> list[int]:
        """List the folds that have no stored result."""
        return [task.fold for task in self.tasks(entry) if not task.is_done]

    def finished(self, entry: Entry) -> list[FoldResult]:
        """List the stored results, and compute none."""
        return [_fold_result(task, task.result()) for task in self.tasks(entry) if task.is_done]

    def outcome(self, entry: Entry, fold: int) -> FoldResult:
        """Give one fold's result, and compute it in this thread if it is not stored."""
        task = self.tasks(entry)[fold]
        return _fold_result(task, task.result())

    def run(
        self, entries: Sequence[Entry], n_jobs: int | Workers = -1
    ) -> Generator[FoldResult | Failure, None, None]:
        """Yield settings that cannot work, then stored results, and then the rest as they come.

        Closing the generator stops the run.
        """
        tasks, workers = [], as_workers(n_jobs)
        for entry in entries:
            try:
                check_steps(entry.estimator, self.experiment.fewest_training_bags)
                tasks += self.tasks(entry)
            except (Exception, SystemExit) as error:
                yield Failure.of(entry, 0, error)
        # A few folds at a time: entries may start with the same steps, and can share what follows
        # from those only while the cache holds it. It also shows early how long all will take.
        tasks.sort(key=lambda task: task.fold // workers.width)
        with closing(run_tasks(tasks, "Cross-validating", workers)) as results:
            for task, result in results:
                yield result if isinstance(result, Failure) else _fold_result(task, result)

    def complete(self, entries: Sequence[Entry], n_jobs: int | Workers = -1) -> list[FoldResult]:
        """List all results by entry and fold, or raise the first failure."""
        finished = []
        with closing(self.run(entries, n_jobs)) as results:
            for result in results:
                if isinstance(result, Failure):
                    raise result.error
                finished.append(result)
        return in_order(finished, entries)


def _fold_result(task: FoldTask, arrays: Arrays) -> FoldResult:
    experiment = task.experiment
    split = experiment.splits[task.fold]
    train_seconds, test_seconds = arrays["phases"].tolist()
    return FoldResult(
        task.entry,
        task.fold,
        experiment.data.labels[split.test],
        arrays["scores"],
        arrays["predicted"],
        {name: arrays[name].item() for name in (*MEASURES, "unranked_bags")},
        train_seconds,
        test_seconds,
        split.test,
        experiment.units[split.test],
        split.repeat,
        arrays.get("probabilities"),
        dict(arrays["chosen"].tolist()),
    )


def fitted_on(
    experiment: Experiment,
    estimator: BaseEstimator,
    bags: Indices | None = None,
    labels: Bools | None = None,
) -> BaseEstimator:
    """Fit a copy of `estimator` to the labelled bags at these indices, or to all of them.

    `labels` take the place of their own.
    """
    if bags is None:
        bags = np.arange(len(experiment.data))
    if labels is None:
        labels = experiment.data.labels[bags]
    model = own_copy(estimator)
    check_steps(model, len(bags))
    with experiment.running() as space:
        fit_with_groups(model, space.select(bags), labels, experiment.groups_of(bags))
    return model


def cached_model(
    experiment: Experiment, entry: Entry, bags: Indices | None = None
) -> BaseEstimator:
    """Fit an entry as `fitted_on` does, once for the workspace."""
    fit = partial(entry.run, fitted_on, experiment, entry.estimator, bags)
    return experiment.workspace.cached(key_of(experiment.space_key, "model", entry.key, bags), fit)


def fit_and_score(experiment: Experiment, estimator: BaseEstimator, fold: int) -> Arrays:
    """Run a copy of `estimator` on one fold, and give its answers, measures and times."""
    split, labels = experiment.splits[fold], experiment.data.labels
    with experiment.running() as space, Stopwatch() as stopwatch:
        model = fitted_on(experiment, estimator, split.train, split.training_labels(labels))
        train_seconds = stopwatch.lap()
        scores, predicted = scores_and_labels(model, space.select(split.test))
        result = {
            "scores": scores,
            "predicted": predicted,
            "phases": [train_seconds, stopwatch.lap()],
            "seconds": stopwatch.own(),
            "shared_seconds": stopwatch.shared,
            "chosen": [],
        }
    # Going outwards, so that of two searches the outer one is reported.
    for layer in reversed(layers_of(model)):
        if hasattr(layer, "best_params_"):
            result["chosen"] = [(name, str(value)) for name, value in layer.best_params_.items()]
        if hasattr(layer, "probabilities_of"):
            result["probabilities"] = layer.probabilities_of(scores)
    measures = evaluate(labels[split.test], scores, predicted)
    return {name: np.asarray(value) for name, value in (result | measures).items()}


def compare(
    data: Dataset,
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
) -> pd.DataFrame:
    """Cross-validate several algorithms on the same folds.

    Parameters
    ----------
    data : Dataset
        The set. It is scaled once, before any algorithm sees it.
    algorithms : list or dict of str or estimator
        Names such as "miml-knn+metric+tuned", estimators and pipelines, or a dict from titles to
        those. An estimator is used as it is.
    r, c : int, optional
        The references and citers of every named algorithm that has them. By default 10 and 20,
        and fewer in proportion below 100 training bags.
    parameters : dict, optional
        For named algorithms and their suffixes, as in ``{"mimlsvm": {"C": 10}, "metric":
        {"n_centers": 2}}``. With ``{"tuned": {"grid": {"r": [2, 4], "metric.n_centers": [1, 2]}}}``
        each "+tuned" algorithm tries those of these names that it has, in place of its own grid.
    scaling : str, optional
        How features are scaled, as for `scale_bags`. By default the set's preset.
    distance : str or callable, optional
        The bag distance of named algorithms, as for `bag_distances`. By default the set's preset.
    folds : int, str, path, splitter or list of index pairs, optional
        A number, "published", "holdout", a file of bags and their folds, a scikit-learn splitter,
        or pairs of training and test indices. By default the published folds, or else ten, and
        fewer below 40 bags.
    seed : int, optional
        Deals the folds, and fills in each `random_state` that is None. By default the set's
        preset, which is usually 0.
    split : str, optional
        How bags are dealt into folds: "random", "stratified", "grouped", or as in "by:site" grouped
        by one of the set's details. By default "grouped" on a set with groups, else "random".
    repeats : int, default=1
        How many times the folds are dealt.
    summarize, dimensions : int, optional
        Keep at most so many instances of each bag, and so many principal directions, as
        `BagSummarizer` does; 0 keeps all. By default the set's preset.
    groups : array-like of shape (n_bags,), optional
        Each bag's group, for a splitter or a grouped split. By default the set's own.
    n_jobs : int, default=-1
        How many folds run at once. They run through joblib, so `joblib.parallel_config` applies.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.

    Returns
    -------
    DataFrame
        A row for each `algorithm` and `fold`, with the measures of `evaluate`, `train_seconds`
        and `test_seconds`. With `repeats`, `fold` counts on and `repeat` follows it. If an
        algorithm is tuned, `chosen` says what each fold picked.

    Examples
    --------
    >>> from miml_core import MIMLRBF, load_dataset
    >>> rows = compare(load_dataset("outfits").sample(60), ["miml-knn", MIMLRBF()], folds=2)
    >>> rows["algorithm"].tolist()
    ['miml-knn', 'miml-knn', 'MIMLRBF', 'MIMLRBF']
    """
    experiment = Experiment(
        data, scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups
    )
    warn_of_cautions(experiment)
    entries = make_entries(experiment, algorithms, parameters, r, c)
    refuse_unused(entries, r=r, c=c, parameters=parameters, distance=distance)
    with watching(progress):
        return result_rows(Comparison(experiment).complete(entries, n_jobs), entries)
