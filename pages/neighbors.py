"""The Neighbors page."""

import streamlit as st

from pages.ui import controls, display, parameters, sidebar, state
from pages.ui.neighbors import bag_map, detail, gallery, new_photo, search
from pages.ui.text import plain

display.heading(
    "Neighbors",
    "Test bags beside their nearest training bags, before and after learning a distance. "
    "Click one to ask why.",
)
experiment = sidebar.experiment()
parameters.check_address(parameters.chosen_classifier(), "metric")

columns = st.columns([2.3, 2, 2, 1.3], gap="medium", vertical_alignment="center")
with columns[0]:
    algorithm = parameters.classifier_choice()
for column, name in zip(columns[1:3], "rc", strict=True):
    with column:
        parameters.neighbor_slider(experiment, algorithm, name)
with columns[3]:
    fold = parameters.fold_choice(experiment)

view = search.side_by_side(experiment, fold, algorithm)
if view.fault:
    st.warning(plain(f"Only the Euclidean distance is shown. {view.fault}"))

asked = state.text("bag")
bag = experiment.data.find(asked)
if bag is not None:
    detail.show(view, bag)
    raise display.EndOfPage
if asked:
    st.warning(plain(f"No bag has the id {asked!r}. Ids look like {experiment.data.bag_ids[0]!r}."))

views = {"gallery": gallery, "map": bag_map, "photo": new_photo}
titles = {"gallery": "Test bags", "map": "Map", "photo": "Your photo"}
with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    shown = controls.tabs("view", titles)
    gallery.agreement(view)
views[shown].show(view)
