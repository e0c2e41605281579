"""How a page asks the server for work. It draws what there is, and is run again as more arrives."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from time import monotonic
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core._runtime.wording import counted
from miml_core._runtime.workspace import Workspace
from pages.server.jobs import QUICK, SLOW, Hold, Job, Task
from pages.ui import display, paused, session

T = TypeVar("T")
# A page waits this long for new work before it draws without it; less if there is a part to show.
PATIENCE_SECONDS, _PATIENCE_WITH_A_PART = 1.5, 0.3
_POLL_SECONDS, _POLL_SECONDS_IN_LINE = 0.02, 0.5


def task(key: str, title: str, work: Callable[[Job], T], workspace: Workspace) -> Task[T]:
    """Describe work on a set, which waits for a click if it proves long."""
    return Task(key, title, work, QUICK, workspace.scope, paused.INTERACTIVE_SECONDS)


def hold_on(task: Task[T]) -> Hold | None:
    return session.board().hold_on(session.browser(), task)


def ask(
    purpose: str, tasks: Sequence[Task[T]], *, can_sample: bool = True, waits: bool = True
) -> list[Job]:
    """Run these tasks in place of those last asked for this purpose, and raise a job's fault.

    Those that were stopped or proved long are left out, and offered here. Read the results only
    after this call.
    """
    # Always there, so that what follows keeps its place on the page when the offer comes and goes.
    place, board, tab = st.empty(), session.board(), session.current().tab
    known = board.running(tab.browser)
    jobs = board.claim(tab.browser, tab.id, purpose, [task for task in tasks if not hold_on(task)])
    if waits:
        _wait_briefly(jobs, [job for job in jobs if job not in known], place)
    session.current().awaited.update({job: job.updates for job in jobs if not job.done})
    if held := {task: hold for task in tasks if (hold := hold_on(task))}:
        with place.container(border=True):
            paused.offer(purpose, held, can_sample)
    jobs = [job for job in jobs if job.task not in held]
    for job in filter(is_finished, jobs):
        job.future.result()
    return jobs


def result(
    purpose: str,
    task: Task[T],
    draw_part: Callable[[T], None] | None = None,
    can_sample: bool = True,
) -> T:
    """Ask for one task, and give what it returns. Until it has, the page ends here."""
    for job in ask(purpose, [task], can_sample=can_sample):
        if is_finished(job):
            return job.future.result()
        if draw_part and job.so_far:
            draw_part(job.so_far)
        else:
            display.waiting(task.title)
    raise display.EndOfPage


def is_finished(job: Job) -> bool:
    """Tell whether it had ended when this run asked, so that a page agrees with itself."""
    return job not in session.current().awaited


def _wait_briefly(jobs: Sequence[Job], new: Sequence[Job], place: DeltaGenerator) -> None:
    """Wait for work that is done in a moment, as most is, since that is best drawn once.

    The time in line does not count, or a room's redrawn pages would starve the work.
    """
    start, told = monotonic(), 0
    while waiting := [job for job in jobs if not job.done]:
        # Reading the session is also where Streamlit ends a run that a click has outdated.
        board, first = session.board(), waiting[0]
        ahead = board.ahead_of(first) if first.is_young and not first.has_begun else 0
        has_part = any(job.done or job.updates or job.lane == SLOW for job in new)
        patience = _PATIENCE_WITH_A_PART if has_part and not told else PATIENCE_SECONDS
        if ahead:
            start = monotonic()
            if ahead != told:
                place.caption(f"The server is busy: {counted(ahead, 'request')} before yours.")
            told = ahead
        elif monotonic() - start >= patience or not (told or set(new) & set(waiting)):
            break
        wait([job.future for job in waiting], _POLL_SECONDS_IN_LINE if told else _POLL_SECONDS)
    place.empty()
