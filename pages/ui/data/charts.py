"""A data set at a glance."""

import numpy as np
from plotly.graph_objects import Figure

from miml_core.datasets import Dataset, Indices, co_occurrence
from miml_core.views.charts import palette
from miml_core.views.charts.figures import (
    axis,
    bars,
    figure,
    heat,
    name_axis,
    rows_axis,
    rows_height,
)

_MOST_SIZE_BARS = 40


def label_frequencies(data: Dataset, labels: Indices) -> Figure:
    counts = data.labels[:, labels].sum(axis=0)
    return figure(
        [bars(counts, color=[palette.color(label) for label in labels])],
        rows_height(len(labels), 21),
        xaxis=axis("Bags"),
        yaxis=rows_axis([data.shown_labels[label] for label in labels]),
    )


def label_pairs(data: Dataset, labels: Indices) -> Figure:
    together = co_occurrence(data, labels)
    np.fill_diagonal(together, np.nan)
    names = [data.shown_labels[label] for label in labels]
    return figure(
        [
            heat(
                together,
                "d",
                zmin=0,
                zmax=max(1, np.nan_to_num(together).max()),
                **({"texttemplate": ""} if len(labels) > 8 else {}),
            )
        ],
        rows_height(len(labels), 21),
        xaxis=name_axis(
            names,
            tickangle=-45 if len(labels) <= 10 else -90,
            tickfont={"size": 12 if len(labels) <= 14 else 10},
        ),
        yaxis=rows_axis(names),
    )


def bag_sizes(data: Dataset, height_of_labels: int) -> Figure:
    low, high = data.sizes.min(), data.sizes.max()
    width = -(-(high - low + 1) // _MOST_SIZE_BARS)
    counts = np.bincount((data.sizes - low) // width)
    trace = {
        "type": "bar",
        "x": low + width * np.arange(len(counts)) + (width - 1) / 2,
        "y": counts,
        "width": 0.85 * width,
        "marker": {"color": palette.color(0)},
        "hovertemplate": "Bags: %{y}<extra></extra>",
    }
    ticks = {"dtick": 1} if high - low < 12 else {}
    return figure(
        [trace],
        rows_height(height_of_labels, 21),
        xaxis=axis(
            "Instances in a bag", range=[max(0, low - 2 * width), high + 2 * width], **ticks
        ),
        yaxis=axis("Bags"),
    )
