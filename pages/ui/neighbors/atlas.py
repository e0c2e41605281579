"""The atlas's controls, and asking the server to lay it out."""

from collections.abc import Sequence

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core.evaluation import Experiment
from miml_core.explain import SideBySide, Surroundings
from miml_core.views.atlas import AtlasView
from miml_core.views.neighbors import specs_of
from miml_core.views.requests import NeighborsRequest
from pages.server.jobs import QUICK, Task
from pages.ui import blocks, controls, display, saving, selection, work
from pages.ui.neighbors import sides


def show_sides(request: NeighborsRequest, experiment: Experiment) -> None:
    """Show the atlas of a side. The right one is fitted only once it is asked for."""
    titles = list(
        dict.fromkeys(spec.title_in(experiment) for spec in specs_of(request, experiment))
    )
    if len(titles) > 1 and request.side in (None, titles[0]):
        show(request, sides.fitted(request, experiment, 1), titles)
    else:
        show(request, sides.fitted(request, experiment))


def show(
    request: NeighborsRequest, near: SideBySide | Surroundings, offered: Sequence[str] = ()
) -> None:
    """Show an atlas. `offered` are the layouts to choose from, if not all of them are fitted."""
    view, data = AtlasView(request, near), near.data
    with st.container(horizontal=True, vertical_alignment="center"):
        layouts = {title: title for title in offered or view.sides}
        if len(layouts) > 1:
            controls.segments("Layout", request.key("side"), layouts, **controls.UNTITLED)
        controls.select(
            "Color by", request.key("color"), view.colorings(), width=250, **controls.UNTITLED
        )
        hint = "Search by id, label or words" if data.media.holds_words else "Search by id or label"
        controls.typed(
            "Search",
            request.key("search"),
            request.search or "",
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
        saving.buttons("neighbors", view, {"Each bag's cell": view.rows})
