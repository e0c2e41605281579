"""Several algorithms on the same folds."""

from collections.abc import Generator, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.results import ResultStore
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bools, Floats
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.experiment import Experiment, Overrides, Values
from miml_core.evaluation.measures import evaluate
from miml_core.models.registry import DEFAULT_COMPARISON, configurable, split_name
from miml_core.neighbors.sharing import Stopwatch


@dataclass(frozen=True)
class Entry:
    """An algorithm with all its parameters settled."""

    name: str
    algorithm: str
    values: Values
    metric: Values | None

    @classmethod
    def of(cls, experiment: Experiment, name: str, parameters: Overrides | None = None) -> "Entry":
        base, learned = split_name(name)
        metric = experiment.values("metric", parameters) if learned else None
        return cls(name, base, experiment.values(base, parameters), metric)


@dataclass(frozen=True)
class Outcome:
    """One entry on one fold. The times count distances as if nothing had been shared."""

    entry: Entry
    fold: int
    labels: Bools
    scores: Floats
    predicted: Bools
    train_seconds: float
    test_seconds: float

    def row(self) -> dict[str, Any]:
        return {
            "algorithm": self.entry.name,
            "fold": self.fold + 1,
            **evaluate(self.labels, self.scores, self.predicted),
            "train_seconds": self.train_seconds,
            "test_seconds": self.test_seconds,
        }


@dataclass(frozen=True)
class Failure:
    entry: Entry
    fold: int
    error: Exception

    @property
    def message(self) -> str:
        if isinstance(self.error, MIMLError):
            return str(self.error)
        return " ".join(f"{type(self.error).__name__}: {self.error}".split())


@dataclass(frozen=True)
class Comparison:
    """Runs entries on an experiment's folds. With a `store`, results outlive the process."""

    experiment: Experiment
    store: ResultStore | None = None

    def _key(self, entry: Entry, fold: int) -> Hashable:
        return self.experiment.key, "outcome", fold, entry, self.store is not None

    def missing_folds(self, entry: Entry) -> list[int]:
        keys = (self._key(entry, fold) for fold in range(len(self.experiment.splits)))
        return [
            fold
            for fold, key in enumerate(keys)
            if key not in self.experiment.cache and not (self.store and key in self.store)
        ]

    def finished(self, entry: Entry) -> list[Outcome]:
        missing = self.missing_folds(entry)
        folds = range(len(self.experiment.splits))
        return [self.outcome(entry, fold) for fold in folds if fold not in missing]

    def run(
        self, entries: Sequence[Entry], n_jobs: int = -1
    ) -> Generator[Outcome | Failure, None, None]:
        """Yield results as they come: those at hand first. Closing the iterator stops the run."""
        tasks = []
        for entry in entries:
            yield from self.finished(entry)
            tasks += [(entry, fold) for fold in self.missing_folds(entry)]
        # Entries with a metric go fold by fold, so that they meet its distances still cached.
        tasks.sort(key=lambda task: -1 if task[0].metric is None else task[1])
        if tasks:
            # Threads by default: they share the cache, and the heavy loops release the GIL.
            parallel = Parallel(
                n_jobs,
                prefer="threads",
                return_as="generator_unordered",
                batch_size=1,
                pre_dispatch="n_jobs",
            )
            yield from parallel(delayed(self._attempt)(*task) for task in tasks)

    def _attempt(self, entry: Entry, fold: int) -> Outcome | Failure:
        try:
            return self.outcome(entry, fold)
        except Exception as error:  # one algorithm's failure must not take down the others
            return Failure(entry, fold, error.with_traceback(None))

    def outcome(self, entry: Entry, fold: int) -> Outcome:
        key = self._key(entry, fold)
        compute = partial(_fit_and_score, self.experiment, entry, fold)
        arrays = self.experiment.cache.get(
            key, partial(self.store.get, key, compute) if self.store else compute
        )
        labels = self.experiment.data.labels[self.experiment.splits[fold].test]
        return Outcome(
            entry, fold, labels, arrays["scores"], arrays["predicted"], *arrays["seconds"].tolist()
        )


def _fit_and_score(experiment: Experiment, entry: Entry, fold: int) -> dict[str, Any]:
    split = experiment.splits[fold]
    model = experiment.build(entry.algorithm, entry.values)
    space = experiment.space(fold, entry.metric)
    learning = experiment.learned_metric(fold, entry.metric)[1] if entry.metric else 0.0
    with single_blas_thread():
        stopwatch = Stopwatch()
        model.fit(space.select(split.train, stopwatch), experiment.data.labels[split.train])
        training = learning + stopwatch.lap()
        scores = model.decision_function(space.select(split.test, stopwatch))
        predicted = model.decide(scores)
        seconds = np.array([training, stopwatch.lap()])
    return {"scores": scores, "predicted": predicted, "seconds": seconds}


def make_entries(
    experiment: Experiment,
    algorithms: Iterable[str],
    parameters: Overrides | None = None,
    **everywhere: Any,
) -> list[Entry]:
    """`everywhere` sets a parameter, such as r, for each algorithm that has it."""
    for owner in parameters or {}:
        configurable(owner)
    entries = []
    for name in dict.fromkeys(algorithms):
        base = split_name(name)[0]
        own = {parameter.name for parameter in configurable(base).parameters}
        shared = {
            key: value for key, value in everywhere.items() if key in own and value is not None
        }
        merged = {**(parameters or {}), base: shared | dict((parameters or {}).get(base, {}))}
        entries.append(Entry.of(experiment, name, merged))
    if not entries:
        raise MIMLError("Name at least one algorithm.")
    return entries


def outcome_rows(outcomes: Iterable[Outcome], entries: Sequence[Entry]) -> pd.DataFrame:
    """A row an algorithm and fold, in the order of `entries`."""
    ordered = sorted(outcomes, key=lambda outcome: (entries.index(outcome.entry), outcome.fold))
    return pd.DataFrame([outcome.row() for outcome in ordered])


def compare(
    data: Dataset,
    algorithms: Iterable[str] = DEFAULT_COMPARISON,
    *,
    r: int | None = None,
    c: int | None = None,
    parameters: Overrides | None = None,
    n_jobs: int = -1,
    progress: Progress = silent,
    **settings: Any,
) -> pd.DataFrame:
    """Cross-validate algorithms on the same folds: a row an algorithm and fold.

    `parameters` looks like {"mimlsvm": {"gamma": 0.2}, "metric": {"n_centers": 2}}. The settings
    `scaling`, `distance`, `folds` and `seed` default to the set's preset. Folds run through
    joblib, so `joblib.parallel_config` can send them elsewhere.
    """
    experiment = Experiment(data, **settings)
    entries = make_entries(experiment, algorithms, parameters, r=r, c=c)
    outcomes: list[Outcome] = []
    for result in Comparison(experiment).run(entries, n_jobs):
        if isinstance(result, Failure):
            raise result.error
        outcomes.append(result)
        progress("Comparing", len(outcomes) / (len(entries) * len(experiment.splits)))
    return outcome_rows(outcomes, entries)
