"""How a page asks the server for work. It draws what there is, and is run again as more arrives."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from time import monotonic
from typing import Any

import streamlit as st

from miml_core._runtime import QUICK, SLOW, Job, Request, Workspace
from pages.ui import state, visitor
from pages.ui.visitor import BOARD

INTERACTIVE_SECONDS = 12.0
# A page waits this long for new work before it draws without it; less if there is a part to show.
PATIENCE_SECONDS, _PATIENCE_WITH_A_PART = 1.5, 0.3


def request(
    key: str,
    title: str,
    work: Callable[[Job], Any],
    seconds: float | Sequence[float],
    workspace: Workspace,
) -> Request:
    """`seconds` may list the parts of the work, which is quick if each of them is."""
    parts = [seconds] if isinstance(seconds, float | int) else seconds
    lane = SLOW if max(parts) > INTERACTIVE_SECONDS else QUICK
    return Request(key, title, work, lane, workspace.scope, sum(parts))


def begin_run() -> None:
    st.session_state["_drawn"], st.session_state["_drawn_at"] = {}, monotonic()


def drawn() -> dict[Job, int]:
    """The running jobs that this page is waiting for, and the updates that it has seen of each."""
    return st.session_state["_drawn"]


def seconds_since_drawn() -> float:
    return monotonic() - st.session_state["_drawn_at"]


def decision(request: Request) -> bool | None:
    """Whether the visitor has started or stopped this; None if neither."""
    return BOARD.decision(visitor.tab().browser, request)


def approve(requests: Sequence[Request]) -> None:
    BOARD.approve(visitor.tab().browser, requests)
    state.outrank_url()


def may_run(request: Request) -> bool:
    """Slow work waits for a click, and so does whatever was stopped."""
    decided = decision(request)
    return request.lane != SLOW if decided is None else decided


def claim(purpose: str, requests: Sequence[Request]) -> list[Job]:
    """Run these in place of what was last asked for this purpose. Read their results afterwards."""
    tab = visitor.tab()
    known = BOARD.running(tab.browser)
    jobs = BOARD.claim(tab.browser, tab.id, purpose, requests)
    _wait_briefly([job for job in jobs if job not in known])
    drawn().update({job: job.updates for job in jobs if not job.done})
    return jobs


def _wait_briefly(jobs: Sequence[Job]) -> None:
    """Most work is done in a moment, and is best drawn once."""
    start = monotonic()
    while waiting := [job for job in jobs if not job.done]:
        has_part = all(job.updates or job.request.lane == SLOW for job in waiting)
        if monotonic() - start > (_PATIENCE_WITH_A_PART if has_part else PATIENCE_SECONDS):
            return
        wait([job.future for job in waiting], 0.02)
        drawn()  # reading the session is where Streamlit ends a run that a click has outdated


def is_finished(job: Job) -> bool:
    """As of when this run claimed it, so that a page agrees with itself and is then run again."""
    return job not in drawn()
