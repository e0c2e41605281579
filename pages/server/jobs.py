"""Jobs: the long work that pages ask for, run in the server's threads.

Visitors who ask for the same thing share one job. It goes on through their clicks and reloads, and
is stopped when none of them wants it any more. A job that proves long is paused until approved.

Threads that share the interpreter only slow each other down. So quick jobs run in turn, in the
order of their arrival, and only one that is no longer young lets the next start beside it.
"""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from math import inf
from time import monotonic, sleep
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary, proxy

from miml_core._runtime.limits import memory_budget
from miml_core._runtime.processes import Processes
from miml_core._runtime.progress import Stopped, Watch
from miml_core._runtime.workspace import PUBLIC

T = TypeVar("T", covariant=True)
Identity = tuple[str, str]
QUICK, SLOW, LOADING = "quick", "slow", "loading"
_AT_ONCE = {QUICK: 1, SLOW: 1, LOADING: 4}
# Long enough for a reload, or for a laptop's network to come back.
GRACE_SECONDS = 20.0
_ROUND_SECONDS = 0.2
# A job is young for this much processor time, or this long if it mostly waits for something.
_YOUNG_SECONDS, _YOUNG_WALL_SECONDS = 2, 6
# Of a job's patience: how long it runs before its rate is believed, and how long at the most.
_FIRST_LOOK, _LAST_LOOK = 0.2, 1.5
# Of the memory budget. Less is not counted, so that one huge job cannot hold up every first view.
_NEGLIGIBLE_SHARE = 0.02


def give_back_memory() -> None:
    """Hand freed memory back to the system. glibc would keep it for the thread that freed it."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@dataclass(frozen=True)
class Task(Generic[T]):
    """Work that a page asks for. Tasks with equal keys and scopes become the same job.

    `lane` is the queue that it waits in, and `scope` the set whose deletion ends it. If it needs
    more than `patience` seconds, it waits for a visitor's approval and goes to the slow lane.
    """

    key: str
    title: str
    work: Callable[["Job"], T] = field(compare=False)
    lane: str = QUICK
    scope: str = PUBLIC
    patience: float = inf

    @property
    def identity(self) -> Identity:
        return self.scope, self.key


class Hold(NamedTuple):
    """Why work waits for a click: the visitor stopped it, or else it takes long."""

    seconds_left: float
    was_stopped: bool


class _NoRoom(Stopped):
    """Sends a job back to its queue, with the bytes that it needs.

    If it waited halfway, it would keep its arrays, and two jobs could wait for each other.
    """


class Job:
    """A task that is being run for `browser`, once the job that it comes `after` has ended.

    Its result or error arrives in `future`. The work may call `publish` with what it has so far.
    `memory` is the most bytes that it has asked for.
    """

    def __init__(self, task: Task[object], lane: str, browser: str, after: "Job | None") -> None:
        self.task, self.lane, self.browser, self.after = task, lane, browser, after
        self.watch, self.future = Watch(), Future[Any]()
        self.has_begun, self.memory = False, 0.0
        self.so_far: Any = None
        self.updates = 0

    @property
    def done(self) -> bool:
        return self.future.done()

    @property
    def seconds(self) -> float:
        """How long it would have taken so far with the machine to itself, at the most."""
        return min(self.watch.processor_seconds, self.watch.wall_seconds)

    @property
    def seconds_left(self) -> float:
        """The time that the rest would take with the machine to itself."""
        return self.watch.estimate() * self.seconds / (self.watch.wall_seconds or 1)

    @property
    def is_young(self) -> bool:
        """Whether it is quick work that has only just begun. Most jobs end while they are."""
        is_recent = self.seconds < _YOUNG_SECONDS and self.watch.wall_seconds < _YOUNG_WALL_SECONDS
        return self.lane == QUICK and is_recent

    @property
    def lacks_room(self) -> bool:
        return bool(self.memory) and not self.has_begun

    @property
    def is_next_of_its_claim(self) -> bool:
        return not self.after or self.after.done

    @property
    def takes_long(self) -> bool:
        patience = self.task.patience
        is_measured = self.seconds > _FIRST_LOOK * patience
        return self.seconds > _LAST_LOOK * patience or (
            is_measured and self.seconds_left > patience
        )

    def publish(self, so_far: object = None) -> None:
        """Say that there is something new to draw."""
        self.so_far = so_far
        self.updates += 1

    def run(self) -> None:
        try:
            with self.watch.step():
                result = self.task.work(self)
        except _NoRoom as refusal:
            self.has_begun, self.so_far, self.memory = False, None, refusal.args[0]
        except Stopped:
            # A fresh one, since the traceback would keep the work's arrays alive.
            self.future.set_exception(Stopped())
        except BaseException as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(result)


@dataclass
class _Visitor:
    """A browser. `claims` has, by tab and purpose, the jobs that were last asked for."""

    open_tabs: set[str] = field(default_factory=set)
    last_seen: float = field(default_factory=monotonic)
    claims: dict[tuple[str, str], list[Job]] = field(default_factory=dict)
    approved: set[Identity] = field(default_factory=set)
    holds: dict[Identity, Hold] = field(default_factory=dict)

    @property
    def is_present(self) -> bool:
        return bool(self.open_tabs) or monotonic() - self.last_seen < GRACE_SECONDS

    @property
    def jobs(self) -> list[Job]:
        return list(dict.fromkeys(job for jobs in self.claims.values() for job in jobs))

    def release(self, unwanted: Callable[[Job], bool]) -> None:
        self.claims = {
            at: [job for job in jobs if not unwanted(job)] for at, jobs in self.claims.items()
        }

    def hold(self, job: Job, *, was_stopped: bool) -> None:
        self.approved.discard(job.task.identity)
        self.holds[job.task.identity] = Hold(job.seconds_left, was_stopped)
        self.release(lambda other: other is job)


class JobBoard:
    """Starts, shares and stops jobs. One runs while a visitor who is present has a claim on it.

    A claim lasts until the visitor asks for something else for the same purpose, or stops it. It
    also keeps a finished job's result, or its error, at hand.
    """

    def __init__(self) -> None:
        self._jobs = WeakValueDictionary[Identity, Job]()
        self._visitors: dict[str, _Visitor] = {}
        self._unfinished: list[Job] = []
        self._processes = Processes()  # for all jobs, so that a click need not wait for a new one
        # Reentrant, because a tab can be closed by the garbage collector at any point.
        self._lock = threading.RLock()

    def _visitor(self, name: str) -> _Visitor:
        with self._lock:
            self._visitors = {
                other: visitor for other, visitor in self._visitors.items() if visitor.is_present
            }
            return self._visitors.setdefault(name, _Visitor())

    def open_tab(self, browser: str, tab: str) -> None:
        self._visitor(browser).open_tabs.add(tab)

    def close_tab(self, browser: str, tab: str) -> None:
        with self._lock:
            visitor = self._visitor(browser)
            visitor.open_tabs.discard(tab)
            visitor.last_seen = monotonic()
            for at, jobs in list(visitor.claims.items()):
                if at[0] == tab and all(job.done for job in jobs):
                    del visitor.claims[at]

    def claim(
        self, browser: str, tab: str, purpose: str, tasks: Sequence[Task[object]]
    ) -> list[Job]:
        """Start or join these jobs, in place of those that this tab or a closed one had claimed.

        They run one after another, so that the first is done soonest.
        """
        with self._lock:
            visitor = self._visitor(browser)
            jobs: list[Job] = []
            for task in tasks:
                if not (job := self._jobs.get(task.identity)):
                    is_slow = task.identity in visitor.approved and task.patience < inf
                    lane = SLOW if is_slow else task.lane
                    after = next((other for other in jobs[::-1] if other.lane == lane), None)
                    job = self._jobs[task.identity] = Job(task, lane, browser, after)
                    self._enqueue(job)
                jobs.append(job)
            visitor.claims = {
                at: claimed
                for at, claimed in visitor.claims.items()
                if at[1] != purpose or at[0] in visitor.open_tabs
            } | {(tab, purpose): jobs}
            return jobs

    def _enqueue(self, job: Job) -> None:
        job.watch.processes = self._processes
        job.watch.reserve = partial(self._reserve, proxy(job))
        job.future.add_done_callback(lambda _: self._begin_due())
        self._unfinished.append(job)
        self._begin_due()
        if len(self._unfinished) == 1:
            threading.Thread(target=self._oversee, daemon=True).start()

    def ahead_of(self, job: Job) -> int:
        """Count the earlier jobs that one has to wait for. A visitor's quick ones run abreast."""
        return sum(
            other.lane == job.lane
            and other.is_next_of_its_claim
            and not (other.done or other.lacks_room)
            and (job.lane != QUICK or (other.is_young and other.browser != job.browser))
            for other in takewhile(lambda other: other is not job, self._unfinished)
        )

    def _begin_due(self) -> None:
        with self._lock:
            for job in self._unfinished:
                if not job.has_begun and (job.watch.is_stopped or self._is_due(job)):
                    job.has_begun, job.after = True, None
                    threading.Thread(target=job.run, daemon=True).start()

    def _is_due(self, job: Job) -> bool:
        has_turn = job.is_next_of_its_claim and self.ahead_of(job) < _AT_ONCE[job.lane]
        return has_turn and self._memory_in_use() + job.memory <= memory_budget()

    def _memory_in_use(self) -> float:
        return sum(job.memory for job in self._unfinished if job.has_begun and not job.done)

    def _reserve(self, job: Job, size: float) -> None:
        """Keep so many bytes for a job until it ends, or have it wait until there is room."""
        with self._lock:
            if size > max(job.memory, _NEGLIGIBLE_SHARE * memory_budget()):
                if self._memory_in_use() - job.memory + size > memory_budget():
                    raise _NoRoom(size)
                job.memory = size

    def _oversee(self) -> None:
        """Judge the jobs a few times a second, for as long as any is unfinished."""
        is_needed, is_untidy = True, False
        while is_needed:
            sleep(_ROUND_SECONDS)
            with self._lock:
                is_untidy |= any(job.seconds > 1 for job in self._unfinished)
                self._unfinished = [job for job in self._unfinished if not job.done]
                self._judge()
                is_needed = bool(self._unfinished)
        if is_untidy:
            sleep(1)  # Cleaning stalls every thread, so it waits for the results to be drawn.
            give_back_memory()

    def _judge(self) -> None:
        """Stop the jobs that nobody wants, pause those that prove long, and begin what is due."""
        claims = [(each, each.jobs) for each in self._visitors.values() if each.is_present]
        for job in self._unfinished:
            if job.done or job.watch.is_stopped:
                continue
            wanting = [visitor for visitor, claimed in claims if job in claimed]
            is_approved = any(job.task.identity in visitor.approved for visitor in wanting)
            if job.takes_long and not is_approved and job.lane != SLOW:
                for visitor in wanting:
                    visitor.hold(job, was_stopped=False)
            elif wanting:
                continue
            self._jobs.pop(job.task.identity, None)
            job.watch.is_stopped = True
        self._begin_due()

    def running(self, browser: str) -> list[Job]:
        with self._lock:
            return [job for job in self._visitor(browser).jobs if not job.done]

    def hold_on(self, browser: str, task: Task[object]) -> Hold | None:
        return self._visitor(browser).holds.get(task.identity)

    def has_approved(self, browser: str, task: Task[object]) -> bool:
        return task.identity in self._visitor(browser).approved

    def approve(self, browser: str, tasks: Iterable[Task[object]]) -> None:
        """Record the visitor's go-ahead. A job that has ended will run again when claimed."""
        with self._lock:
            visitor = self._visitor(browser)
            for task in tasks:
                visitor.approved.add(task.identity)
                visitor.holds.pop(task.identity, None)
                if (job := self._jobs.get(task.identity)) and job.done:
                    del self._jobs[task.identity]

    def stop(self, browser: str) -> None:
        """Withdraw the visitor from all running jobs. Those that others want go on."""
        with self._lock:
            for job in self.running(browser):
                self._visitor(browser).hold(job, was_stopped=True)
            self._judge()

    def abandon(self, scope: str | None = None) -> None:
        """Withdraw everyone from the jobs of a scope, or from all jobs."""
        with self._lock:
            for visitor in self._visitors.values():
                visitor.release(lambda job: scope in (None, job.task.scope))

    def close(self) -> None:
        self.abandon()
        self._processes.close()
