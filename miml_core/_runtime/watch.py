"""Following long work from outside: what it is doing, how long it has left, and stopping it."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from traceback import walk_stack

from miml_core._runtime.loops import Loop, Unwanted, current_step
from miml_core._runtime.progress import Progress, silent

_SECONDS_BETWEEN_CALLS = 0.1
_UNMEASURED_SECONDS = 30.0
# Code that holds locks or shared state, in the middle of which no thread may be interrupted.
_DELICATE = (
    *("miml_core._runtime", "threading", "queue", "concurrent", "contextlib", "logging"),
    *("joblib", "multiprocessing", "threadpoolctl", "warnings"),
)


@dataclass(frozen=True)
class Estimate:
    """Unless it `is_firm`, parts of the work are still unseen, so it is the least to expect."""

    seconds: float
    is_firm: bool = False


@dataclass(eq=False)
class AllFolds(Loop):
    """A loop that is all of the work. Once `variety` steps are done, the rest are like those."""

    variety: int = 1


class Watch(Loop):
    """The root of some work's loops. `progress` is called in the thread that made the watch."""

    def __init__(self, progress: Progress = silent) -> None:
        super().__init__("Starting", 1, None)
        self._progress, self._owner = progress, threading.get_ident()
        self._start = self._looked = self._called = self._task_start = monotonic()
        self._share, self._reported = 0.0, 0.0

    @contextmanager
    def step(self, size: float = 1.0) -> Iterator[None]:
        # Time in a queue is no progress.
        self._start = self._looked = monotonic()
        with super().step(size):
            yield

    def check(self) -> None:
        super().check()
        is_due = monotonic() - self._called > _SECONDS_BETWEEN_CALLS
        if is_due and self._progress is not silent and threading.get_ident() == self._owner:
            self._called = monotonic()
            self._progress(*self.look())

    def report(self, task: str, share: float) -> None:
        """A `Progress`, for work that knows its own share, such as a download."""
        if task != self.task:
            self._task_start = monotonic()
        self.task, self._reported = task, min(1.0, share)
        self.check()

    def _loops(self) -> list[Loop]:
        """From the outside in."""
        return [step.inner for step in self.everything_running() if step.inner]

    def estimate(self) -> Estimate:
        if loops := self._loops():
            is_firm = isinstance(loops[0], AllFolds) and loops[0].done >= loops[0].variety
            return Estimate(sum(self.seconds_left()), is_firm)
        if not self._reported:
            return Estimate(0.0)
        return Estimate((monotonic() - self._task_start) * (1 / self._reported - 1))

    def look(self) -> tuple[str, float]:
        """The task at hand and the share finished."""
        loops, now = self._loops(), monotonic()
        if not loops and 0 < self._reported < 1:
            return self.task, self._reported
        # The share only rises. So it creeps until there is a rate, and with unseen parts ahead it
        # leaves room for as much again.
        estimate, passed = self.estimate(), now - self._looked
        left = estimate.seconds
        if not estimate.is_firm:
            left += now - self._start + (1 if estimate.seconds else _UNMEASURED_SECONDS)
        self._share += (1 - self._share) * passed / (passed + left + 1e-9)
        self._looked = now
        self.task = loops[-1].task if loops else self.task
        return self.task, self._share


@contextmanager
def watching(progress: Progress) -> Iterator[None]:
    """Within the block, work reports to `progress`, unless it is being watched already."""
    if current_step():
        yield
        return
    progress("Starting", 0.0)
    with Watch(progress).step():
        yield
    progress("Done", 1.0)


def report(task: str, share: float) -> None:
    """A `Progress` that reaches whoever is watching."""
    step = current_step()
    while step and step.loop.parent:
        step = step.loop.parent
    if step and isinstance(step.loop, Watch):
        step.loop.report(task, share)


def interrupt(stopped: Loop) -> None:
    """End the threads that do not check for a stop, such as those in a user's own estimator.

    Python raises in a thread between two of its instructions, so a call into compiled code has to
    return first.
    """
    frames = sys._current_frames()
    for step in stopped.everything_running():
        if step.thread not in frames or step.thread == threading.get_ident():
            continue
        modules = [
            frame.f_globals.get("__name__", "") for frame, _ in walk_stack(frames[step.thread])
        ]
        is_importing = any(module.startswith("importlib._bootstrap") for module in modules)
        if not (step.is_over or is_importing or modules[0].startswith(_DELICATE)):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(step.thread), ctypes.py_object(Unwanted)
            )
