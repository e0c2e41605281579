"""Running a loop's steps side by side, while the calling thread stays free to report and stop."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from operator import call
from queue import Empty, SimpleQueue
from time import monotonic, sleep
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs

from miml_core._runtime.progress import Loop, current_step

T = TypeVar("T")
CORES = cpu_count()
_POLL_SECONDS, _LONGEST_WAIT_SECONDS = 0.1, 1.2

Runner = Callable[[Iterable[Callable[[], Any]]], Iterable[Any]]
"""Calls each task somewhere, and gives the results in any order."""


@dataclass(frozen=True)
class Workers:
    """Where tasks run, and how many at once. Without a `runner`, in threads of our own."""

    width: int = CORES
    runner: Runner | None = None

    @classmethod
    def of_joblib(cls, n_jobs: int) -> "Workers":
        """Use threads, which share the workspace, unless `parallel_config` says otherwise."""
        if (width := effective_n_jobs(n_jobs)) == 1:
            return cls(1)
        parallel = partial(Parallel, n_jobs, prefer="threads", batch_size=1, pre_dispatch="n_jobs")
        try:
            as_they_end = parallel(return_as="generator_unordered")
        except ValueError:  # the multiprocessing backend gives only whole lists
            return cls(width, partial(_in_rounds, parallel(), width))
        return cls(width, lambda tasks: as_they_end(map(delayed(call), tasks)))


def _in_rounds(parallel: Parallel, width: int, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    waiting = iter(tasks)
    with parallel:
        while some := list(islice(waiting, width)):
            yield from parallel(map(delayed(call), some))


def in_threads(
    works: Sequence[Callable[[], T]],
    task: str,
    sizes: Sequence[float] | None = None,
    width: int = CORES,
) -> list[T]:
    """Run the works, whose `sizes` say how long each takes, and return all results in order."""
    total = len(works) if sizes is None else sum(sizes)
    numbered = [partial(_numbered, *one) for one in enumerate(works)]
    results = dict(_as_completed(Loop(task, total, current_step(), width), numbered, sizes))
    return [results[number] for number in range(len(works))]


def _numbered(number: int, work: Callable[[], T]) -> tuple[int, T]:
    return number, work()


def over_folds(
    works: Sequence[Callable[[], T]], task: str, workers: Workers | None = None, firm_after: int = 1
) -> Generator[T, None, None]:
    """Run an experiment's folds and yield their results as they come. Closing stops the rest."""
    workers = workers or Workers()
    loop = Loop(task, len(works), current_step(), min(workers.width, len(works)), firm_after)
    return _as_completed(loop, works, runner=workers.runner if works else None)


@dataclass(frozen=True)
class _Fault:
    error: BaseException


def _as_step(loop: Loop, size: float, work: Callable[[], Any]) -> Any:
    try:
        with loop.step(size):
            return work()
    except BaseException as error:
        return _Fault(error)


class _Task(partial[Any]):
    """A call of `_as_step`. In another process, which has no such loop, it is just the work."""

    def __reduce__(self) -> Any:
        return partial, (self.args[-1],)


def _as_completed(
    loop: Loop,
    works: Sequence[Callable[[], T]],
    sizes: Sequence[float] | None = None,
    runner: Runner | None = None,
) -> Generator[T, None, None]:
    """Yield results as they come. A work's fault is raised here, and stops the rest."""
    sizes = sizes or [1.0] * len(works)
    tasks = [_Task(_as_step, loop, *one) for one in zip(sizes, works, strict=True)]
    with loop.open():
        if runner is None and min(loop.width, len(tasks)) <= 1:
            yield from (_unpacked(task()) for task in tasks)
            return
        results: SimpleQueue[Any] = SimpleQueue()
        # Tasks are withheld and not cancelled, which joblib would complain about.
        wanted = takewhile(lambda _: not loop.is_stopped, tasks)
        feed, start = partial(_feed, runner or partial(map, call), wanted, results), monotonic()
        try:
            for _ in range(1 if runner else loop.width):
                threading.Thread(target=feed, daemon=True).start()
            for count in range(1, len(tasks) + 1):
                result = _unpacked(_next(results, loop))
                if loop.done < count * bool(runner):  # it was done in another process
                    loop.done, loop.seconds = count, (monotonic() - start) * loop.width
                yield result
        finally:
            loop.is_stopped, deadline = True, monotonic() + _LONGEST_WAIT_SECONDS
            while loop.running and monotonic() < deadline:
                sleep(0.01)


def _feed(runner: Runner, tasks: Iterator[_Task], results: "SimpleQueue[Any]") -> None:
    try:
        for result in runner(tasks):
            results.put(result)
    except BaseException as error:
        results.put(_Fault(error))


def _next(results: "SimpleQueue[Any]", loop: Loop) -> Any:
    while True:
        loop.check()
        try:
            return results.get(timeout=_POLL_SECONDS)
        except Empty:
            continue


def _unpacked(result: Any) -> Any:
    if isinstance(result, _Fault):
        raise result.error
    return result
