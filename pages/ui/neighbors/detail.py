"""The controls around one opened bag."""

import streamlit as st

from miml_core.explain import SideBySide
from miml_core.views.bag import BagView
from miml_core.views.requests import NeighborsRequest
from miml_core.views.what_if import UNDONE
from pages.ui import address, blocks, controls, display, saving
from pages.ui.neighbors import what_if

_CLOSED = {"bag": None, "pair": None}


def show(request: NeighborsRequest, sides: SideBySide) -> None:
    view = BagView(request, sides)
    display.set_origin(sides.data.name, view.origin)
    picture, words = st.columns([view.medium.card_width // 150 + 1, 6], gap="medium")
    with picture:
        blocks.draw([view.face()])
    with words:
        with st.container(horizontal=True, vertical_alignment="center"):
            back = "Back to the atlas" if request.atlas else "All test bags"
            controls.button(back, address.put, _CLOSED | UNDONE, icon="arrow_back")
            blocks.draw([view.heading()])
            scored = _CLOSED | {"view": "instances", "scored": request.bag}
            controls.button(
                "Which instance earned which label?",
                address.put,
                scored,
                type="tertiary",
                icon="highlight",
            )
        blocks.draw(view.answers())
    with st.container(gap="xsmall"):
        if sides.has_same_bags:
            what_if.show(view.what_if)
            blocks.draw(view.what_if.findings())
        else:
            st.caption("Instances can be switched off only when both sides have the same bags.")

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.subheader("Why this neighbor?", anchor=False, width="content")
        titles = {side: side for side in sides.sides}
        controls.segments("Distance", request.key("side"), titles, view.side, **controls.UNTITLED)
        options = {
            name: f"#{name}: {neighbor.roles}" for name, neighbor in view.neighbors_by_id().items()
        }
        controls.select("Neighbor", request.key("pair"), options, width=430, **controls.UNTITLED)
    blocks.draw([*view.chosen_match(), *view.neighbors(), *view.votes(view.side)])
    if not sides.fault:
        with st.container(horizontal=True, vertical_alignment="center"):
            tables = {
                "This neighbor table": saving.rows_with_origin(view),
                "All scores": view.scores,
            }
            saving.buttons("neighbors", view, tables)
