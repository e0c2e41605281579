"""The Neighbors page."""

from functools import partial

import streamlit as st

from miml_core.models import LEARNERS
from pages.ui import controls, display, parameters, sidebar, state
from pages.ui.media import medium_of
from pages.ui.neighbors import (
    atlas,
    detail,
    gallery,
    instances,
    own_query,
    search,
    sides,
    unlabelled,
)

display.heading(
    "Neighbors",
    "Which bags are near, before and after learning a distance. Click one to ask why.",
)
if sidebar.dataset().n_unlabelled and (
    sidebar.missing_labels(sidebar.dataset()) or controls.toggle("With the unlabelled bags", "all")
):
    unlabelled.show(sidebar.dataset())
    raise display.EndOfPage
experiment, algorithm = sidebar.experiment(), parameters.chosen_classifier()
parameters.check_address(algorithm, *LEARNERS)
data, asked = experiment.data, state.text("bag")
bag, views = data.find(asked), sides.chosen(data)

row = st.container(horizontal=True, vertical_alignment="center", key="controls")
with row:
    titles = {"gallery": "Test bags", "map": "Atlas", "instances": "Instances"}
    own = medium_of(data, experiment.workspace).own_query
    if (own and data.generator) or state.text("view") == "photo":
        titles["photo"] = f"Your {own.noun if own else 'photo'}"
    shown = controls.tabs("view", titles) if bag is None else "detail"
if asked and bag is None:
    display.notify(f"No bag has the id {asked!r}. Ids look like {data.bag_ids[0]!r}.")
    state.correct(dict.fromkeys(("bag", "pair", "side")))
if shown == "instances":
    instances.show(experiment, row)
    raise display.EndOfPage

with row:
    for name in "rc":
        parameters.neighbor_slider(experiment, algorithm, name)
    sides.editor(data, views)
    with st.popover("Model", icon=":material/tune:", key="model"):
        parameters.classifier_choice()
        fold = parameters.fold_choice(experiment)

if shown == "map":
    atlas.show_sides(experiment, views, partial(search.side_by_side, experiment, fold, algorithm))
    raise display.EndOfPage
view = search.side_by_side(experiment, fold, algorithm, views)
search.describe(view)

if bag is not None:
    detail.show(view, bag)
elif shown == "gallery":
    with row:
        gallery.filters(view)
    gallery.show(view)
else:
    own_query.show(view)
