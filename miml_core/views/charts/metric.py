"""The metric being learned."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.datasets import Indices
from miml_core.explain import Frame
from miml_core.models import Stage
from miml_core.views.charts import palette
from miml_core.views.charts.figures import (
    Spec,
    axis,
    bars,
    figure,
    log_axis,
    plane,
    points,
    rows_axis,
    rows_height,
)
from miml_core.views.names import chart_text, told_apart


def objective(history: Sequence[Stage], marked: int, title: str, color: str) -> Figure:
    """Draw a learner's objective by iteration, in full color up to the stage that is `marked`."""
    path = [(stage.number, stage.objective) for stage in history]
    traces = [
        points(part, mode="lines+markers", marker={"color": shade, "size": 8}, showlegend=False)
        for part, shade in ((path, palette.FAINT), (path[: marked + 1], color))
    ]
    y_axis = log_axis(title, [stage.objective for stage in history])
    return figure(traces, 220, xaxis=axis("Steps of the learner", 4), yaxis=y_axis)


def projection(frame: Frame, seen: Indices, shown: Indices, names: Sequence[str]) -> Figure:
    """`seen` are the labels of the frame's centers; only those in `shown` get a color."""
    rest = frame.instances[~np.isin(frame.labels, shown)]
    faint = {"color": palette.FAINT, "size": 4}
    traces: list[Spec] = [points(rest, marker=faint, hoverinfo="skip", showlegend=False)]
    centers: list[Spec] = []
    for label, name in zip(shown, told_apart([names[one] for one in shown], 20), strict=True):
        look = {"color": palette.color(label), "symbol": palette.symbol(label)}
        named = {"name": chart_text(name), "legendgroup": name, "hoverinfo": "name"}
        own = frame.instances[frame.labels == label]
        traces.append(
            points(own, marker=look | {"size": 6, "opacity": 0.7}, showlegend=False, **named)
        )
        ring = {"size": 16, "line": {"color": "#222", "width": 2}}
        centers.append(points(frame.centers[seen == label], marker=look | ring, **named))
    axes = plane("First direction", "Second direction", showticklabels=False)
    for name, *ends in zip(("xaxis", "yaxis"), *frame.bounds(), strict=True):
        axes[name]["range"] = ends
    return figure(traces + centers, 440, **axes, legend={"x": 1.0, "y": 1.0})


def stretches(lengths: "pd.Series[float]", color: str) -> Figure:
    return figure(
        [bars(lengths, color=color, texttemplate="%{x:.2f}×", textposition="outside")],
        rows_height(len(lengths)),
        xaxis=axis("Stretch", range=[0, 1.18 * lengths.max()]),
        yaxis=rows_axis(list(lengths.index), longest=26),
    )
