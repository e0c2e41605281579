"""The Metric page."""

import streamlit as st

from pages.ui import controls, display, parameters, sidebar
from pages.ui.metric import details, learning

display.heading(
    "Metric",
    "A distance being learned: bags are drawn to their labels' centers, and the centers pushed "
    "apart. These settings hold on every page.",
)
experiment, algorithm = sidebar.experiment(), parameters.chosen_classifier()
parameters.check_address(algorithm, "metric")
fold = learning.settings(experiment)
study = learning.study(experiment, fold, algorithm)

last = len(study.learner.history_) - 1
views, slider = st.columns([6, 5], gap="medium", vertical_alignment="center")
with views:
    titles = {"path": "Learning", "features": "Features", "patches": "Responsible instances"}
    shown = controls.tabs("shows", titles)
with slider:
    number = controls.slider("Iteration (0 is the Euclidean start)", "iteration", last, 0, last)
with st.container():
    if shown == "path":
        details.path(experiment.data, study, number)
    elif shown == "features":
        details.features(experiment, fold, study, number)
    else:
        details.patches(experiment, fold, study, number)
details.held_out(experiment, fold, algorithm, study)
