"""Work that belongs to the server: shared by all who ask for it, and ended when nobody wants it."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from time import monotonic
from typing import Any
from weakref import WeakValueDictionary

from miml_core._runtime.workspace import PUBLIC

QUICK, SLOW, LOADING = "quick", "slow", "loading"
_THREADS = {QUICK: 32, SLOW: 1, LOADING: 4}
# Long enough for a reload, or for a laptop's network to come back.
GRACE_SECONDS = 20.0


class Unwanted(BaseException):
    """Ends a job from within. It is no Exception, so that no handler of faults swallows it."""


@dataclass(frozen=True)
class Request:
    """Requests with equal keys and scopes are the same job. Each lane queues on its own.

    `seconds` is the estimate that a visitor is shown before slow work starts.
    """

    key: str
    title: str
    work: Callable[["Job"], Any]
    lane: str = QUICK
    scope: str = PUBLIC
    seconds: float = 0.0

    @property
    def identity(self) -> tuple[str, str]:
        return self.scope, self.key


class Job:
    """`report` and `publish` are for the work to call; the rest is for those who wait."""

    def __init__(self, request: Request, check_wanted: Callable[["Job"], None]) -> None:
        self.request, self._check_wanted = request, check_wanted
        self.future: Future[Any] = Future()
        self.task, self.share = "Waiting for other work to finish", 0.0
        self.so_far: Any = None
        self.updates = 0

    @property
    def done(self) -> bool:
        return self.future.done()

    def report(self, task: str, share: float) -> None:
        """A `Progress`. This is where a job that nobody wants ends."""
        self.task, self.share = task, min(1.0, share)
        self._check_wanted(self)

    def publish(self, so_far: Any = None) -> None:
        """Say that there is something new to draw."""
        self.so_far = so_far
        self.updates += 1

    def run(self) -> None:
        try:
            self.report("Starting", 0.0)
            self.future.set_result(self.request.work(self))
        except BaseException as error:
            self.future.set_exception(error)


@dataclass
class _Visitor:
    """A browser. `claims` has, by tab and purpose, the jobs that were last asked for."""

    open_tabs: set[str] = field(default_factory=set)
    last_seen: float = field(default_factory=monotonic)
    claims: dict[tuple[str, str], list[Job]] = field(default_factory=dict)
    decisions: dict[tuple[str, str], bool] = field(default_factory=dict)

    @property
    def is_present(self) -> bool:
        return bool(self.open_tabs) or monotonic() - self.last_seen < GRACE_SECONDS

    @property
    def jobs(self) -> list[Job]:
        return list(dict.fromkeys(job for jobs in self.claims.values() for job in jobs))

    def release(self, unwanted: Callable[[Job], bool]) -> None:
        kept = {at: [job for job in jobs if not unwanted(job)] for at, jobs in self.claims.items()}
        self.claims = {at: jobs for at, jobs in kept.items() if jobs}


class JobBoard:
    """A job is wanted while a visitor who is present has a claim on it.

    A claim lasts until the visitor asks for something else for the same purpose, or stops it. It
    also keeps a finished job's result, or its error, at hand.
    """

    def __init__(self) -> None:
        self._lanes = {lane: ThreadPoolExecutor(n, f"miml-{lane}") for lane, n in _THREADS.items()}
        self._jobs: WeakValueDictionary[tuple[str, str], Job] = WeakValueDictionary()
        self._visitors: dict[str, _Visitor] = {}
        # Reentrant, because a tab can be closed by the garbage collector at any point.
        self._lock = threading.RLock()

    def _visitor(self, name: str) -> _Visitor:
        self._visitors = {other: one for other, one in self._visitors.items() if one.is_present}
        return self._visitors.setdefault(name, _Visitor())

    def open_tab(self, visitor: str, tab: str) -> None:
        with self._lock:
            self._visitor(visitor).open_tabs.add(tab)

    def close_tab(self, visitor: str, tab: str) -> None:
        with self._lock:
            own = self._visitor(visitor)
            own.open_tabs.discard(tab)
            own.last_seen = monotonic()
            for at, jobs in list(own.claims.items()):
                if at[0] == tab and all(job.done for job in jobs):
                    del own.claims[at]

    def claim(self, visitor: str, tab: str, purpose: str, requests: Sequence[Request]) -> list[Job]:
        """Start or join these jobs, in place of those that this tab or a closed one had claimed."""
        with self._lock:
            own = self._visitor(visitor)
            jobs = [self._jobs.get(one.identity) or self._start(one) for one in requests]
            own.claims = {
                at: claimed
                for at, claimed in own.claims.items()
                if at[1] != purpose or at[0] in own.open_tabs
            } | {(tab, purpose): jobs}
            return jobs

    def _start(self, request: Request) -> Job:
        job = self._jobs[request.identity] = Job(request, self._check_wanted)
        self._lanes[request.lane].submit(job.run)
        return job

    def _check_wanted(self, job: Job) -> None:
        with self._lock:
            present = [one for one in self._visitors.values() if one.is_present]
            if not job.done and not any(job in one.jobs for one in present):
                self._retire(job)
                raise Unwanted

    def _retire(self, job: Job) -> None:
        if self._jobs.get(job.request.identity) is job:
            del self._jobs[job.request.identity]

    def running(self, visitor: str) -> list[Job]:
        with self._lock:
            return [job for job in self._visitor(visitor).jobs if not job.done]

    def decision(self, visitor: str, request: Request) -> bool | None:
        """True if the visitor has started this, False if stopped, and None if neither."""
        with self._lock:
            return self._visitor(visitor).decisions.get(request.identity)

    def approve(self, visitor: str, requests: Iterable[Request]) -> None:
        """Record the visitor's go-ahead. A job that has ended will run again when claimed."""
        with self._lock:
            for request in requests:
                self._visitor(visitor).decisions[request.identity] = True
                if (job := self._jobs.get(request.identity)) and job.done:
                    self._retire(job)

    def stop(self, visitor: str) -> None:
        """Withdraw the visitor from all running jobs. Those that others want go on."""
        with self._lock:
            own = self._visitor(visitor)
            own.decisions |= {job.request.identity: False for job in own.jobs if not job.done}
            own.release(lambda job: not job.done)

    def abandon(self, scope: str | None = None) -> None:
        """Withdraw everyone from the jobs of a scope, or from all jobs."""
        with self._lock:
            for own in list(self._visitors.values()):
                own.release(lambda job: scope in (None, job.request.scope))
