"""A set's description, gallery, Table II and label statistics."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure

from miml_core._runtime.wording import counted
from miml_core.datasets import Dataset, Indices, characteristics, co_occurrence, frequent_labels
from miml_core.views.blocks import Table
from miml_core.views.charts import palette
from miml_core.views.charts.figures import (
    axis,
    bars,
    figure,
    heat,
    is_narrow,
    name_axis,
    rows_axis,
    rows_height,
)
from pages.ui import address, display
from pages.ui.data import gallery
from pages.ui.text import plain

_MOST_LABELS = 23
_MOST_ON_A_PHONE = 12
_MOST_WITH_COUNTS = 8
_ROW_HEIGHT = 21


def show(data: Dataset) -> None:
    st.markdown(f"**{plain(data.name)}.** {plain(data.description or 'Your own data.')}")
    display.caption(f"{data.credit} {data.terms}".strip())
    if data.n_unlabelled:
        text = f"Label its {counted(data.n_unlabelled, 'unlabelled bag')}"
        display.link("predict", text, address.with_changes({"predict_view": "label"}))
    gallery.show(data)
    display.section("In numbers")
    display.table(Table(characteristics(data), "The set's size, as in the kNN paper's Table II"))
    if data.labels.any():
        _charts(data)


def _charts(data: Dataset) -> None:
    labels = frequent_labels(data, _MOST_ON_A_PHONE if is_narrow() else _MOST_LABELS)
    cut = f", top {len(labels)} of {data.n_labels:,}" if len(labels) < data.n_labels else ""
    figures = {
        f"Label frequencies{cut}": _label_frequencies(data, labels),
        f"Labels that occur together{cut}": _label_pairs(data, labels),
    }
    # Many labels need the whole width, or their names would overprint.
    places = st.columns([2, 3]) if len(labels) <= _MOST_ON_A_PHONE else [st.container()] * 2
    for place, (title, chart) in zip(places, figures.items(), strict=True):
        with place:
            display.section(title)
            display.chart(chart, title, title)


def _label_frequencies(data: Dataset, labels: Indices) -> Figure:
    return figure(
        [bars(data.labels[:, labels].sum(axis=0), color=list(map(palette.color, labels)))],
        rows_height(len(labels), _ROW_HEIGHT),
        xaxis=axis("Bags"),
        yaxis=rows_axis([data.shown_labels[label] for label in labels]),
    )


def _label_pairs(data: Dataset, labels: Indices) -> Figure:
    together = co_occurrence(data, labels)
    np.fill_diagonal(together, np.nan)
    names = [data.shown_labels[label] for label in labels]
    cells = heat(together, "d", zmin=0, zmax=max(1, np.nan_to_num(together).max()))
    if len(labels) > _MOST_WITH_COUNTS:
        cells["texttemplate"] = ""
    across = name_axis(names, tickangle=-45 if len(labels) <= _MOST_WITH_COUNTS else -90)
    height = rows_height(len(labels), _ROW_HEIGHT)
    return figure([cells], height, xaxis=across, yaxis=rows_axis(names))
