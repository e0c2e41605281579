"""The Metric page."""

import streamlit as st

from miml_core.views.names import are_named
from pages.ui import controls, display, parameters, sidebar
from pages.ui.metric import centers, details, learning

display.heading(
    "Metric",
    "Two ways to learn a distance: the metric paper's draws bags to their labels' centers, and NCA "
    "makes their neighbors vote right.",
)
sidebar.draw_protocol()
experiment, algorithm = sidebar.open_experiment(), parameters.chosen_classifier()
titles = {
    "path": "Learning",
    "features": "Features",
    "centers": "Label centers",
    "patches": "Responsible instances",
}
if not are_named(experiment.data.feature_names):
    del titles["features"]
with st.container(horizontal=True, vertical_alignment="center", key="controls"):
    shown = controls.tabs("shows", titles)
    last = parameters.chosen(experiment, "metric")["max_iter"]
    number = controls.slider("Iteration (0 is the start)", "iteration", last, 0, last)
    fold = learning.settings(experiment)
analyses, is_paused = learning.analyses(experiment, fold, algorithm)

with st.container():
    if shown == "path" and analyses:
        details.path(experiment, fold, analyses, number / last)
    elif shown == "features":
        details.features(analyses, number / last)
    elif shown == "centers" and "metric" in analyses:
        centers.show(analyses["metric"], number)
    elif "metric" in analyses:
        centers.patches(analyses["metric"], number)
if not is_paused:
    details.held_out(experiment, fold, algorithm, analyses)
