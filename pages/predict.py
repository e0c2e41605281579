"""The Predict page."""

import streamlit as st

from miml_core.labelling import lacks_labels
from pages.ui import controls, display, selection
from pages.ui.predict import answers, desk

display.heading("Predict", "Label some bags, and let a model label the rest.")
stored, tab = selection.dataset(decided=False), "answers"
row = st.container(horizontal=True, vertical_alignment="bottom", key="predict-controls")
if stored.n_unlabelled:
    with row:
        titles = {"label": "Label", "answers": "Answers"}
        tab = controls.tabs("predict_view", titles, "label" if lacks_labels(stored) else tab)
if tab == "label":
    desk.show(row)
else:
    answers.show(row)
