"""What is running for this visitor, on every page, with the one Stop."""

from collections.abc import Iterator, Sequence
from itertools import count
from time import monotonic

import streamlit as st

from miml_core import MIMLError
from miml_core._runtime.wording import duration
from pages.server.jobs import Job
from pages.ui import address, controls, session
from pages.ui.text import plain

# Each look makes the browser render the page, so work that goes on is looked at less often.
_POLL_SECONDS, _LATER_POLL_SECONDS = 0.3, 0.7
_SECONDS_BETWEEN_DRAWINGS = 1.3
_MOST_SHOWN = 3


def _running() -> list[Job]:
    return session.board().running(session.browser())


def show() -> None:
    state, running = session.current(), _running()
    # This page's own work shows its faults by itself.
    for job in state.elsewhere:
        if job.done and isinstance(fault := job.future.exception(), Exception):
            cause = fault if isinstance(fault, MIMLError) else ""
            st.toast(plain(f"{job.task.title} failed. {cause}"), duration="infinite")
    state.elsewhere = [job for job in running if job not in state.awaited]
    seconds = _POLL_SECONDS if any(job.is_young for job in state.awaited) else _LATER_POLL_SECONDS
    # Also without work, since the timer often fires once more and must then find its fragment.
    st.fragment(_follow, run_every=seconds if running or state.awaited else None)(running, count())


def _status(job: Job) -> str:
    if not job.has_begun:
        return f"{job.task.title}: waiting for {'memory' if job.lacks_room else 'other work'}"
    status, left = f"{job.task.title}: {job.watch.task}", job.watch.estimate()
    return f"{status}, roughly {duration(left)} left" if min(job.seconds, left) > 1 else status


def _redraw_if_due(jobs: Sequence[Job]) -> None:
    """Run the page again if there is something new to draw since `jobs` were running."""
    state, running = session.current(), _running()
    has_news = set(running) != set(jobs) or any(
        job.updates != seen or job not in running for job, seen in state.awaited.items()
    )
    if has_news and (not running or monotonic() - state.began > _SECONDS_BETWEEN_DRAWINGS):
        address.rerun()


def _follow(jobs: list[Job], calls: Iterator[int]) -> None:
    """Show the progress bars, on a timer."""
    # The first call is part of the page's own run, which must be allowed to finish.
    if next(calls):
        _redraw_if_due(jobs)
    running = _running()
    if not (running or session.current().awaited):
        return
    with st.container(key="running", horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap="xsmall"):
            for job in [job for job in running if job.has_begun][:_MOST_SHOWN] or running[:1]:
                st.progress(job.watch.look()[1] if job.has_begun else 0, plain(_status(job)))
        controls.button("Stop", session.board().stop, session.browser(), key="stop", icon="stop")
