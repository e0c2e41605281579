"""Work that waits for a click, because it proved long or was stopped, and the ways forward."""

from collections.abc import Iterable, Iterator, Mapping
from math import inf
from typing import Any

import streamlit as st

from miml_core._runtime.wording import duration, in_a_row
from miml_core.datasets import Dataset
from pages.server.jobs import Hold, Task
from pages.ui import address, controls, session
from pages.ui.text import plain

INTERACTIVE_SECONDS = 20.0
"""Work that turns out to need more than this waits for a click."""
_FEWEST_SAMPLED, _USUAL_SUMMARY = 100, 16
_MOST_NAMED = 4


def approve(tasks: Iterable[Task[Any]]) -> None:
    session.board().approve(session.browser(), tasks)


def is_approved(task: Task[Any]) -> bool:
    return session.board().has_approved(session.browser(), task)


def offer(purpose: str, held: Mapping[Task[Any], Hold], can_sample: bool) -> None:
    left = sum(hold.seconds_left for hold in held.values())
    titles = [task.title for task in held]
    if len(titles) > _MOST_NAMED:
        titles[_MOST_NAMED - 1 :] = [f"{len(titles) - _MOST_NAMED + 1} more"]
    stopped = all(hold.was_stopped for hold in held.values())
    lead = "Stopped" if stopped else "This takes long, so it is paused"
    text = f"{lead}: {plain(in_a_row(titles))}."
    if left >= 1:
        text += f" At the rate so far, the rest takes **{duration(left)}** or more."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(text, width="content")
        controls.button(
            "Continue" if stopped else "Run",
            approve,
            list(held),
            key=f"run-{purpose}",
            type="primary",
        )
        data = session.current().selection.data
        if data and can_sample and (left > INTERACTIVE_SECONDS or not stopped):
            for label, choices in _shortcuts(data, max(left, INTERACTIVE_SECONDS)):
                controls.button(label, address.put, choices, key=f"{min(choices)}-{purpose}")


def _shortcuts(data: Dataset, seconds: float) -> Iterator[tuple[str, dict[str, int]]]:
    # Most of the work grows with the square of the bags; the margin covers the rest.
    size = int(round(len(data) * (0.2 * INTERACTIVE_SECONDS / seconds) ** 0.5, -2))
    if _FEWEST_SAMPLED <= size < len(data):
        yield f"Use only {size:,} random bags", {"sample": size}
    kept = min(_USUAL_SUMMARY, int(data.sizes.mean() // 3))
    if 2 <= kept < (address.get("summarize", data.presets.summarize, int) or inf):
        yield f"Summarize each bag by {kept} instances", {"summarize": kept}
