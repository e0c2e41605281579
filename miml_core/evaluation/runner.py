"""The one loop that runs estimators on folds, for sweeps, comparisons and ranks alike."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from miml_core._runtime.parallel import Workers, over_folds
from miml_core._runtime.results import Arrays
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import Failure


@dataclass(frozen=True)
class FoldTask:
    """A task is the work on one entry and one fold, with the key under which its result is stored.

    `function` is given the experiment, the entry's estimator and the fold. It must be picklable.
    """

    experiment: Experiment
    entry: Entry
    fold: int
    key: str
    function: Callable[..., Arrays]

    @property
    def is_done(self) -> bool:
        return self.experiment.results_of(self.entry).has_result(self.key)

    def result(self) -> Arrays:
        """Give the stored result, or else compute and store it."""
        work = self.function, self.experiment, self.entry.estimator, self.fold
        return self.experiment.results_of(self.entry).result(
            self.key, partial(self.entry.run, *work)
        )


def as_workers(n_jobs: int | Workers) -> Workers:
    """Turn a number of jobs into joblib's workers."""
    return n_jobs if isinstance(n_jobs, Workers) else Workers.of_joblib(n_jobs)


def run_tasks(
    tasks: Sequence[FoldTask], title: str, n_jobs: int | Workers = -1
) -> Generator[tuple[FoldTask, Arrays | Failure], None, None]:
    """Yield each task with its result: first those that are stored, then the rest as they come.

    A task that fails does not stop the others. Closing the generator does.
    """
    missing = []
    for number, task in enumerate(tasks):
        if task.is_done:
            yield task, task.result()
        else:
            missing.append(partial(_attempt, number, task))
    with closing(over_folds(missing, title, as_workers(n_jobs))) as results:
        for number, result in results:
            task = tasks[number]
            if not isinstance(result, Failure):
                # A result from another process is not in this one's workspace yet.
                task.experiment.results_of(task.entry).result(task.key, result.copy)
            yield task, result


def _attempt(number: int, task: FoldTask) -> tuple[int, Arrays | Failure]:
    try:
        return number, task.result()
    except (Exception, SystemExit) as error:
        return number, Failure.of(task.entry, task.fold, error)
