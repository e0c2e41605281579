"""A loop whose steps run side by side, while its own thread stays free to report and to stop it."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs

from miml_core._runtime.loops import Loop, Step, current_step
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.watch import AllFolds, Watch, interrupt

T = TypeVar("T")
CORES = cpu_count()
_POLL_SECONDS, _GRACE_SECONDS, _LONGEST_WAIT_SECONDS = 0.1, 0.2, 1.0

Runner = Callable[[Iterable[Callable[[], Any]]], Iterable[Any]]
"""Calls each task somewhere, and gives the results in any order."""


@dataclass(frozen=True)
class Workers:
    """Where tasks run, and how many at once. Without a `runner`, in threads of our own."""

    width: int = CORES
    runner: Runner | None = None

    @classmethod
    def of_joblib(cls, n_jobs: int) -> "Workers":
        """Threads by default, which share the workspace, or what `parallel_config` says."""
        if (width := effective_n_jobs(n_jobs)) == 1:
            return cls(1)
        parallel = partial(Parallel, n_jobs, prefer="threads", batch_size=1, pre_dispatch="n_jobs")
        try:
            as_they_end = parallel(return_as="generator_unordered")
        except ValueError:  # the multiprocessing backend gives only whole lists
            return cls(width, partial(_in_rounds, parallel(), width))
        return cls(width, lambda tasks: as_they_end(map(delayed(_call), tasks)))


def _in_rounds(parallel: Parallel, width: int, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    waiting = iter(tasks)
    with parallel:
        while some := list(islice(waiting, width)):
            yield from parallel(map(delayed(_call), some))


@dataclass(frozen=True)
class _Fault:
    error: BaseException


def _here(loop: Loop, size: float, work: Callable[[], Any]) -> Any:
    try:
        with loop.step(size):
            return work()
    except BaseException as error:
        return _Fault(error)


class _Task(partial[Any]):
    """A call of `_here`. Sent to another process, which has no such loop, it is just the work."""

    def __reduce__(self) -> Any:
        return partial, (self.args[-1],)


def spread(
    loop: Loop,
    works: Sequence[Callable[[], T]],
    sizes: Sequence[float] | None = None,
    runner: Runner | None = None,
) -> Generator[T, None, None]:
    """Yield results as they come. A fault is raised here, and it or closing stops the rest.

    Without a `runner`, the loop's `width` of threads do the work.
    """
    tasks = [
        _Task(_here, loop, *one) for one in zip(sizes or [1.0] * len(works), works, strict=True)
    ]
    with loop.open():
        if runner is None and min(loop.width, len(tasks)) <= 1:
            yield from (_unpacked(task()) for task in tasks)
            return
        results: SimpleQueue[Any] = SimpleQueue()
        # Tasks are withheld and not cancelled, which joblib would complain about.
        wanted = takewhile(lambda _: not loop.is_stopped, tasks)
        feed = partial(_feed, runner or partial(map, _call), wanted, results)
        threads = [
            threading.Thread(target=feed, daemon=True) for _ in range(1 if runner else loop.width)
        ]
        start = monotonic()
        try:
            for thread in threads:
                thread.start()
            for count in range(1, len(tasks) + 1):
                result = _unpacked(_next(results, loop))
                if loop.done < count * bool(runner):  # it was done in another process
                    loop.done, loop.seconds = count, (monotonic() - start) * loop.width
                yield result
        finally:
            loop.is_stopped = True
            _await_end(threads, loop)


def in_threads(
    works: Sequence[Callable[[], T]],
    task: str,
    sizes: Sequence[float] | None = None,
    width: int = CORES,
) -> list[T]:
    """All results, in order."""
    total = len(works) if sizes is None else sum(sizes)
    numbered = [partial(_numbered, *one) for one in enumerate(works)]
    results = dict(spread(Loop(task, total, current_step(), width), numbered, sizes))
    return [results[number] for number in range(len(works))]


def _numbered(number: int, work: Callable[[], T]) -> tuple[int, T]:
    return number, work()


def over_folds(
    works: Sequence[Callable[[], T]],
    task: str,
    progress: Progress = silent,
    workers: Workers | None = None,
    variety: int = 1,
) -> Generator[T, None, None]:
    """`spread` for an experiment's folds, reporting to `progress` unless it is watched already."""
    if parent := current_step():
        progress = silent
    else:
        # The thread itself does not enter this step, since it runs other code between results.
        parent = Step(Watch(progress), 1, None, monotonic())
        parent.loop.running.append(parent)
    progress(task, 0.0)
    workers = workers or Workers()
    loop = AllFolds(task, len(works), parent, min(workers.width, len(works)), variety=variety)
    yield from spread(loop, works, runner=workers.runner)
    progress(task, 1.0)


def _call(task: Callable[[], T]) -> T:
    return task()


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


def _await_end(threads: Sequence[threading.Thread], loop: Loop) -> None:
    start = monotonic()
    while loop.running and monotonic() - start < _LONGEST_WAIT_SECONDS:
        for thread in threads:
            thread.join(_GRACE_SECONDS / len(threads))
        interrupt(loop)
