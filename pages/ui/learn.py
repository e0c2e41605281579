"""The lesson inside the dashboard."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from miml_core.views import lesson
from pages.server.jobs import Task
from pages.ui import address, selection, session, work


@dataclass
class _Computed:
    """The set and the step in view, and that step's part once it is computed."""

    about: tuple[str, str] = ("", "")
    parts: dict[str, object] = field(default_factory=dict)


def show() -> None:
    """Draw the lesson at once. What the library computes for a step follows in the next run."""
    step, opened, computed = address.text("step"), selection.current(), session.panel(_Computed)
    set_name = f"{opened.name} {opened.data and opened.data.name}"
    if computed.about != (set_name, step):
        computed.about, computed.parts = (set_name, step), {}
    component = st.components.v2.component(
        "miml_lesson",
        html=lesson.markup(answers=session.server().shows_answers),
        js=lesson.script(Path(__file__).with_suffix(".js")),
        isolate_styles=False,
    )
    component(key="lesson", data=lesson.data(computed.parts) | {"set": set_name})
    if step in lesson.PARTS and not computed.parts:
        experiment = selection.experiment() if step in lesson.ABOUT_THE_SET else None
        # Only a visitor's set can take so long that the work should wait for a click.
        task = Task(step, "Computing this step", lambda _: lesson.part(step, experiment))
        if experiment:
            key = selection.result_key(experiment, step)
            task = work.task(key, task.title, task.work, opened.workspace)
        computed.parts = {step: work.result("lesson", task)}
        address.rerun()
