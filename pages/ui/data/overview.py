"""A set's description, gallery, Table II and label statistics."""

import streamlit as st

from miml_core._runtime.wording import counted
from miml_core.datasets import Dataset, Indices, characteristics, frequent_labels
from miml_core.views.blocks import Table
from pages.ui import address, display, session
from pages.ui.data import charts, gallery
from pages.ui.text import plain

_MOST_LABELS, _MOST_IN_ONE_ROW, _MOST_ON_A_PHONE = 23, 10, 12


def show(data: Dataset) -> None:
    st.markdown(f"**{plain(data.name)}.** {plain(data.description or 'Your own data.')}")
    if data.credit or data.terms:
        st.caption(plain(f"{data.credit} {data.terms}"))
    if data.n_unlabelled:
        text = f"Label its {counted(data.n_unlabelled, 'unlabelled bag')}"
        display.link("predict", text, address.with_changes({"predict_view": "label"}))
    gallery.show(data)
    display.section("In numbers")
    display.table(Table(characteristics(data), "The set's size, as in the kNN paper's Table II"))
    if data.labels.any():
        _charts(data)


def _charts(data: Dataset) -> None:
    labels = frequent_labels(data, _MOST_LABELS)
    paired = labels[:_MOST_ON_A_PHONE] if session.current().is_narrow else labels
    are_few = len(labels) <= _MOST_IN_ONE_ROW
    places = st.columns([3, 4, 2.4]) if are_few else [*st.columns([2, 3]), st.container()]

    def cut(shown: Indices) -> str:
        return f", top {len(shown)} of {data.n_labels:,}" if len(shown) < data.n_labels else ""

    figures = {
        f"Label frequencies{cut(labels)}": charts.label_frequencies(data, labels),
        f"Labels that occur together{cut(paired)}": charts.label_pairs(data, paired),
        "Bag sizes": charts.bag_sizes(data, len(labels) if are_few else 0),
    }
    for place, (title, figure) in zip(places, figures.items(), strict=True):
        with place:
            display.section(title)
            display.chart(figure, title, title)
