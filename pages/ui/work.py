"""How a page asks the server for work. It draws what there is, and is run again as more arrives."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from time import monotonic
from typing import TypeVar

import streamlit as st

from miml_core._runtime.workspace import Workspace
from pages.server.jobs import QUICK, SLOW, Hold, Job, Task
from pages.ui import display, paused, session
from pages.ui.text import plain

T = TypeVar("T")
# A page waits this long for new work before it draws without it; less if there is a part to show.
PATIENCE_SECONDS, _PATIENCE_WITH_A_PART = 1.5, 0.3
# Drawing shares the interpreter with the work, which a class's redrawn pages would starve.
_PATIENCE_FOR_EACH_OTHER_VISITOR = 0.5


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
        _wait_briefly(jobs, [job for job in jobs if job not in known])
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
            waiting = f"{task.title}. It goes on if you look at other pages."
            st.info(plain(waiting), icon=":material/hourglass:")
    raise display.EndOfPage


def is_finished(job: Job) -> bool:
    """Tell whether it had ended when this run asked, so that a page agrees with itself."""
    return job not in session.current().awaited


def _wait_briefly(jobs: Sequence[Job], new: Sequence[Job]) -> None:
    """Wait for work that is done in a moment, as most is, since that is best drawn once."""
    start = monotonic()
    while waiting := [job for job in jobs if not job.done]:
        # Reading the session is also where Streamlit ends a run that a click has outdated.
        others, patience = session.board().others_waiting(session.browser()), 0.0
        if any(job in new for job in waiting):
            has_part = any(job.done or job.updates or job.lane == SLOW for job in new)
            patience = _PATIENCE_WITH_A_PART if has_part else PATIENCE_SECONDS
        if waiting[0].lane == QUICK:
            patience += _PATIENCE_FOR_EACH_OTHER_VISITOR * others
        if monotonic() - start >= patience:
            return
        wait([job.future for job in waiting], 0.02 * (1 + others))
