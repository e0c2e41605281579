"""A set's bags by label, and one of them opened up into its instances."""

import numpy as np
import streamlit as st

from miml_core.datasets import Dataset
from pages.ui import controls, display, markup, sidebar, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import note_tag, row
from pages.ui.text import plain

_COLUMNS, _PAGE = 8, 16


def show(data: Dataset) -> None:
    medium = medium_of(data, sidebar.workspace(), thumbnails.SMALL)
    display.section("Gallery", f"Click a bag to open it below. {medium.legend}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = controls.label_choice(
            "Label", "label", data, "All", resets=["gallery", "opened"], width=240
        )
        bags = np.arange(len(data)) if label is None else np.flatnonzero(data.labels[:, label])
        tags = ", ".join(sorted(set(map(note_tag, data.bag_notes.values())))[:3])
        if tags and controls.toggle(
            plain(f"Only the {len(data.bag_notes)} marked {tags}"), "marked"
        ):
            bags = np.intersect1d(bags, list(data.bag_notes))
        shown = bags[controls.pager("gallery", len(bags), _PAGE)].tolist()
        st.caption(f"{len(bags):,} bags", width="content")
    if not shown:
        st.info("No bag has this label.")
        return
    opened = state.get("opened", shown[0], data.bag_ids.index)
    tiles = (
        medium.card(bag, action=markup.picks({"opened": data.bag_ids[bag]}), selected=bag == opened)
        for bag in shown
    )
    markup.show(row(tiles, _COLUMNS), "gallery-cards")
    display.section(f"Bag {plain(data.bag_ids[opened])}, opened up")
    if opened in data.bag_notes:
        st.warning(plain(data.bag_notes[opened]), icon=":material/warning:")
    medium.show_opened(opened)
