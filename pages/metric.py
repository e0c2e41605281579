"""The Metric page."""

import streamlit as st

from miml_core.views.names import are_named
from pages.ui import address, controls, display, parameters, sidebar
from pages.ui.metric import centers, details, learning

display.heading(
    "Metric",
    "Watch two ways to learn a distance. The paper by Jin, Wang and Zhou (2009) draws bags to "
    "their labels' centers. Neighbourhood components analysis (NCA) makes neighbors vote right.",
)
sidebar.draw_protocol()
experiment = sidebar.open_experiment()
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
    number = learning.iteration(last)
    fold = learning.settings(experiment)
analyses = learning.analyses(experiment, fold)

with st.container():
    if shown == "path" and analyses:
        details.path(experiment, fold, analyses, number / last)
    elif shown == "features":
        details.features(analyses, number / last)
    elif shown == "centers" and "metric" in analyses:
        centers.show(analyses["metric"], number)
    elif "metric" in analyses:
        centers.patches(analyses["metric"], number)
rivals = address.with_changes({"algorithms": "miml-knn,miml-knn+metric,miml-knn+nca"})
display.link("compare", "Does it help? Test both against the Euclidean distance", rivals)
learning.play_on(number, last)
