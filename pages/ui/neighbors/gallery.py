"""The controls around the rows of bags: beside their nearest, or beside what misled the model."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core._runtime.keys import key_of
from miml_core.datasets import Dataset, bags_by_detail
from miml_core.explain import HeldOut, SideBySide, Surroundings, orders_for
from miml_core.views.gallery import PAGE, GalleryView
from miml_core.views.mistakes import MistakesView
from miml_core.views.nearest import NearestView
from miml_core.views.requests import NeighborsRequest
from miml_core.views.what_if import UNDONE
from pages.server.jobs import Task
from pages.ui import address, blocks, controls, display, saving, selection, work
from pages.ui.neighbors import atlas

_STALE = ("page", "missed", "instead")


def _filters(data: Dataset) -> None:
    if data.n_labelled == len(data):
        controls.label_choice("Label", "label", data, "All", resets=_STALE, width=280)
    if classes := list(bags_by_detail(data)):
        options = {"": "All"} | dict(zip(classes, classes, strict=True))
        controls.select("Detail", "detail", options, resets=_STALE)
    controls.typed("Open a bag", "bag", "", ["pair", *UNDONE], placeholder="Bag id")


def _filter_box() -> DeltaGenerator:
    return st.popover("Filter", icon=":material/filter_list:", key="show")


def _every_fold(sides: SideBySide) -> Task[HeldOut]:
    def test(_: object) -> HeldOut:
        held_out = HeldOut.of(sides)
        _ = held_out.shares, held_out.test  # It keeps them, so that no page has to wait.
        return held_out

    experiment = sides.experiment
    keys = [
        (title, side.experiment.key, side.kind, side.entry.key)
        for title, side in sides.sides.items()
    ]
    key = selection.result_key(experiment, "held out", keys)
    return work.task(key, f"Testing every fold of {sides.data.name}", test, experiment.workspace)


def show(request: NeighborsRequest, sides: SideBySide, row: DeltaGenerator) -> None:
    view = GalleryView(request, sides)
    with row, _filter_box():
        controls.select("Show", "order", orders_for(sides), resets=["page"])
        _filters(sides.data)
    jobs = filter(work.is_finished, work.ask("held out", [_every_fold(sides)], waits=False))
    held_out = view.held_out = next((job.future.result() for job in jobs), None)
    display.set_origin(sides.data.name, view.origin)
    with st.container(gap="xsmall"):
        blocks.draw(view.blocks())
    with controls.row_under("cases"):
        controls.pager("page", len(view.cases), PAGE)
        shuffled = {"shuffle": request.shuffle + 1, "page": None}
        controls.button("Shuffle", address.put, shuffled, key="shuffle", icon="shuffle")
        if len(view.cases) and not sides.fault:
            tables = {
                "Neighbors of these bags": lambda: sides.neighbor_table(view.cases).assign(
                    origin=view.origin
                ),
                "What neighbors share": lambda: held_out and held_out.shares,
            }
            saving.buttons("neighbors", view, tables, bool(held_out))


def show_mistakes(request: NeighborsRequest, sides: SideBySide, row: DeltaGenerator) -> None:
    view, task = MistakesView(request, sides), _every_fold(sides)
    with row, _filter_box():
        _filters(sides.data)
    view.held_out = work.result("held out", task)
    key = key_of(task.key, view.confusion, view.side, request.page, request.detail)
    causes = work.task(key, "Looking for the causes", lambda _: view.blamed, view.medium.workspace)
    view.blamed = work.result("causes", causes, can_sample=False)
    display.set_origin(sides.data.name, view.origin)
    with st.container(gap="xsmall"):
        blocks.draw(view.blocks())
    with controls.row_under("cases"):
        controls.pager("page", len(view.cases), PAGE)
        saving.buttons("neighbors", view, {"All confusions": saving.rows_with_origin(view)})


def show_nearest(request: NeighborsRequest, around: Surroundings) -> None:
    """Show the neighbors among all bags, which takes no labels."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if request.bag:
            controls.button("Back", address.put, {"bag": None} | UNDONE, icon="arrow_back")
        elif controls.tabs("view", {"gallery": "Bags", "map": "Atlas"}) == "gallery":
            with _filter_box():
                _filters(around.data)
        if missing := selection.missing_labels(around.data):
            st.caption(f"A learned distance needs labels. {missing}")
            display.link("predict", "Label them", address.with_changes({"predict_view": "label"}))
    if request.atlas and not request.bag:
        atlas.show(request, around)
        return
    view = NearestView(request, around)
    blocks.draw(view.blocks())
    with controls.row_under("cases"):
        if not request.bag:
            controls.pager("page", len(view.cases), PAGE)
        saving.buttons("neighbors", view, {"Neighbors of all bags": lambda: around.table(10)})
