"""Work that may not start unasked: an estimate first, then the ways forward."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from miml_core._runtime import Job, Request
from miml_core.reporting import duration, in_a_row
from pages.ui import display, sidebar, state, work
from pages.ui.text import plain

_FEWEST_SAMPLED = 100


def run(
    purpose: str,
    requests: Sequence[Request],
    commands: Sequence[Sequence[str]] = (),
    *,
    can_sample: bool = True,
) -> list[Job]:
    """Claim the requests that may run, and offer the others. A job's fault is raised here."""
    # Always there, so that what follows keeps its place on the page when the offer comes and goes.
    place = st.container(key=f"offer-{purpose}")
    if waiting := [request for request in requests if not work.may_run(request)]:
        with place.container(border=True):
            _offer(purpose, waiting, commands, can_sample)
    jobs = work.claim(purpose, [request for request in requests if request not in waiting])
    for job in filter(work.is_finished, jobs):
        job.future.result()
    return jobs


def result(
    purpose: str, request: Request, draw_part: Callable[[Any], None] | None = None, **options: Any
) -> Any:
    """What the work returns. Until it has, the page ends here, with what it has published."""
    for job in run(purpose, [request], **options):
        if work.is_finished(job):
            return job.future.result()
        waiting = f"{request.title}. It goes on if you look at other pages."
        st.info(plain(waiting), icon=":material/hourglass:")
        if draw_part and job.so_far:
            draw_part(job.so_far)
    raise display.EndOfPage


def _offer(
    purpose: str, waiting: Sequence[Request], commands: Sequence[Sequence[str]], can_sample: bool
) -> None:
    seconds, what = (
        sum(one.seconds for one in waiting),
        plain(in_a_row([one.title for one in waiting])),
    )
    stopped = all(work.decision(one) is False for one in waiting)
    with st.container(horizontal=True, vertical_alignment="center"):
        lead = f"Stopped: {what}. The rest" if stopped else what
        st.markdown(f"{lead} will take about **{duration(seconds)}**.", width="content")
        label = "Continue" if stopped else "Run"
        st.button(label, f"run-{purpose}", type="primary", on_click=work.approve, args=(waiting,))
        if can_sample and seconds > work.INTERACTIVE_SECONDS:
            _offer_subsample(purpose, seconds)
    if commands and not stopped:
        display.commands(commands)


def _offer_subsample(purpose: str, seconds: float) -> None:
    # Most of the work grows with the square of the bags; the margin covers the rest.
    n_bags = len(sidebar.dataset())
    size = int(round(n_bags * (0.3 * work.INTERACTIVE_SECONDS / max(seconds, 1)) ** 0.5, -2))
    if _FEWEST_SAMPLED <= size < n_bags:
        label = f"Use a seeded subsample of {size:,} bags"
        st.button(label, f"sample-{purpose}", on_click=state.put, args=({"sample": size},))
