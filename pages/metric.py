"""The Metric page."""

import streamlit as st

from miml_core.models import LEARNERS
from pages.ui import controls, display, parameters, sidebar
from pages.ui.metric import centers, details, learning

display.heading(
    "Metric",
    "Two ways to learn a distance: the metric paper's draws bags to their labels' centers, and NCA "
    "makes their neighbors vote right.",
)
experiment, algorithm = sidebar.experiment(), parameters.chosen_classifier()
parameters.check_address(algorithm, *LEARNERS)
titles = {
    "path": "Learning",
    "features": "Features",
    "centers": "Label centers",
    "patches": "Responsible instances",
}
with st.container(horizontal=True, vertical_alignment="center", key="controls"):
    shown = controls.tabs("shows", titles)
    last = parameters.chosen(experiment, "metric")["max_iter"]
    number = controls.slider("Iteration (0 is the start)", "iteration", last, 0, last)
    fold = learning.settings(experiment)
studies, is_paused = learning.studies(experiment, fold, algorithm)

with st.container():
    if shown == "path":
        details.path(studies, number / last)
    elif shown == "features":
        details.features(studies, number / last)
    elif "metric" in studies:
        {"centers": centers.show, "patches": centers.patches}[shown](studies["metric"], number)
if not is_paused:
    details.held_out(experiment, fold, algorithm, studies)
