"""The Neighbors page."""

from contextlib import nullcontext
from dataclasses import replace

import streamlit as st

from miml_core.explain import Surroundings
from miml_core.models import LEARNERS
from miml_core.views.base import settings_of
from miml_core.views.cards import medium_of
from miml_core.views.charts.figures import is_narrow
from miml_core.views.neighbors import needs_no_labels
from miml_core.views.requests import NeighborsRequest
from pages.ui import address, controls, display, parameters, selection, sidebar
from pages.ui.neighbors import atlas, detail, gallery, instances, own_query, sides

display.heading(
    "Neighbors",
    "Which bags are near each other, under two ways of measuring. Click a bag to see why.",
)
data, workspace, algorithm = (
    selection.dataset(),
    selection.current().workspace,
    parameters.chosen_classifier(),
)
if data.n_unlabelled and not selection.missing_labels(data):
    controls.toggle("With the unlabelled bags", NeighborsRequest.key("unlabelled"))
request = selection.request(NeighborsRequest, atlas=address.text("view") == "map")
is_unlabelled = needs_no_labels(request, data)
sidebar.draw_protocol(folds=not is_unlabelled)
if is_unlabelled:
    around = Surroundings.of(data, workspace, **settings_of(request))
    gallery.show_nearest(replace(request, unlabelled=True), around)
    raise display.EndOfPage

experiment = sidebar.open_experiment()
request = replace(
    request,
    algorithm=algorithm,
    parameters=parameters.assignments(algorithm, *LEARNERS),
    fold=request.fold or 1,
)
row = st.container(horizontal=True, vertical_alignment="center", key="controls")
titles = {"gallery": "Test bags", "mistakes": "Mistakes", "map": "Atlas", "instances": "Instances"}
brought = medium_of(data, workspace).own_query
if (brought and data.generator) or address.text("view") == "photo":
    titles["photo"] = f"Your {brought.noun if brought else 'photo'}"
with row:
    usual = "mistakes" if request.is_of_mistakes else None
    tab = (
        "bag"
        if request.bag
        else controls.segments(
            "View", "view", titles, usual, ["order", "page"], **controls.UNTITLED
        )
    )
    if request.bag:
        title = st.container(horizontal=True, vertical_alignment="center", width="content")
if tab == "instances":
    instances.show(experiment, row)
    raise display.EndOfPage

with row:
    if not is_narrow():
        sides.sliders(experiment, algorithm)
    sides.editor(request, experiment)
    with st.popover("Model", icon=":material/tune:", key="model"):
        if is_narrow():  # A phone has no room for them above the neighbors.
            sides.sliders(experiment, algorithm)
        parameters.classifier_choice()
        parameters.fold_choice(experiment)
# A phone has no room for the offer above the neighbors.
offer = nullcontext() if is_narrow() else st.container()
fitted = sides.fitted(request, experiment)
match tab:
    case "map":
        atlas.show(request, fitted)
    case "mistakes":
        gallery.show_mistakes(replace(request, mistakes=True), fitted, row)
    case "bag":
        detail.show(request, fitted, title)
    case "gallery":
        gallery.show(request, fitted, row)
        with offer:
            sides.offer_pretrained(request, experiment)
    case "photo":
        own_query.show(fitted)
