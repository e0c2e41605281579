"""What is running for this visitor, on every page, with the one Stop."""

from collections.abc import Iterator, Sequence
from itertools import count

import streamlit as st

from miml_core import MIMLError
from miml_core.reporting import time_needed
from miml_core.work import Stopped
from pages.ui import display, state, work
from pages.ui.server import visitor
from pages.ui.server.jobs import Job
from pages.ui.text import plain

# Each look makes the browser render the page, so work that goes on is looked at less often.
_POLL_SECONDS, _LATER_POLL_SECONDS = 0.3, 0.7
_SECONDS_BETWEEN_DRAWINGS = 1.3
_MOST_SHOWN = 3


def show() -> None:
    running = visitor.board().running(visitor.tab().browser)
    # Work for another page says when it is done; this page's own work shows that by itself.
    for job in st.session_state.get("_elsewhere", ()):
        if job.done and not isinstance(fault := job.future.exception(), Stopped):
            if fault:
                cause = fault if isinstance(fault, MIMLError) else ""
                st.toast(plain(f"{job.request.title} failed. {cause}"), duration="infinite")
            else:
                st.toast(plain(f"{job.request.title}: done."))
    st.session_state["_elsewhere"] = [job for job in running if job not in work.drawn()]
    if running or work.drawn():
        seconds = _POLL_SECONDS if any(map(work.is_young, work.drawn())) else _LATER_POLL_SECONDS
        st.fragment(_follow, run_every=seconds)(running, count())


def _status(job: Job) -> str:
    is_measured = job.seconds > 1 and job.estimate.seconds > 1
    return f"{job.request.title}: {job.task}" + f", {time_needed(job.estimate)} left" * is_measured


def _stop() -> None:
    visitor.board().stop(visitor.tab().browser)
    state.outrank_url()


def redraw_if_due(jobs: Sequence[Job]) -> None:
    """Run the page again if there is something new to draw since `jobs` were running."""
    running = visitor.board().running(visitor.tab().browser)
    has_news = any(job.updates != seen for job, seen in work.drawn().items())
    has_news |= set(running) != set(jobs) or any(job not in running for job in work.drawn())
    is_due = not running or work.seconds_since_drawn() > _SECONDS_BETWEEN_DRAWINGS
    if (has_news or not running) and is_due:
        state.outrank_url()
        display.keep_notices()
        st.rerun()


def _follow(jobs: list[Job], calls: Iterator[int]) -> None:
    """Show the progress bars, on a timer."""
    # The first call is part of the page's own run, which must be allowed to finish.
    if next(calls):
        work.wait_for_young_jobs(_LATER_POLL_SECONDS)
        redraw_if_due(jobs)
    running = visitor.board().running(visitor.tab().browser)
    with st.container(key="running", horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap="xsmall"):
            shown = [job for job in running if job.has_begun][:_MOST_SHOWN] or running[:1]
            for job in shown:
                st.progress(job.share, plain(_status(job)))
            if len(running) > len(shown):
                st.caption(f"and {len(running) - len(shown)} more")
        st.button("Stop", "stop", icon=":material/stop:", on_click=_stop)
