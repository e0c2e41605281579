"""A set's description, Table II and label statistics."""

import streamlit as st

from miml_core.datasets import Dataset, characteristics, frequent_labels
from pages.ui import display
from pages.ui.data import charts
from pages.ui.text import plain

_MOST_LABELS = 23


def show(data: Dataset) -> None:
    st.markdown(f"**{plain(data.name)}.** {plain(data.description or 'Your own data.')}")
    if data.credit or data.terms:
        st.caption(plain(f"{data.credit} {data.terms}"))
    display.table(characteristics(data), "The set's size, as in the kNN paper's Table II")

    labels = frequent_labels(data, _MOST_LABELS)
    cut = f", top {len(labels)} of {data.n_labels:,}" if len(labels) < data.n_labels else ""
    figures = {
        f"Label frequencies{cut}": charts.label_frequencies(data, labels),
        "Labels that occur together": charts.label_pairs(data, labels),
        "Bag sizes": charts.bag_sizes(data, len(labels)),
    }
    for column, (title, figure) in zip(st.columns([3, 4, 2.4]), figures.items(), strict=True):
        with column:
            display.section(title)
            display.chart(figure, title, title)
