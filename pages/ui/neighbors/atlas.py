"""The atlas's controls, and asking the server to lay it out."""

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core.explain import SideBySide, Surroundings
from miml_core.views.atlas import AtlasView
from miml_core.views.requests import NeighborsRequest
from pages.server.jobs import QUICK, Task
from pages.ui import blocks, controls, display, saving, selection, work


def show(request: NeighborsRequest, near: SideBySide | Surroundings) -> None:
    view, data = AtlasView(request, near), near.data
    with st.container(horizontal=True, vertical_alignment="center"):
        layouts = {title: title for title in view.sides}
        if len(layouts) > 1:
            controls.segments("Layout", "side", layouts, resets=["area"], **controls.UNTITLED)
        controls.select(
            "Color by", request.key("color"), view.colorings(), width=250, **controls.UNTITLED
        )
        hint = "Search ids, labels, details and texts"
        controls.typed(
            "Search",
            "search",
            request.search or "",
            ["area"],
            placeholder=hint,
            **controls.UNTITLED,
        )
    spaces = [(title, side.space.key, side.kind) for title, side in view.sides.items()]
    key = key_of(selection.current().name, "atlas", spaces, request.seed)
    scope = view.medium.workspace.scope
    # The job holds on to the layout and the pictures, whatever the cache drops.
    view.laid_out = work.result(
        "atlas", Task(key, f"Laying out {data.name}", lambda _: view.laid_out, QUICK, scope)
    )
    display.set_origin(data.name, view.origin)
    with st.container(gap="xsmall"):
        blocks.draw(view.blocks())
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "The selected bags" if view.marks else "Each bag's cell"
        saving.buttons("neighbors", view, {label: view.rows})
