"""The map of all bags."""

import numpy as np
from plotly.graph_objects import Figure

from miml_core.datasets import Bools, Dataset, Floats, Indices
from pages.ui import palette
from pages.ui.figures import (
    figure,
    plane,
    points,
)
from pages.ui.text import chart_text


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
