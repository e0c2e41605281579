"""The lab's list of exercises, and the one being worked on, which stays above every page."""

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core.teaching import EXERCISES, Exercise
from pages.server import warmup
from pages.server.jobs import Task
from pages.ui import address, controls, display, work

_NAMES = list(EXERCISES)


def _link(exercise: Exercise, label: str, *, solved: bool = False) -> None:
    page, choices = exercise.view(solved=solved)
    display.link(page, label, choices | {"answer": "true"} if solved else choices)


def show() -> None:
    minutes = sum(exercise.minutes for exercise in EXERCISES.values())
    st.markdown(
        f"{len(EXERCISES)} exercises for {minutes} minutes. Each opens a view, with its question "
        "and its worked answer above. `miml lab` prints them as a handout."
    )
    exercises = list(enumerate(EXERCISES.values(), 1))
    for start in range(0, len(exercises), 2):
        for column, (number, exercise) in zip(st.columns(2), exercises[start:], strict=False):
            with column.container(gap=None):
                _link(exercise, f"**{number}. {exercise.title}**")
                st.caption(f"{exercise.question} ({exercise.minutes} minutes)")


def reminder() -> None:
    place = st.container(key="exercise")
    if (exercise := EXERCISES.get(address.text("exercise"))) is None:
        return
    number = _NAMES.index(exercise.name) + 1
    with place.container(border=True, gap="xxsmall"):
        st.markdown(f"**Exercise {number}: {exercise.title}.** {exercise.question}")
        with st.container(horizontal=True, vertical_alignment="center"):
            is_wanted = controls.toggle("Show the worked answer", "answer")
            if number < len(_NAMES):
                _link(EXERCISES[_NAMES[number]], "Next exercise")
            leaving = {"exercise": None, "answer": None}
            controls.button("Leave the lab", address.put, leaving, type="tertiary")
        if is_wanted:
            warmup.everything()
            key, title = key_of("answer", exercise.name), "Working out the answer"
            st.markdown(work.result("answer", Task(key, title, lambda _: exercise.answer())))
            _link(exercise, "Open the view that shows it", solved=True)
