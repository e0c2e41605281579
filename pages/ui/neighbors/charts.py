"""Figures about one query, and the map of all bags."""

import numpy as np
from plotly.graph_objects import Figure

from miml_core.datasets import Bools, Dataset, Floats, Indices
from miml_core.explain import Matching
from pages.ui import palette
from pages.ui.figures import (
    axis,
    figure,
    heat,
    plane,
    points,
    rows_height,
)
from pages.ui.text import chart_text


def instance_matrix(distances: Floats, matching: Matching) -> Figure:
    """`distances` may be only the top left corner of a huge pair's matrix."""
    height, width = distances.shape
    outlines = [
        {
            "type": "rect",
            **{"x0": match.second + 0.54, "x1": match.second + 1.46},
            **{"y0": match.first + 0.54, "y1": match.first + 1.46},
            "line": {
                "color": palette.ACCENT,
                "width": 3 if match.counts else 1.5,
                "dash": "solid" if match.counts else "dot",
            },
        }
        for match in matching.matches
        if match.first < height and match.second < width
    ]
    step = {"dtick": 1 + max(height, width) // 20, "showgrid": False}
    return figure(
        [heat(distances, ".3~g", x0=1, y0=1, reversescale=True)],
        min(480, rows_height(height, 32)),
        xaxis=axis("The second bag's instances", **step),
        yaxis=axis("The first bag's instances", autorange="reversed", **step),
        shapes=outlines,
    )


def bag_map(data: Dataset, bags: Indices, places: Floats, label: int, tested: Bools) -> Figure:
    """Test bags are drawn larger and outlined. A point's custom data is its bag."""
    has_label = data.labels[bags, label]
    groups = (
        ("Other bags", ~has_label, "rgba(140,140,140,0.45)", "circle"),
        (chart_text(data.label_names[label]), has_label, palette.color(label), "diamond"),
    )
    traces = [
        points(
            places[inside],
            name=name,
            customdata=[[bag] for bag in bags[inside].tolist()],
            hovertext=[
                chart_text(f"#{data.bag_ids[bag]}: {', '.join(data.labels_of(bag)[:6])}")
                for bag in bags[inside]
            ],
            hoverinfo="text",
            marker={
                "color": color,
                "symbol": symbol,
                "size": np.where(tested[inside], 10, 5),
                "line": {"width": tested[inside].astype(float), "color": "#444"},
            },
        )
        for name, inside, color, symbol in groups
    ]
    return figure(traces, 440, **plane("First direction", "Second direction", showticklabels=False))
