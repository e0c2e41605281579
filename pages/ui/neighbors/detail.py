"""The controls around one opened bag."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.datasets import Dataset
from miml_core.explain import SideBySide
from miml_core.views.bag import BagView, roles_of
from miml_core.views.requests import NeighborsRequest
from miml_core.views.what_if import UNDONE
from pages.ui import address, blocks, controls, decisions, display, saving, selection
from pages.ui.neighbors import what_if

_CLOSED = dict.fromkeys(("bag", "pair", "why", "correct"))


def show(request: NeighborsRequest, sides: SideBySide, title: DeltaGenerator) -> None:
    """Show the bag, with its name and the way back in `title`."""
    view = BagView(request, sides)
    display.set_origin(sides.data.name, view.origin)
    with title:
        controls.button("Back", address.put, _CLOSED | UNDONE, icon="arrow_back")
        blocks.draw([view.heading()])
        controls.button(
            "Correct its labels",
            address.put,
            {"correct": request.bag},
            type="tertiary",
            icon="edit",
        )
    if address.text("correct") == request.bag:
        _correction(sides.data, view.bag)
    first = st.container()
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

    with first if address.text("why") else st.container():
        _match(view)
    blocks.draw([view.votes(view.side)])
    if not sides.fault:
        with st.container(horizontal=True, vertical_alignment="center"):
            label = "The nearest instances" if request.part else "This neighbor table"
            saving.buttons("neighbors", view, {label: saving.rows_with_origin(view)})


def _match(view: BagView) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.subheader("Why this neighbor?", anchor=False, width="content")
        titles = {side: side for side in view.near.sides}
        controls.segments("Distance", "side", titles, view.side, **controls.UNTITLED)
        options = {
            name: f"#{name}: {roles_of(neighbor)}"
            for name, neighbor in view.neighbors_by_id().items()
        }
        controls.select("Neighbor", "pair", options, width=430, **controls.UNTITLED)
    blocks.draw([view.chosen_match()])


def _correction(data: Dataset, bag: int) -> None:
    """Let the visitor change a bag's labels, by a decision like those on doubtful labels."""
    bag_id, decided = data.bag_ids[bag], selection.dataset(decided=True)
    with st.container(border=True):
        controls.check_list(
            "Its labels",
            f"labels-of-{bag}",
            dict(zip(data.label_names, data.shown_labels, strict=True)),
            [
                name
                for name in decided.labels_of(decided.bag_ids.index(bag_id))
                if name in data.label_names
            ],
            lambda labels: decisions.add({"label": {bag_id: labels}}, "audit"),
            placeholder="No label",
        )
        display.link(
            "data",
            "Each change is saved. To undo it, or to make a new set with it, go to Doubtful labels",
            address.with_changes({"data_view": "audit"}),
        )
