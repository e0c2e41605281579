"""The controls around the rows of bags beside their nearest."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.explain import (
    CHANGE_ORDERS,
    MISTAKE_ORDERS,
    Agreement,
    FoldAgreement,
    SideBySide,
    Surroundings,
    growing_agreement,
    orders_for,
)
from miml_core.views import gallery, nearest
from miml_core.views.requests import NeighborsRequest
from miml_core.views.what_if import UNDONE
from pages.server.jobs import Job
from pages.ui import address, blocks, controls, display, saving, selection, work
from pages.ui.neighbors import atlas


def show(request: NeighborsRequest, sides: SideBySide, row: DeltaGenerator) -> None:
    view = gallery.GalleryView(request, sides)
    with row, st.popover("Filter", icon=":material/filter_list:", key="show"):
        controls.select("Show", request.key("order"), orders_for(sides), resets=["page"], width=280)
        controls.label_choice("Label", request.key("label"), sides.data, "All", resets=["page"])
        if view.order in MISTAKE_ORDERS:
            titles = {side: side for side in sides.sides}
            controls.select("Under", request.key("under"), titles, view.judged_side, ["page"])
        controls.typed(
            "Open a bag", request.key("bag"), "", ["pair", *UNDONE], placeholder="Bag id"
        )
    agreement = _agreement(sides)
    view = replace(view, agreement=agreement)
    display.set_origin(sides.data.name, view.origin)
    with st.container(gap="xsmall"):
        blocks.draw(view.blocks())
    with controls.row_under("cases"):
        controls.pager(request.key("page"), len(view.cases), gallery.PAGE)
        shuffled = {"shuffle": request.shuffle + 1, "page": None}
        is_ordered = view.order in CHANGE_ORDERS
        controls.button(
            "Shuffle", address.put, shuffled, key="shuffle", icon="shuffle", disabled=is_ordered
        )
        if len(view.cases) and not sides.fault:
            tables = {
                "Neighbors of these bags": lambda: sides.neighbor_table(view.cases).assign(
                    origin=view.origin
                )
            }
            saving.buttons("neighbors", view, tables, agreement.is_complete)


def _agreement(sides: SideBySide) -> Agreement:
    """Give the figures of the folds that are tested so far, which the fold in view always is."""

    def test_each_fold(job: Job) -> None:
        for agreement in growing_agreement(sides):
            job.publish(agreement.folds)

    experiment = sides.experiment
    keys = [
        (title, side.experiment.key, side.kind, side.entry.key)
        for title, side in sides.sides.items()
    ]
    key, title = (
        selection.result_key(experiment, "agreement", keys),
        f"Testing every fold of {sides.data.name}",
    )
    tasks = [work.task(key, title, test_each_fold, experiment.workspace)]
    jobs = work.ask("agreement", tasks if len(experiment.splits) > 1 else [], waits=False)
    so_far = jobs[0].so_far if jobs else None
    return Agreement(sides, so_far or [FoldAgreement.of(sides)])


def show_nearest(request: NeighborsRequest, around: Surroundings) -> None:
    """Show the neighbors among all bags, which takes no labels."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if request.bag:
            controls.button("Back", address.put, {"bag": None} | UNDONE, icon="arrow_back")
        else:
            controls.tabs("view", {"gallery": "Bags", "map": "Atlas"})
        if missing := selection.missing_labels(around.data):
            st.caption(f"A learned distance needs labels. {missing}")
            display.link("predict", "Label them", address.with_changes({"predict_view": "label"}))
    if request.atlas and not request.bag:
        atlas.show(request, around)
        return
    view = nearest.NearestView(request, around)
    blocks.draw(view.blocks())
    with controls.row_under("cases"):
        if not request.bag:
            controls.pager(request.key("page"), len(around.data), nearest.PAGE)
        saving.buttons("neighbors", view, {"Neighbors of all bags": lambda: around.table(10)})
