"""The controls around one opened bag."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.explain import SideBySide
from miml_core.views.bag import BagView
from miml_core.views.requests import NeighborsRequest
from miml_core.views.what_if import UNDONE
from pages.ui import address, blocks, controls, display, saving
from pages.ui.neighbors import what_if

_CLOSED = {"bag": None, "pair": None}


def show(request: NeighborsRequest, sides: SideBySide, title: DeltaGenerator) -> None:
    """Show the bag, with its name and the way back in `title`."""
    view = BagView(request, sides)
    display.set_origin(sides.data.name, view.origin)
    with title:
        back = "Back to the atlas" if request.atlas else "All test bags"
        controls.button(back, address.put, _CLOSED | UNDONE, icon="arrow_back")
        blocks.draw([view.heading()])
    stage, visible = st.container(gap="xsmall"), None
    with st.container(horizontal=True, vertical_alignment="center"):
        if sides.has_same_bags:
            visible = what_if.questions(view.what_if)
        else:
            st.caption("Instances can be switched off only when both sides have the same bags.")
        scored = _CLOSED | {"view": "instances", "scored": request.bag, "instance": None}
        controls.button(
            "Which instance earned which label?",
            address.put,
            scored,
            type="tertiary",
            icon="highlight",
        )
    with stage:
        blocks.draw(view.neighbors(visible))
    what_if.wait_for_answers(view.what_if)
    blocks.draw(view.what_if.findings())

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.subheader("Why this neighbor?", anchor=False, width="content")
        titles = {side: side for side in sides.sides}
        controls.segments("Distance", request.key("side"), titles, view.side, **controls.UNTITLED)
        options = {
            name: f"#{name}: {neighbor.roles}" for name, neighbor in view.neighbors_by_id().items()
        }
        controls.select("Neighbor", request.key("pair"), options, width=430, **controls.UNTITLED)
    blocks.draw([view.chosen_match(), view.votes(view.side)])
    if not sides.fault:
        with st.container(horizontal=True, vertical_alignment="center"):
            tables = {
                "The nearest instances"
                if request.part
                else "This neighbor table": saving.rows_with_origin(view),
                "All scores": view.scores,
            }
            saving.buttons("neighbors", view, tables)
