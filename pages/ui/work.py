"""How a page asks the server for work. It draws what there is, and is run again as more arrives."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from time import monotonic
from typing import Any

import streamlit as st

from miml_core.work import Workspace
from pages.ui import state
from pages.ui.server import visitor
from pages.ui.server.jobs import QUICK, SLOW, Hold, Job, Request

INTERACTIVE_SECONDS = 20.0
"""Work that turns out to need more than this waits for a click."""
# A page waits this long for new work before it draws without it; less if there is a part to show.
PATIENCE_SECONDS, _PATIENCE_WITH_A_PART = 1.5, 0.3
# Drawing shares the interpreter with the work, which a class's redrawn pages would starve.
_PATIENCE_FOR_EACH_OTHER_VISITOR = 0.5
_YOUNG_SECONDS = 3


def request(key: str, title: str, work: Callable[[Job], Any], workspace: Workspace) -> Request:
    return Request(key, title, work, QUICK, workspace.scope, INTERACTIVE_SECONDS)


def begin_run() -> None:
    st.session_state["_drawn"], st.session_state["_drawn_at"] = {}, monotonic()


def drawn() -> dict[Job, int]:
    """The running jobs that this page is waiting for, and the updates that it has seen of each."""
    return st.session_state["_drawn"]


def seconds_since_drawn() -> float:
    return monotonic() - st.session_state["_drawn_at"]


def hold_on(request: Request) -> Hold | None:
    return visitor.board().hold_on(visitor.tab().browser, request)


def is_approved(request: Request) -> bool:
    return visitor.board().has_approved(visitor.tab().browser, request)


def approve(requests: Sequence[Request]) -> None:
    visitor.board().approve(visitor.tab().browser, requests)
    state.outrank_url()


def claim(purpose: str, requests: Sequence[Request], waits: bool = True) -> list[Job]:
    """Run these in place of what was last asked for this purpose. Read their results afterwards."""
    tab = visitor.tab()
    known = visitor.board().running(tab.browser)
    jobs = visitor.board().claim(tab.browser, tab.id, purpose, requests)
    if waits:
        _wait_briefly(jobs, [job for job in jobs if job not in known])
    drawn().update({job: job.updates for job in jobs if not job.done})
    return jobs


def _wait_briefly(jobs: Sequence[Job], new: Sequence[Job]) -> None:
    """Most work is done in a moment, and is best drawn once."""
    start = monotonic()
    while waiting := [job for job in jobs if not job.done]:
        has_part = any(job.done or job.updates or job.lane == SLOW for job in new)
        patience = _PATIENCE_WITH_A_PART if has_part else PATIENCE_SECONDS
        others = visitor.board().others_waiting(visitor.tab().browser)
        patience *= any(job in new for job in waiting)
        patience += _PATIENCE_FOR_EACH_OTHER_VISITOR * others * (waiting[0].lane == QUICK)
        if monotonic() - start >= patience:
            return
        wait([job.future for job in waiting], 0.02 * (1 + others))
        drawn()  # reading the session is where Streamlit ends a run that a click has outdated


def wait_for_young_jobs(seconds: float) -> None:
    """So that their end is drawn at once, and not at the browser's next look."""
    end = monotonic() + seconds
    while wait([job.future for job in drawn() if is_young(job)], 0.05).not_done:
        if monotonic() > end:
            return


def is_young(job: Job) -> bool:
    """Most jobs end while they are."""
    return job.lane == QUICK and job.seconds < _YOUNG_SECONDS


def is_finished(job: Job) -> bool:
    """As of when this run claimed it, so that a page agrees with itself and is then run again."""
    return job not in drawn()


def is_about_to_finish(jobs: Sequence[Job]) -> bool:
    return any(job.lane != SLOW and not is_finished(job) for job in jobs)
