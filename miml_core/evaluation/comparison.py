"""Several algorithms on the same folds."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers, over_folds
from miml_core._runtime.progress import Progress, silent, watching
from miml_core._runtime.results import Arrays
from miml_core._runtime.timing import Stopwatch
from miml_core._runtime.user_code import describe_fault
from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import Entry, make_entries, refuse_unused
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import Failure, FoldResult, outcome_rows
from miml_core.evaluation.measures import MEASURES, evaluate
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.models.pipelines import (
    check_steps,
    fit_with_groups,
    layers_of,
    own_copy,
    scores_and_labels,
)
from miml_core.models.registry import DEFAULT_COMPARISON
from miml_core.models.user_classes import own_packages


@dataclass(frozen=True)
class Comparison:
    """Runs entries on an experiment's folds, and keeps each fold's result in its workspace."""

    experiment: Experiment

    def _key(self, entry: Entry, fold: int) -> str:
        return key_of(self.experiment.key, "outcome", entry.key, fold)

    def missing_folds(self, entry: Entry) -> list[int]:
        folds, workspace = range(len(self.experiment.splits)), self.experiment.results_of(entry)
        return [fold for fold in folds if not workspace.has_result(self._key(entry, fold))]

    def finished(self, entry: Entry) -> list[FoldResult]:
        missing = self.missing_folds(entry)
        folds = range(len(self.experiment.splits))
        return [self.outcome(entry, fold) for fold in folds if fold not in missing]

    def run(
        self, entries: Sequence[Entry], n_jobs: int | Workers = -1
    ) -> Generator[FoldResult | Failure, None, None]:
        """Yield settings that cannot work, then results at hand, and then the rest as they come.

        Closing the iterator stops the run.
        """
        refusals = {entry: self._refusal(entry) for entry in entries}
        yield from filter(None, refusals.values())
        entries = [entry for entry in entries if refusals[entry] is None]
        at_hand = [outcome for entry in entries for outcome in self.finished(entry)]
        done = {(outcome.entry, outcome.fold) for outcome in at_hand}
        yield from at_hand
        workers = n_jobs if isinstance(n_jobs, Workers) else Workers.of_joblib(n_jobs)
        folds, width = range(len(self.experiment.splits)), workers.width
        tasks = [(entry, fold) for entry in entries for fold in folds if (entry, fold) not in done]
        # A few folds at a time: entries may start with the same steps, and can share what follows
        # from those only while the cache holds it. It also shows early how long all will take.
        tasks.sort(key=lambda task: task[1] // width)
        works = [partial(self._attempt, *task) for task in tasks]
        firm_after = (len(entries) - 1) * width + 1
        with closing(over_folds(works, "Cross-validating", workers, firm_after)) as results:
            for result in results:
                yield result if isinstance(result, Failure) else self._received(*result)

    def _refusal(self, entry: Entry) -> Failure | None:
        try:
            check_steps(entry.estimator, self.experiment.fewest_training_bags)
        except (Exception, SystemExit) as error:
            return _failure(entry, 0, error)
        return None

    def complete(self, entries: Sequence[Entry], n_jobs: int = -1) -> list[FoldResult]:
        """As `run`, but in order, and the first failure is raised."""
        outcomes = []
        with closing(self.run(entries, n_jobs)) as results:
            for result in results:
                if isinstance(result, Failure):
                    raise result.error
                outcomes.append(result)
        return sorted(outcomes, key=lambda one: (entries.index(one.entry), one.fold))

    def attempt(self, entry: Entry, fold: int) -> FoldResult | Failure:
        result = self._attempt(entry, fold)
        return result if isinstance(result, Failure) else self._outcome_of(*result)

    def _attempt(self, entry: Entry, fold: int) -> tuple[Entry, int, Arrays] | Failure:
        try:
            return entry, fold, self._result(entry, fold)
        except (Exception, SystemExit) as error:  # one failure must not take down the others
            return _failure(entry, fold, error)

    def _result(self, entry: Entry, fold: int) -> Arrays:
        compute = partial(entry.run, fit_and_score, self.experiment, entry.estimator, fold)
        return self.experiment.results_of(entry).result(self._key(entry, fold), compute)

    def _received(self, entry: Entry, fold: int, arrays: Arrays) -> FoldResult:
        """A result from another process is not in this one's workspace yet."""
        self.experiment.results_of(entry).result(self._key(entry, fold), lambda: arrays)
        return self._outcome_of(entry, fold, arrays)

    def outcome(self, entry: Entry, fold: int) -> FoldResult:
        return self._outcome_of(entry, fold, self._result(entry, fold))

    def _outcome_of(self, entry: Entry, fold: int, arrays: Arrays) -> FoldResult:
        split, units = self.experiment.splits[fold], self.experiment.units
        train_seconds, test_seconds = arrays["seconds"].tolist()
        return FoldResult(
            entry,
            fold,
            self.experiment.data.labels[split.test],
            arrays["scores"],
            arrays["predicted"],
            {name: arrays[name].item() for name in (*MEASURES, "unranked_bags")},
            train_seconds,
            test_seconds,
            split.test,
            units[split.test],
            split.repeat,
            arrays.get("probabilities"),
            dict(arrays["chosen"].tolist()),
        )


def _failure(entry: Entry, fold: int, error: BaseException) -> Failure:
    return Failure(entry, fold, error, describe_fault(error, own_packages(entry.estimator)))


def fitted_on(
    experiment: Experiment, estimator: Any, bags: Indices | None = None, labels: Bools | None = None
) -> Any:
    """Fit a copy of `estimator` to the labelled bags at these indices, or to all of them.

    `labels` take the place of their own.
    """
    bags, model = np.arange(len(experiment.data)) if bags is None else bags, own_copy(estimator)
    check_steps(model, len(bags))
    with experiment.running() as space:
        labels = experiment.data.labels[bags] if labels is None else labels
        fit_with_groups(model, space.select(bags), labels, experiment.groups_of(bags))
    return model


def fit_and_score(experiment: Experiment, estimator: Any, fold: int) -> Arrays:
    """A copy of `estimator` on one fold: its answers, their measures, and the two times."""
    split, labels = experiment.splits[fold], experiment.data.labels
    with experiment.running() as space, Stopwatch() as stopwatch:
        model = fitted_on(experiment, estimator, split.train, split.training_labels(labels))
        training = stopwatch.lap()
        scores, predicted = scores_and_labels(model, space.select(split.test))
        seconds = [training, stopwatch.lap()]
    measures = evaluate(labels[split.test], scores, predicted)
    found = {"scores": scores, "predicted": predicted, "seconds": seconds, **measures}
    # What a search picked, be it ours or scikit-learn's, and what a calibration makes of scores.
    layers = layers_of(model)
    chosen: Mapping[str, Any] = next(
        (one.best_params_ for one in layers if hasattr(one, "best_params_")), {}
    )
    found["chosen"] = np.array([(name, str(value)) for name, value in chosen.items()], str)
    if calibration := next((one for one in layers if hasattr(one, "probabilities_of")), None):
        found["probabilities"] = calibration.probabilities_of(scores)
    return {name: np.asarray(value) for name, value in found.items()}


def compare(
    data: Dataset,
    algorithms: Iterable[Any] | Mapping[str, Any] = DEFAULT_COMPARISON,
    *,
    r: int | None = None,
    c: int | None = None,
    parameters: Overrides | None = None,
    n_jobs: int = -1,
    progress: Progress = silent,
    **settings: Any,
) -> pd.DataFrame:
    """Cross-validate algorithms on the same folds: one row per algorithm and fold.

    Args:
        data: the set. It is scaled once, before any algorithm sees it.
        algorithms: names such as "miml-knn+metric+tuned", estimators and pipelines, or a dict from
            titles to those. An estimator is used as it is.
        r, c: the references and citers of every named algorithm that has them.
        parameters: for named algorithms, like {"mimlsvm": {"C": 10}, "metric": {"n_centers": 2}}.
        n_jobs: folds at once. They run through joblib, so `joblib.parallel_config` applies.
        progress: called with what is being done and the share finished. It may raise to stop.
        **settings: `scaling`, `distance` (for named algorithms), `folds`, `split`, `repeats` and
            `seed`, which default to the set's preset. `folds` is a number, "published", "holdout",
            a file of bags and their folds, or a scikit-learn splitter, which is given `groups`.
            `split` is "random", "stratified" or, by default on a set with groups, "grouped". With
            `repeats`, the folds are dealt that many times, `fold` counts on, and a column `repeat`
            is added. `summarize` keeps at most so many instances of each bag and `dimensions` so
            many principal directions, as `BagSummarizer` does; 0 keeps all.

    Example:
        >>> from miml_core import MIMLRBF, load_dataset
        >>> rows = compare(load_dataset("outfits").sample(150), ["miml-knn", MIMLRBF()], folds=2)
        >>> rows["algorithm"].tolist()
        ['miml-knn', 'miml-knn', 'MIMLRBF', 'MIMLRBF']
    """
    experiment = Experiment(data, **settings)
    warn_of_cautions(experiment)
    entries = make_entries(experiment, algorithms, parameters, r=r, c=c)
    refuse_unused(entries, r=r, c=c, parameters=parameters, distance=settings.get("distance"))
    with watching(progress):
        return outcome_rows(Comparison(experiment).complete(entries, n_jobs), entries)
