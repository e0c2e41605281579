"""Work that a click starts, and whose result is acted on once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from miml_core import MIMLError
from pages.server.jobs import Task
from pages.ui import address, controls, display, paused, session, work

T = TypeVar("T")


@dataclass
class _Started:
    """The tasks that this tab has started and not yet acted on, by their purpose."""

    tasks: dict[str, Task[object]] = field(default_factory=dict)


def cancel(purpose: str) -> None:
    """End the task that a click has started for this purpose, if there is one."""
    if session.panel(_Started).tasks.pop(purpose, None):
        session.board().claim(session.browser(), session.current().tab.id, purpose, [])


def button(
    label: str, purpose: str, task: Task[T], then: Callable[[T], None], waiting: str, **look: Any
) -> None:
    """Draw a button that starts `task`, or while that runs the note `waiting`.

    `then` gets the result, after which the page is drawn again.
    """
    started = session.panel(_Started).tasks

    def start() -> None:
        started[purpose] = task
        paused.approve([task])

    if purpose not in started or work.hold_on(started[purpose]):
        controls.button(label, start, **look)
        return
    try:
        jobs = work.ask(purpose, [started[purpose]])
        if not any(map(work.is_finished, jobs)):
            st.info(waiting, icon=":material/hourglass:")
            return
        then(jobs[0].future.result())
    except (MIMLError, OSError) as error:
        display.announce(str(error), is_fault=True)
    del started[purpose]
    address.rerun()
