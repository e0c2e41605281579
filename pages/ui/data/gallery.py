"""A set's bags by label, and one of them opened up into its instances."""

from html import escape

import numpy as np
import streamlit as st

from miml_core.datasets import Dataset, instance_table
from pages.ui import controls, display, markup, state
from pages.ui.media import overlays, thumbnails
from pages.ui.media.cards import NO_PICTURES, Cards, grid, row
from pages.ui.text import plain

_COLUMNS, _PAGE = 8, 16
_MOST_PATCHES = 16


def show(data: Dataset) -> None:
    display.section("Gallery", "Click a bag to open it below." if data.pictures else NO_PICTURES)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = controls.label_choice(
            "Label", "label", data, "All", resets=["gallery", "opened"], width=240
        )
        bags = np.arange(len(data)) if label is None else np.flatnonzero(data.labels[:, label])
        if data.bag_notes and controls.toggle(
            f"Only the {len(data.bag_notes)} mismatched", "marked"
        ):
            bags = np.intersect1d(bags, list(data.bag_notes))
        shown = bags[controls.pager("gallery", len(bags), _PAGE)].tolist()
        st.caption(f"{len(bags):,} bags", width="content")
    if not shown:
        st.info("No bag has this label.")
        return
    opened = state.get("opened", shown[0], data.bag_ids.index)
    cards = Cards(data, thumbnails.SMALL)
    tiles = (
        cards.card(bag, action=markup.picks({"opened": data.bag_ids[bag]}), selected=bag == opened)
        for bag in shown
    )
    markup.show(row(tiles, _COLUMNS), "gallery-cards")
    _opened(cards, opened)


def _opened(cards: Cards, bag: int) -> None:
    data = cards.data
    display.section(f"Bag {plain(data.bag_ids[bag])}, opened up")
    if bag in data.bag_notes:
        st.warning(plain(data.bag_notes[bag]), icon=":material/warning:")
    if data.pictures is not None and data.regions is not None:
        whole, parts = st.columns([1, 2], gap="large")
        with whole:
            markup.show(overlays.outlined(data.pictures[bag], data.regions[bag]), "outlined")
        with parts:
            instances = range(min(_MOST_PATCHES, data.sizes[bag]))
            patches = (cards.patch(bag, n, _caption(data, bag, n)) for n in instances)
            markup.show(grid(patches, 105), "patches")
    values = instance_table(data, bag)
    digits = dict.fromkeys(values.columns, st.column_config.NumberColumn(format="%.5g"))
    display.table(values, "The bag's unscaled values", hide_index=False, column_config=digits)


def _caption(data: Dataset, bag: int, instance: int) -> str:
    if data.instance_labels is None:
        return f"<b>{instance + 1}</b>"
    names = np.compress(data.instance_labels[bag][instance], data.label_names)
    return f"<b>{instance + 1}</b> {escape(', '.join(names)) or 'no label'}"
