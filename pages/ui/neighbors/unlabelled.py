"""Neighbors among all of a set's bags, which takes no labels."""

import streamlit as st

from miml_core.datasets import Dataset
from miml_core.explain import Surroundings
from pages.ui import controls, display, markup, sidebar, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import row
from pages.ui.neighbors import atlas
from pages.ui.neighbors.gallery import opens

_PAGE, _SHOWN, _SHOWN_OF_ONE, _IN_THE_TABLE = 5, 6, 18, 10


def show(data: Dataset) -> None:
    around = Surroundings.of(data, sidebar.workspace(), **vars(sidebar.settings(folds=False)))
    bag = data.find(state.text("bag"))
    with st.container(horizontal=True, vertical_alignment="center"):
        if bag is None:
            view = controls.tabs("view", {"gallery": "Bags", "map": "Atlas"})
        else:
            view = "gallery"
            st.button(
                "Back", icon=":material/arrow_back:", on_click=state.put, args=({"bag": None},)
            )
        if missing := sidebar.missing_labels(data):
            st.caption(f"A learned distance needs labels. {missing}")
            display.link("predict", "Label them", state.with_changes({"predict_view": "label"}))
    if view == "map":
        atlas.show(around)
        return
    place = st.container()
    with controls.row_under("cases"):
        bags = range(len(data))[controls.pager("page", len(data), _PAGE)] if bag is None else [bag]
        name = display.file_name("neighbors.csv")
        display.csv_button("Neighbors of all bags", lambda: around.table(_IN_THE_TABLE), name)
    medium = medium_of(data, around.workspace, thumbnails.SMALL)
    rows = ["<h4>Bag</h4><h4>Nearest under the Euclidean distance</h4>"]
    for one in bags:
        nearest = around.nearest(one, _SHOWN if bag is None else _SHOWN_OF_ONE)
        cards = (medium.card(n, f"{gap:.3g}", action=opens(around, n)) for n, gap in nearest)
        rows.append(medium.card(one, action=opens(around, one)) + row(cards, _SHOWN))
    with place:
        style = f'style="--sides:1;--shown:{_SHOWN}fr"'
        cases = (
            f'<div class="case{" head" * (not n)}" {style}>{one}</div>'
            for n, one in enumerate(rows)
        )
        markup.show("".join(cases), "cases")
        st.caption(f"The number under a neighbor is the bag distance. {medium.legend}")
