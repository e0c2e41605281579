"""The loops that long work is in, from which its progress and its time left are measured.

A loop's steps may hold further loops, in any thread, so work needs no argument to be followed:
it only iterates over `steps(...)`. Nothing is recorded unless a `Watch` is at the root.
"""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeVar

T = TypeVar("T")


class Unwanted(BaseException):
    """Ends work from within. It is no Exception, so that no handler of faults swallows it."""


@dataclass(eq=False)
class Loop:
    """`total` and `done` count steps by their sizes. `width` of them run at once."""

    task: str
    total: float
    parent: "Step | None"
    width: int = 1
    done: float = 0.0
    seconds: float = 0.0
    is_stopped: bool = False
    running: list["Step"] = field(default_factory=list)

    def check(self) -> None:
        if self.is_stopped:
            raise Unwanted
        if self.parent:
            self.parent.loop.check()

    @contextmanager
    def open(self) -> Iterator[None]:
        if self.parent:
            self.parent.inner = self
        try:
            yield
        finally:
            if self.parent:
                self.parent.inner = None

    @contextmanager
    def step(self, size: float = 1.0) -> Iterator[None]:
        self.check()
        step = _here.step = Step(self, size, current_step(), monotonic())
        self.running.append(step)
        try:
            yield
            with _counting:
                self.done, self.seconds = self.done + size, self.seconds + step.own_seconds
        finally:
            step.is_over = True
            self.running.remove(step)

    def seconds_left(self) -> tuple[float, float]:
        """At the rate so far. The second figure is for work that is done only once."""
        running = [(step, *step.seconds_left()) for step in list(self.running)]
        rates = [(step.own_seconds + left) / step.size for step, left, _ in running]
        rate = self.seconds / self.done if self.done else max(rates, default=0.0)
        rests = [max(left, rate * step.size - step.own_seconds) for step, left, _ in running]
        waiting = max(0.0, self.total - self.done - sum(step.size for step, _, _ in running))
        left = max([(sum(rests) + rate * waiting) / self.width, *rests])
        return left, max((once for _, _, once in running), default=0.0)

    def everything_running(self) -> Iterator["Step"]:
        for step in list(self.running):
            yield step
            if inner := step.inner:
                yield from inner.everything_running()


@dataclass(eq=False)
class Step:
    """`before` is the step that its thread was in when it began."""

    loop: Loop
    size: float
    before: "Step | None"
    start: float
    thread: int = field(default_factory=threading.get_ident)
    paused_at: float | None = None
    inner: Loop | None = None
    is_over: bool = False

    @property
    def own_seconds(self) -> float:
        return (self.paused_at or monotonic()) - self.start

    def seconds_left(self) -> tuple[float, float]:
        left, once = inner.seconds_left() if (inner := self.inner) else (0.0, 0.0)
        return (0.0, left + once) if self.paused_at else (left, once)


class _Here(threading.local):
    step: Step | None = None


_here, _counting = _Here(), threading.Lock()


def current_step() -> Step | None:
    step = _here.step
    while step and step.is_over:
        step = step.before
    return step


def check() -> None:
    """Where work that has been stopped ends."""
    if step := current_step():
        step.loop.check()


def steps(items: Collection[T], task: str) -> Iterator[T]:
    """The items, for a `for` loop whose rounds take about equally long."""
    if (parent := current_step()) is None:
        yield from items
        return
    loop = Loop(task, len(items), parent)
    with loop.open():
        for item in items:
            with loop.step():
                yield item


@contextmanager
def only_once() -> Iterator[None]:
    """Work that the first step does for all, and so says nothing about how long the others take."""
    around, step, start = [], current_step(), monotonic()
    while step and not step.paused_at:
        around.append(step)
        step.paused_at, step = start, step.loop.parent
    try:
        yield
    finally:
        for step in around:
            step.start, step.paused_at = step.start + monotonic() - start, None
