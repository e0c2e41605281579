"""Running a loop's steps side by side, while the calling thread stays free to report and stop."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from operator import call
from queue import Empty, SimpleQueue
from time import monotonic, sleep
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs

from miml_core._runtime.progress import Loop, current_step

T = TypeVar("T")
Work = Callable[[], T]
Runner = Callable[[Iterable[Work]], Iterable]
"""Calls each work somewhere, and gives the results in any order."""

CORES = cpu_count()
_POLL_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 1.2


@dataclass(frozen=True)
class Workers:
    """Says how many works run at once, and where. Without a `runner`, they run in threads."""

    width: int = CORES
    runner: Runner | None = None

    @classmethod
    def of_joblib(cls, n_jobs: int) -> "Workers":
        """Use threads, which share the workspace, unless `parallel_config` says otherwise."""
        width = effective_n_jobs(n_jobs)
        if width == 1:
            return cls(1)
        try:
            parallel = Parallel(
                n_jobs,
                return_as="generator_unordered",
                prefer="threads",
                batch_size=1,
                pre_dispatch="n_jobs",
            )
        except ValueError:  # The multiprocessing backend gives only whole lists.
            return cls(width)
        return cls(width, lambda works: parallel(map(delayed(call), works)))


def in_threads(
    works: Sequence[Work[T]], task: str, sizes: Sequence[float] | None = None, width: int = CORES
) -> list[T]:
    """Run the works, whose `sizes` say how long each takes, and return all results in order."""

    def run(index: int) -> tuple[int, T]:
        return index, works[index]()

    indices = range(len(works))
    loop = Loop(task, sum(sizes) if sizes else len(works), current_step(), width)
    results = dict(_as_completed(loop, [partial(run, index) for index in indices], sizes))
    return [results[index] for index in indices]


def over_folds(
    works: Sequence[Work[T]], task: str, workers: Workers | None = None
) -> Generator[T, None, None]:
    """Run an experiment's folds and yield their results as they come. Closing stops the rest."""
    workers = workers or Workers()
    loop = Loop(task, len(works), current_step(), min(workers.width, len(works)), is_all=True)
    return _as_completed(loop, works, runner=workers.runner if works else None)


@dataclass(eq=False)
class _LoopStep:
    """Calls a work as a step of a loop. It returns an error, which no runner can then alter."""

    loop: Loop
    work: Work
    size: float

    def __call__(self) -> object:
        try:
            with self.loop.step(self.size):
                return self.work()
        except BaseException as error:
            return _Failure(error)

    def __reduce__(self) -> tuple:
        # Another process has no such loop, so it gets just the work.
        return partial, (self.work,)


@dataclass
class _Failure:
    error: BaseException


def _as_completed(
    loop: Loop,
    works: Sequence[Work],
    sizes: Sequence[float] | None = None,
    runner: Runner | None = None,
) -> Generator:
    """Yield results as they come. A work's error is raised here, and stops the rest."""
    calls = list(map(partial(_LoopStep, loop), works, sizes or [1] * len(works)))
    # Calls are withheld and not cancelled, which joblib would complain about.
    wanted = takewhile(lambda _: not loop.is_stopped, calls)
    results: SimpleQueue = SimpleQueue()

    def feed() -> None:
        try:
            for result in runner(wanted) if runner else map(call, wanted):
                results.put(result)
        except BaseException as error:
            results.put(_Failure(error))

    def next_result() -> object:
        while True:
            loop.check()
            with suppress(Empty):
                return results.get(timeout=_POLL_SECONDS)

    with loop.open():
        if runner is None and min(loop.width, len(calls)) <= 1:
            for step in calls:
                yield _unless_failed(step())
            return
        start = monotonic()
        try:
            for _ in range(1 if runner else loop.width):
                threading.Thread(target=feed, daemon=True).start()
            for count in range(1, len(calls) + 1):
                result = _unless_failed(next_result())
                if runner and loop.done < count:  # It was done in another process.
                    loop.done, loop.seconds = count, (monotonic() - start) * loop.width
                yield result
        finally:
            loop.is_stopped = True
            deadline = monotonic() + _LONGEST_WAIT_SECONDS
            while loop.running and monotonic() < deadline:
                sleep(0.01)


def _unless_failed(result: object) -> object:
    if isinstance(result, _Failure):
        raise result.error
    return result
