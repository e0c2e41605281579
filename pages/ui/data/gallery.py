"""A set's bags by label, and one of them opened up into its instances."""

import numpy as np
import streamlit as st

from miml_core._runtime.wording import counted
from miml_core.datasets import Dataset, Indices, bags_by_detail, instance_table
from miml_core.views.blocks import Table
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import note_tag, picks, row
from miml_core.views.names import are_named
from pages.ui import address, controls, display, markup, selection
from pages.ui.text import plain

_COLUMNS = 8
_PAGE = 16
_RESETS = ("gallery", "opened")


def show(data: Dataset) -> None:
    medium = medium_of(data, selection.current().workspace, thumbnails.SMALL)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = None
        if data.named_labels:
            label = controls.label_choice("Label", "label", data, "All", resets=_RESETS, width=240)
        bags = np.arange(len(data)) if label is None else np.flatnonzero(data.labels[:, label])
        if by_detail := bags_by_detail(data):
            titles = {"": "All"} | {title: title for title in by_detail}
            detail = controls.select("Detail", "detail", titles, resets=_RESETS, width=240)
            bags = np.intersect1d(bags, by_detail.get(detail, bags))
        if data.bag_notes:
            bags = _by_mark(data, bags)
        shown = bags[controls.pager("gallery", len(bags), _PAGE)].tolist()
        st.caption(f"{counted(len(bags), 'bag')}. Click one to open it below.", width="content")
    if medium.legend:
        st.caption(medium.legend)
    if not shown:
        st.info("No bag fits these choices.")
        return
    opened = address.get("opened", shown[0], data.bag_ids.index)
    tiles = (
        medium.card(bag, action=picks({"opened": data.bag_ids[bag]}), selected=bag == opened)
        for bag in shown
    )
    markup.show(row(tiles, _COLUMNS, medium.card_width * 3 // 4 + 10), "gallery-cards")
    display.section(f"The instances of bag {plain(data.bag_ids[opened])}")
    if details := data.details_of(opened):
        st.text(details)
    if opened in data.bag_notes:
        st.warning(plain(data.bag_notes[opened]), icon=":material/warning:")
    markup.show(medium.opened(opened), "opened-bag")
    if data.media.sources and not are_named(data.feature_names):
        return  # A model's numbers say nothing beside what they were made from.
    values = instance_table(data, opened).reset_index()
    terms = ("Instance", "Feature value")
    display.table(
        Table(values, "Each instance's features, before any scaling", terms=terms), digits="%.5g"
    )


def _by_mark(data: Dataset, bags: Indices) -> Indices:
    tags = ", ".join(sorted(set(map(note_tag, data.bag_notes.values())))[:3])
    marked = f"the {len(data.bag_notes):,} {tags}"
    options = {"hide": f"Hide {marked}", "show": f"Show {marked} too", "only": f"Only {marked}"}
    way = controls.select("Marked bags", "marked", options, resets=_RESETS, width=270)
    is_marked = np.isin(bags, list(data.bag_notes))
    return bags if way == "show" else bags[is_marked == (way == "only")]
