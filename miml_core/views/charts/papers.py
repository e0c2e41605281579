"""Published figures beside ours."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.papers import Pair
from miml_core.views.charts import palette
from miml_core.views.charts.figures import (
    axis,
    figure,
    is_narrow,
    on_panel,
    panels,
    points,
    rows_axis,
)

_SOURCES = {
    "Published": (-0.16, palette.EUCLIDEAN, "diamond"),
    "Ours": (0.16, palette.color(0), "circle"),
}


def beside(pairs: Sequence[Pair]) -> Figure:
    table = pd.DataFrame(pairs, columns=["panel", "row", *_SOURCES])
    traces, axes = [], []
    for number, (title, own) in enumerate(table.groupby("panel", sort=False), 1):
        for source, (shift, color, symbol) in _SOURCES.items():
            values, deviations = np.transpose(own[source].tolist())
            traces.append(
                points(
                    np.c_[values, np.arange(len(own)) + shift],
                    error_x={"array": np.nan_to_num(deviations), "color": color, "width": 0},
                    marker={"color": color, "symbol": symbol, "size": 10},
                    hovertemplate=f"{source}: %{{x:.3~f}}<extra></extra>",
                    name=source,
                    legendgroup=source,
                    showlegend=number == 1,
                    **on_panel(number),
                )
            )
        x = axis(str(title).replace(" (", "<br>("), 4, showgrid=True, nticks=5, tickangle=0)
        if np.isnan(own["Published"].iloc[0][1]):  # These are gains, which are judged against 0.
            x |= {"rangemode": "tozero", "zeroline": True}
        y = rows_axis(own["row"].tolist()) | {"showticklabels": is_narrow() or number % 3 == 1}
        axes.append((x, y))
    height, layout = panels(axes, max(90, 30 * len(own)), gap=80, between=0.07)
    return figure(traces, height, **layout, showlegend=True)
