"""The Predict page."""

import streamlit as st

from miml_core.labelling import lacks_labels
from pages.ui import controls, display, sidebar
from pages.ui.predict import answers, desk, model

display.heading("Predict", "Label some bags, and let a model label the rest.")
stored, view = sidebar.dataset(decided=False), "answers"
first = st.container(key="caution")
row = st.container(horizontal=True, vertical_alignment="bottom", key="predict-controls")
with row:
    if stored.n_unlabelled:
        views = {"label": "Label", "answers": "Answers"}
        view = controls.tabs("predict_view", views, "label" if lacks_labels(stored) else view)
if view == "label":
    desk.show(row)
else:
    with row:
        wish = model.choose(stored)
    answers.show(wish, row, first)
