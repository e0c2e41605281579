"""The Neighbors page."""

import streamlit as st

from miml_core.explain import SideBySide
from pages.ui import controls, display, parameters, sidebar, state
from pages.ui.gate import Gate
from pages.ui.neighbors import bag_map as neighbor_map
from pages.ui.neighbors import detail as neighbor_detail
from pages.ui.neighbors import gallery as neighbor_gallery
from pages.ui.neighbors import new_photo
from pages.ui.progress import progress_bar
from pages.ui.text import plain

display.heading(
    "Neighbors",
    "Test bags beside their nearest training bags, before and after learning a distance. "
    "Click one to ask why.",
)
experiment = sidebar.experiment()

columns = st.columns([2.3, 2, 2, 1.3], gap="medium", vertical_alignment="center")
with columns[0]:
    algorithm = parameters.classifier_choice()
for column, name in zip(columns[1:3], "rc", strict=True):
    with column:
        parameters.neighbor_slider(experiment, algorithm, name)
with columns[3]:
    fold = parameters.fold_choice(experiment)

metric = parameters.chosen(experiment, "metric")
values = parameters.chosen(experiment, algorithm)
gate = Gate()
work = experiment.key, "neighbors", fold, metric
if not gate.allows(fold_seconds(experiment, fold, metric), work, "Finding the neighbors"):
    st.stop()
with progress_bar() as progress:
    view = SideBySide(experiment, fold, algorithm, values, metric, progress)
gate.finish()
if view.without_metric:
    st.warning(plain(f"Only the Euclidean distance is shown. {view.without_metric}"))

asked = state.text("bag")
bag = experiment.data.find(asked)
if bag is not None:
    neighbor_detail.show(view, bag)
    st.stop()
if asked:
    st.warning(plain(f"No bag has the id {asked!r}. Ids look like {experiment.data.bag_ids[0]!r}."))

views = {"gallery": neighbor_gallery, "map": neighbor_map, "photo": new_photo}
titles = {"gallery": "Test bags", "map": "Map", "photo": "Your photo"}
with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    shown = controls.tabs("view", titles)
    neighbor_gallery.agreement(view)
views[shown].show(view)
