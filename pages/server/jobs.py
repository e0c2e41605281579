"""Jobs: the long work that pages ask for, run in the server's threads.

Visitors who ask for the same thing share one job. It goes on through their clicks and reloads, and
is stopped when none of them wants it any more. A job that proves long is paused until approved.
"""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from math import inf
from time import monotonic, sleep
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from miml_core._runtime.processes import Processes
from miml_core._runtime.progress import Estimate, Stopped, Watch
from miml_core._runtime.workspace import PUBLIC

T = TypeVar("T", covariant=True)
QUICK, SLOW, LOADING = "quick", "slow", "loading"
_THREADS = {QUICK: 32, SLOW: 1, LOADING: 4}
# Long enough for a reload, or for a laptop's network to come back.
GRACE_SECONDS = 20.0
_ROUND_SECONDS, _YOUNG_SECONDS = 0.2, 3
# Of a job's patience: how long it runs before its rate is believed, and how long at the most.
_FIRST_LOOK, _LAST_LOOK = 0.1, 1.5
_WORTH_CLEANING_SECONDS, _DRAWING_SECONDS = 1.0, 1.0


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
    def identity(self) -> tuple[str, str]:
        return self.scope, self.key


@dataclass(frozen=True)
class Hold:
    """Why work waits for a click: the visitor stopped it, or else it takes long."""

    estimate: Estimate
    was_stopped: bool


class Job:
    """A task that is being run. Its result or error arrives in `future`.

    The work may call `publish` with what it has so far. `seconds` is how long the job has run,
    divided by the number of jobs that ran beside it.
    """

    def __init__(self, task: Task[object], lane: str, processes: Processes) -> None:
        self.task, self.lane, self.watch = task, lane, Watch()
        self.watch.processes = processes
        self.future: Future[Any] = Future()
        self.step, self.share = "Waiting for other work to finish", 0.0
        self.estimate, self.seconds, self._wall_seconds = Estimate(0.0), 0.0, 0.0
        self.so_far: Any = None
        self.updates = 0

    @property
    def done(self) -> bool:
        return self.future.done()

    @property
    def is_young(self) -> bool:
        """Tell whether it is quick work that has only just begun. Most jobs end while they are."""
        return self.lane == QUICK and self.seconds < _YOUNG_SECONDS

    @property
    def has_begun(self) -> bool:
        return bool(self.watch.running)

    def publish(self, so_far: object = None) -> None:
        """Say that there is something new to draw."""
        self.so_far = so_far
        self.updates += 1

    def run(self) -> None:
        try:
            with self.watch.step():
                result = self.task.work(self)
        except Stopped:
            # A fresh one, since the traceback would keep the work's arrays alive.
            self.future.set_exception(Stopped())
        except BaseException as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(result)

    def measure(self, seconds: float, n_running: int) -> None:
        """Update the progress after `seconds`, in which `n_running` jobs shared the machine."""
        self.seconds += seconds / n_running
        self._wall_seconds += seconds
        self.step, self.share = self.watch.look()
        self.estimate = self.watch.estimate()

    @property
    def estimate_alone(self) -> Estimate:
        """Give the time that the rest would take if no other job ran."""
        own_share = self.seconds / (self._wall_seconds or 1.0)
        return Estimate(self.estimate.seconds * own_share, self.estimate.is_firm)

    @property
    def takes_long(self) -> bool:
        patience = self.task.patience
        is_measured = self.seconds > _FIRST_LOOK * patience
        return self.seconds > _LAST_LOOK * patience or (
            is_measured and self.estimate_alone.seconds > patience
        )


@dataclass
class _Visitor:
    """A browser. `claims` has, by tab and purpose, the jobs that were last asked for.

    `failed` keeps its failed downloads, which would otherwise start again at the next reload.
    """

    open_tabs: set[str] = field(default_factory=set)
    last_seen: float = field(default_factory=monotonic)
    claims: dict[tuple[str, str], list[Job]] = field(default_factory=dict)
    approved: set[tuple[str, str]] = field(default_factory=set)
    holds: dict[tuple[str, str], Hold] = field(default_factory=dict)
    failed: dict[tuple[str, str], Job] = field(default_factory=dict)

    @property
    def is_present(self) -> bool:
        return bool(self.open_tabs) or monotonic() - self.last_seen < GRACE_SECONDS

    @property
    def jobs(self) -> list[Job]:
        return list(dict.fromkeys(job for jobs in self.claims.values() for job in jobs))

    def release(self, unwanted: Callable[[Job], bool]) -> None:
        kept = {at: [job for job in jobs if not unwanted(job)] for at, jobs in self.claims.items()}
        self.claims = {at: jobs for at, jobs in kept.items() if jobs}

    def hold(self, job: Job, *, was_stopped: bool) -> None:
        self.approved.discard(job.task.identity)
        self.holds[job.task.identity] = Hold(job.estimate_alone, was_stopped)
        self.release(lambda other: other is job)


class JobBoard:
    """Starts, shares and stops jobs. One runs while a visitor who is present has a claim on it.

    A claim lasts until the visitor asks for something else for the same purpose, or stops it. It
    also keeps a finished job's result, or its error, at hand.
    """

    def __init__(self) -> None:
        self._lanes = {lane: ThreadPoolExecutor(n, f"miml-{lane}") for lane, n in _THREADS.items()}
        self._jobs: WeakValueDictionary[tuple[str, str], Job] = WeakValueDictionary()
        self._visitors: dict[str, _Visitor] = {}
        self._unfinished: list[Job] = []
        self._processes = Processes()  # for all jobs, so that a click need not wait for a new one
        # Reentrant, because a tab can be closed by the garbage collector at any point.
        self._lock = threading.RLock()

    def _visitor(self, name: str) -> _Visitor:
        self._visitors = {
            other: visitor for other, visitor in self._visitors.items() if visitor.is_present
        }
        return self._visitors.setdefault(name, _Visitor())

    def open_tab(self, browser: str, tab: str) -> None:
        with self._lock:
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

        They run one after another, so that each is measured alone and the first is done soonest.
        """
        with self._lock:
            visitor = self._visitor(browser)
            jobs: list[Job] = []
            for task in tasks:
                is_slow = task.identity in visitor.approved and task.patience < inf
                job = self._jobs.get(task.identity)
                jobs.append(job or self._start(task, SLOW if is_slow else task.lane, jobs))
            visitor.claims = {
                at: claimed
                for at, claimed in visitor.claims.items()
                if at[1] != purpose or at[0] in visitor.open_tabs
            } | {(tab, purpose): jobs}
            return jobs

    def _start(self, task: Task[object], lane: str, earlier: Sequence[Job]) -> Job:
        job = self._jobs[task.identity] = Job(task, lane, self._processes)
        if ahead := [other for other in earlier if other.lane == lane]:
            ahead[-1].future.add_done_callback(lambda _: self._lanes[lane].submit(job.run))
        else:
            self._lanes[lane].submit(job.run)
        self._unfinished.append(job)
        if len(self._unfinished) == 1:
            threading.Thread(target=self._oversee, daemon=True).start()
        return job

    def _oversee(self) -> None:
        """Measure and judge the jobs a few times a second, for as long as any is unfinished."""
        last, is_needed, is_untidy = monotonic(), True, False
        while is_needed:
            sleep(_ROUND_SECONDS)
            with self._lock:
                passed, last = monotonic() - last, monotonic()
                n_running = sum(job.has_begun for job in self._unfinished)
                for job in self._unfinished:
                    if job.has_begun:
                        job.measure(passed, max(1, n_running))
                    self._judge(job)
                is_untidy |= self._forget_finished()
                is_needed = bool(self._unfinished)
            # Cleaning stalls every thread, so it waits for quick work, and for that to be drawn.
            if is_untidy and all(job.lane == SLOW for job in self._unfinished):
                sleep(_DRAWING_SECONDS)
                give_back_memory()
                is_untidy = False

    def _forget_finished(self) -> bool:
        """Drop the finished jobs, and tell whether any ran long enough to leave much memory."""
        finished = [job for job in self._unfinished if job.done]
        self._unfinished = [job for job in self._unfinished if job not in finished]
        for job in finished:
            if job.lane == LOADING and job.future.exception():
                for visitor in self._visitors.values():
                    if job.task.identity in visitor.approved:
                        visitor.failed[job.task.identity] = job
        return any(job.seconds > _WORTH_CLEANING_SECONDS for job in finished)

    def _judge(self, job: Job) -> None:
        """Stop a job that nobody wants, and pause one that proves long."""
        if job.done or job.watch.is_stopped:
            return
        wanting = [
            visitor
            for visitor in self._visitors.values()
            if visitor.is_present and job in visitor.jobs
        ]
        is_approved = any(job.task.identity in visitor.approved for visitor in wanting)
        if job.takes_long and not is_approved and job.lane != SLOW:
            for visitor in wanting:
                visitor.hold(job, was_stopped=False)
        elif wanting:
            return
        self._retire(job)
        job.watch.is_stopped = True

    def _retire(self, job: Job) -> None:
        if self._jobs.get(job.task.identity) is job:
            del self._jobs[job.task.identity]

    def running(self, browser: str) -> list[Job]:
        with self._lock:
            return [job for job in self._visitor(browser).jobs if not job.done]

    def others_waiting(self, browser: str) -> int:
        """Count the other visitors who have quick work that is not done."""
        with self._lock:
            others = [visitor for name, visitor in self._visitors.items() if name != browser]
            return sum(
                any(job.lane == QUICK and not job.done for job in visitor.jobs)
                for visitor in others
            )

    def hold_on(self, browser: str, task: Task[object]) -> Hold | None:
        with self._lock:
            return self._visitor(browser).holds.get(task.identity)

    def has_approved(self, browser: str, task: Task[object]) -> bool:
        with self._lock:
            return task.identity in self._visitor(browser).approved

    def approve(self, browser: str, tasks: Iterable[Task[object]]) -> None:
        """Record the visitor's go-ahead. A job that has ended will run again when claimed."""
        with self._lock:
            visitor = self._visitor(browser)
            for task in tasks:
                visitor.approved.add(task.identity)
                visitor.holds.pop(task.identity, None)
                if (job := self._jobs.get(task.identity)) and job.done:
                    self._retire(job)

    def stop(self, browser: str) -> None:
        """Withdraw the visitor from all running jobs. Those that others want go on."""
        with self._lock:
            for job in self.running(browser):
                self._visitor(browser).hold(job, was_stopped=True)
                self._judge(job)

    def abandon(self, scope: str | None = None) -> None:
        """Withdraw everyone from the jobs of a scope, or from all jobs."""
        with self._lock:
            for visitor in list(self._visitors.values()):
                visitor.release(lambda job: scope in (None, job.task.scope))

    def close(self) -> None:
        self.abandon()
        self._processes.close()
