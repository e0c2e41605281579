"""From the lesson to the other pages."""

import streamlit as st

from miml_core.catalog import DEFAULT_DATASET
from pages.ui import display

_QUESTIONS: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("Which pictures did learning help the most?", "neighbors", {"order": "helped"}),
    ("And which did it harm?", "neighbors", {"order": "harmed"}),
    ("Does a learned metric help at every r and c?", "sweep", {"learned": "metric"}),
    ("Which algorithm is best, and by how much?", "compare", {}),
)


def show() -> None:
    display.section("Go on with real pictures")
    with st.container(horizontal=True):
        for question, page, choices in _QUESTIONS:
            display.link(page, question, {"dataset": DEFAULT_DATASET} | choices)
