"""Work that waits for a click, because it proved long or was stopped, and the ways forward."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import Any

import streamlit as st

from miml_core.reporting import in_a_row, time_needed
from miml_core.work import Estimate
from pages.ui import display, sidebar, state, work
from pages.ui.server.jobs import Hold, Job, Request
from pages.ui.text import plain

_FEWEST_SAMPLED, _USUAL_SUMMARY, _USUAL_DIMENSIONS = 100, 16, 32
_MOST_NAMED = 4


def run(
    purpose: str,
    requests: Sequence[Request],
    commands: Sequence[Sequence[str]] = (),
    *,
    can_sample: bool = True,
    waits: bool = True,
) -> list[Job]:
    """Claim the requests that may run, and offer the others. A job's fault is raised here."""
    # Always there, so that what follows keeps its place on the page when the offer comes and goes.
    place = st.container(key=f"offer-{purpose}")
    jobs = work.claim(
        purpose, [request for request in requests if not work.hold_on(request)], waits
    )
    if held := {request: hold for request in requests if (hold := work.hold_on(request))}:
        with place.container(border=True):
            _offer(purpose, held, commands, can_sample)
    jobs = [job for job in jobs if not work.hold_on(job.request)]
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
        if draw_part and job.so_far:
            draw_part(job.so_far)
        else:
            waiting = f"{request.title}. It goes on if you look at other pages."
            st.info(plain(waiting), icon=":material/hourglass:")
    raise display.EndOfPage


def _offer(
    purpose: str, held: Mapping[Request, Hold], commands: Sequence[Sequence[str]], can_sample: bool
) -> None:
    estimates = [hold.estimate for hold in held.values()]
    left = Estimate(sum(one.seconds for one in estimates), all(one.is_firm for one in estimates))
    titles = [request.title for request in held]
    if len(titles) > _MOST_NAMED:
        titles[_MOST_NAMED - 1 :] = [f"{len(titles) - _MOST_NAMED + 1} more"]
    what = plain(in_a_row(titles))
    stopped = all(hold.was_stopped for hold in held.values())
    with st.container(horizontal=True, vertical_alignment="center"):
        lead = f"Stopped: {what}." if stopped else f"This takes long, so it is paused: {what}."
        rest = f" At the rate so far, the rest takes **{time_needed(left)}**." * (left.seconds >= 1)
        st.markdown(lead + rest, width="content")
        label = "Continue" if stopped else "Run"
        st.button(
            label, f"run-{purpose}", type="primary", on_click=work.approve, args=(list(held),)
        )
        if can_sample and (left.seconds > work.INTERACTIVE_SECONDS or not stopped):
            for label, choices in _shortcuts(max(left.seconds, work.INTERACTIVE_SECONDS)):
                st.button(label, f"{min(choices)}-{purpose}", on_click=state.put, args=(choices,))
    if commands and not stopped:
        display.commands(commands)


def _shortcuts(seconds: float) -> Iterator[tuple[str, dict[str, int]]]:
    data, settings = sidebar.dataset(), sidebar.settings()
    # Most of the work grows with the square of the bags; the margin covers the rest.
    size = int(round(len(data) * (0.2 * work.INTERACTIVE_SECONDS / seconds) ** 0.5, -2))
    if _FEWEST_SAMPLED <= size < len(data):
        yield f"Use a seeded subsample of {size:,} bags", {"sample": size}
    kept = min(_USUAL_SUMMARY, int(data.sizes.mean() // 3))
    if 2 <= kept < (settings.summarize or inf):
        yield f"Summarize each bag by {kept} instances", {"summarize": kept}
    elif (settings.dimensions or data.n_features) > 3 * _USUAL_DIMENSIONS:
        yield f"Reduce to {_USUAL_DIMENSIONS} dimensions", {"dimensions": _USUAL_DIMENSIONS}
