"""Progress and stopping, for all long work in the library.

Work never takes a callback. It loops over `steps(...)`, or calls `report` or `check`. Whoever wants
to follow it puts a `Watch` around it, which reads the share done and time left from those loops.
Stopping is cooperative: once a watch is stopped, the work's next such call raises `Stopped`.
"""

import threading
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from time import monotonic, thread_time
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from miml_core._runtime.processes import Processes

T = TypeVar("T")
_SECONDS_BETWEEN_CALLS = 0.1
_UNMEASURED_SECONDS = 30.0
_ITEMS_BETWEEN_CHECKS = 1000

Progress = Callable[[str, float], None]
"""A user's callback, which gets what is being done and the share finished. It may raise to stop."""


def silent(task: str, share: float) -> None:
    """Ignore a report of progress. This is the default callback."""


class Stopped(BaseException):
    """Ends work that is no longer wanted. No `except Exception` can mistake it for a fault."""


@dataclass(eq=False)
class Loop:
    """A loop in progress, within the `parent` step of an outer one.

    `total` and `done` count steps by their sizes, and `width` steps run at once. If the loop
    `is_all` of the work, its first step shows the rate of the rest.
    """

    task: str
    total: float
    parent: "Step | None"
    width: int = 1
    is_all: bool = False
    done: float = 0.0
    seconds: float = 0.0
    is_stopped: bool = False
    running: list["Step"] = field(default_factory=list)

    def check(self) -> None:
        """Raise `Stopped` if this loop or one around it was stopped."""
        if self.is_stopped:
            raise Stopped
        if self.parent:
            self.parent.loop.check()

    @contextmanager
    def open(self) -> Iterator[None]:
        """Make this loop known to its parent step, for the length of the block."""
        if self.parent:
            self.parent.inner = self
        try:
            yield
        finally:
            if self.parent:
                self.parent.inner = None

    @contextmanager
    def step(self, size: float = 1.0) -> Iterator[None]:
        """Count the block as one step of this loop."""
        self.check()
        step = _thread.step = Step(self, size, current_step(), monotonic())
        self.running.append(step)
        try:
            yield
            with _counting:
                self.done += size
                self.seconds += step.own_seconds
        finally:
            step.is_over = True
            self.running.remove(step)

    def seconds_left(self) -> tuple[float, float]:
        """Estimate the seconds left at the rate so far: outside `only_once`, and inside it."""
        running = [(step, *step.seconds_left()) for step in list(self.running)]
        rates = [(step.own_seconds + left) / step.size for step, left, _ in running]
        rate = self.seconds / self.done if self.done else max(rates, default=0.0)
        rests = [max(left, rate * step.size - step.own_seconds) for step, left, _ in running]
        waiting = max(0.0, self.total - self.done - sum(step.size for step, _, _ in running))
        left = max([(sum(rests) + rate * waiting) / self.width, *rests])
        return left, max((once for _, _, once in running), default=0.0)

    def inner_loops(self) -> Iterator["Loop"]:
        """Yield the loops that are running within this one, from the outside in."""
        for step in list(self.running):
            if inner := step.inner:
                yield inner
                yield from inner.inner_loops()


@dataclass(eq=False)
class Step:
    """One round of a loop. `before` is the step that its thread was in when it began."""

    loop: Loop
    size: float
    before: "Step | None"
    start: float
    paused_at: float | None = None
    inner: Loop | None = None
    is_over: bool = False

    @property
    def own_seconds(self) -> float:
        return (self.paused_at or monotonic()) - self.start

    def seconds_left(self) -> tuple[float, float]:
        inner = self.inner  # Another thread may reset it.
        left, once = inner.seconds_left() if inner else (0.0, 0.0)
        return (0.0, left + once) if self.paused_at else (left, once)


class Watch(Loop):
    """Follows one run of work, which is whatever happens inside `step()`.

    Set `is_stopped` to end the work. `progress` is called only in the thread that made the watch,
    and whatever it raises stops the work and comes out of `step()`. `processor_seconds` is what
    all the work's threads have used, and `reserve` is told the bytes that it is about to take.
    """

    def __init__(self, progress: Progress = silent) -> None:
        super().__init__("Starting", 1, None)
        self.resources = ExitStack()
        self.processes: Processes | None = None
        self.processor_seconds = 0.0
        self.reserve: Callable[[float], None] | None = None
        self._progress = progress
        self._owner = threading.get_ident()
        self._looked = self._called = monotonic()
        self._began = self._share = self._reported = 0.0
        self._raised: Exception | None = None

    @contextmanager
    def step(self, size: float = 1.0) -> Iterator[None]:
        self._began = self._looked = monotonic()  # time in a queue is no progress
        try:
            with super().step(size), self.resources:
                yield
        except Stopped as stopped:
            raise self._raised or stopped from None

    @property
    def wall_seconds(self) -> float:
        """The time since the work began."""
        return monotonic() - self._began if self._began else 0.0

    def check(self) -> None:
        # Only a thread itself can read its processor time on every system.
        before, _thread.seconds = _thread.seconds, thread_time()
        self.processor_seconds += _thread.seconds - before
        super().check()
        if self._has_listener and monotonic() - self._called > _SECONDS_BETWEEN_CALLS:
            self._call(*self.look())

    def report(self, task: str, share: float) -> None:
        """Take note of work that knows its own share, and pass that on to the callback."""
        self.task, self._reported = task, min(1.0, share)
        if self._has_listener and not self.is_stopped:
            self._call(task, self._reported)

    @property
    def _has_listener(self) -> bool:
        return self._progress is not silent and threading.get_ident() == self._owner

    def _call(self, task: str, share: float) -> None:
        self._called = monotonic()
        try:
            self._progress(task, share)
        except Exception as error:
            self._raised, self.is_stopped = error, True
            raise Stopped from None

    def estimate(self) -> float:
        """Estimate the seconds left. Parts of the work that are still unseen may add to them."""
        return sum(self.seconds_left())

    def look(self) -> tuple[str, float]:
        """Tell the task at hand and the share finished."""
        loops, now = list(self.inner_loops()), monotonic()
        if not loops and 0 < self._reported < 1:
            return self.task, self._reported
        # The share only rises. So it creeps until there is a rate, and with unseen parts ahead it
        # leaves room for as much again.
        left, passed = self.estimate(), now - self._looked
        if not (loops and loops[0].is_all and loops[0].done):
            left += self.wall_seconds + (1 if left else _UNMEASURED_SECONDS)
        self._share += (1 - self._share) * passed / (passed + left + 1e-9)
        self._looked = now
        self.task = loops[-1].task if loops else self.task
        return self.task, self._share


class _Thread(threading.local):
    step: Step | None = None
    seconds = 0.0


_thread = _Thread()
_counting = threading.Lock()


def current_step() -> Step | None:
    """Return the innermost step that this thread is in."""
    step = _thread.step
    while step and step.is_over:
        step = step.before
    return step


def enclosing_steps() -> Iterator[Step]:
    """Yield the steps that this thread's work is a part of, from the inside out."""
    step = current_step()
    while step:
        yield step
        step = step.loop.parent


def current_watch() -> Watch | None:
    """Return the watch around this thread's work, if there is one."""
    return next((step.loop for step in enclosing_steps() if isinstance(step.loop, Watch)), None)


def check() -> None:
    """Raise `Stopped` if the work is no longer wanted."""
    if step := current_step():
        step.loop.check()


def report(task: str, share: float) -> None:
    """Say how far work has come that knows its own share, such as a download; then `check`."""
    if watch := current_watch():
        watch.report(task, share)
    check()


def steps(items: Collection[T], task: str) -> Iterator[T]:
    """Yield the items, for a `for` loop whose rounds take about equally long."""
    parent = current_step()
    if parent is None:
        yield from items
        return
    loop = Loop(task, len(items), parent)
    with loop.open():
        for item in items:
            with loop.step():
                yield item


def checking(items: Sequence[T]) -> Iterator[T]:
    """Yield the items with a `check` now and then, for a loop of very quick rounds."""
    for start in range(0, len(items), _ITEMS_BETWEEN_CHECKS):
        check()
        yield from items[start : start + _ITEMS_BETWEEN_CHECKS]


@contextmanager
def only_once() -> Iterator[None]:
    """Mark work that one step does for all, so that the estimate does not expect it in each."""
    paused, start = list(takewhile(lambda step: not step.paused_at, enclosing_steps())), monotonic()
    for step in paused:
        step.paused_at = start
    try:
        yield
    finally:
        for step in paused:
            step.start += monotonic() - start
            step.paused_at = None


@contextmanager
def watching(progress: Progress) -> Iterator[None]:
    """Report the work in the block to a public function's `progress` argument."""
    if progress is silent or current_step():
        yield
        return
    progress("Starting", 0.0)
    with Watch(progress).step():
        yield
    progress("Done", 1.0)


def watched(items: Generator[T, None, None], progress: Progress) -> Iterator[T]:
    """Report a generator's work to `progress`, but not what its caller does between items."""
    outside = current_step()
    with watching(progress), closing(items):
        inside = current_step()
        for item in items:
            _thread.step = outside
            yield item
            outside, _thread.step = current_step(), inside
