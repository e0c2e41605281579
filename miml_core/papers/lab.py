"""Runs the papers' experiments on the sets at hand, and keeps the results on disk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from miml_core._runtime.cache import Cache
from miml_core._runtime.results import ResultStore
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import (
    Comparison,
    Entry,
    Failure,
    Outcome,
    make_entries,
    outcome_rows,
)
from miml_core.evaluation.cost import comparison_seconds
from miml_core.evaluation.experiment import Experiment


@dataclass(frozen=True)
class Job:
    """An algorithm on a set under its presets. `neighbors` sets both r and c."""

    dataset: str
    algorithm: str
    neighbors: int | None = None
    scaling: str | None = None


@dataclass(frozen=True)
class Lab:
    """A job whose set is not in `datasets` has no result, and running it does nothing."""

    datasets: Mapping[str, Dataset]
    cache: Cache = field(default_factory=Cache)
    store: ResultStore = field(default_factory=ResultStore)

    def experiment(self, dataset: str, scaling: str | None = None) -> Experiment:
        return Experiment(self.datasets[dataset], scaling, cache=self.cache)

    def _plan(self, job: Job) -> tuple[Comparison, Entry]:
        experiment = self.experiment(job.dataset, job.scaling)
        [entry] = make_entries(experiment, [job.algorithm], r=job.neighbors, c=job.neighbors)
        return Comparison(experiment, self.store), entry

    def missing_folds(self, job: Job) -> int:
        if job.dataset not in self.datasets:
            return 0
        comparison, entry = self._plan(job)
        return len(comparison.missing_folds(entry))

    def seconds(self, job: Job) -> float:
        if job.dataset not in self.datasets:
            return 0.0
        comparison, entry = self._plan(job)
        return comparison_seconds(comparison, [entry])

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, float]]:
        """Compute what is missing. After each fold, yield its job and the share of all done."""
        missing = {job: self.missing_folds(job) for job in jobs}
        done = 0
        for job in (job for job in missing if missing[job]):
            comparison, entry = self._plan(job)
            at_hand = len(comparison.experiment.splits) - missing[job]
            for count, result in enumerate(comparison.run([entry])):
                if isinstance(result, Failure):
                    raise result.error
                if count >= at_hand:
                    done += 1
                    yield job, done / sum(missing.values())

    def outcomes(self, job: Job) -> list[Outcome]:
        """All of a job's folds, or none until all are there."""
        if job.dataset not in self.datasets or self.missing_folds(job):
            return []
        comparison, entry = self._plan(job)
        return comparison.finished(entry)

    def result(self, job: Job, column: str) -> tuple[float, float]:
        """The mean and deviation over the folds; NaN until they are computed."""
        outcomes = self.outcomes(job)
        values = outcome_rows(outcomes, [outcomes[0].entry])[column] if outcomes else pd.Series()
        return float(values.mean()), float(values.std())
