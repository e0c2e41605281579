"""A set's bags by label, and one of them opened up into its instances."""

import numpy as np
import streamlit as st

from miml_core.datasets import Dataset, Indices
from miml_core.reporting import counted
from pages.ui import controls, display, markup, sidebar, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import note_tag, row
from pages.ui.text import plain

_COLUMNS, _PAGE = 8, 16


def show(data: Dataset) -> None:
    medium = medium_of(data, sidebar.workspace(), thumbnails.SMALL)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = None
        if data.named_labels:
            label = controls.label_choice(
                "Label", "label", data, "All", resets=["gallery", "opened"], width=240
            )
        bags = np.arange(len(data)) if label is None else np.flatnonzero(data.labels[:, label])
        if data.bag_notes:
            bags = _by_mark(data, bags)
        shown = bags[controls.pager("gallery", len(bags), _PAGE)].tolist()
        st.caption(f"{counted(len(bags), 'bag')}. Click one to open it below.", width="content")
    if medium.legend:
        st.caption(medium.legend)
    if not shown:
        st.info("No bag fits these choices.")
        return
    opened = state.get("opened", shown[0], data.bag_ids.index)
    tiles = (
        medium.card(bag, action=markup.picks({"opened": data.bag_ids[bag]}), selected=bag == opened)
        for bag in shown
    )
    markup.show(row(tiles, _COLUMNS, medium.card_width * 3 // 4 + 10), "gallery-cards")
    display.section(f"Bag {plain(data.bag_ids[opened])}, opened up")
    if details := data.details_of(opened):
        st.text(details)
    if opened in data.bag_notes:
        st.warning(plain(data.bag_notes[opened]), icon=":material/warning:")
    medium.show_opened(opened)


def _by_mark(data: Dataset, bags: Indices) -> Indices:
    tags = ", ".join(sorted(set(map(note_tag, data.bag_notes.values())))[:3])
    marked = f"the {len(data.bag_notes):,} {tags}"
    # Released addresses spell "only" as a switch that is on.
    options = {"hide": f"Hide {marked}", "False": f"Show {marked} too", "True": f"Only {marked}"}
    usual = "True" if controls.flag("marked") else "hide"
    way = controls.select("Marked bags", "marked", options, usual, ["gallery", "opened"], width=270)
    is_marked = np.isin(bags, list(data.bag_notes))
    return bags if way == "False" else bags[is_marked == (way == "True")]
