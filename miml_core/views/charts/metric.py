"""The metric being learned."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.datasets import Indices
from miml_core.explain import Frame
from miml_core.models import Iteration, Stage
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


def _centers_objective(history: Sequence[Iteration], last: int, marked: int | None) -> Figure:
    after_centers = [(step.number, step.objective) for step in history]
    after_map = [(step.number - 0.5, step.objective_before_centers) for step in history[1:]]
    path = sorted(after_centers + after_map)
    color = palette.LEARNED
    traces = [
        points(path, mode="lines", line={"color": color}, hoverinfo="skip", showlegend=False),
        points(
            after_map, name="After the map step", marker={"color": color, "symbol": "circle-open"}
        ),
        points(after_centers, name="After the center step", marker={"color": color, "size": 8}),
    ]
    values = [value for _, value in path]
    return _objective(traces, log_axis("Within ÷ between ↓", values), "Iteration", last, marked)


def _vote_objective(history: Sequence[Stage], last: int, marked: int | None) -> Figure:
    path = [(stage.number, stage.objective) for stage in history]
    look = {"mode": "lines+markers", "marker": {"color": palette.NCA, "size": 8}}
    trace = points(path, name="On the same training bags throughout", showlegend=True, **look)
    return _objective([trace], axis("Error of the vote ↓"), "Step", last, marked)


def _objective(
    traces: list[Spec], y_axis: Spec, unit: str, last: int, marked: int | None
) -> Figure:
    cursor = {"type": "line", "x0": marked, "x1": marked, "yref": "paper", "y0": 0, "y1": 1}
    return figure(
        traces,
        220,
        xaxis=axis(unit, 4, range=[-0.04 * last, 1.04 * last], dtick=ceil(last / 10)),
        yaxis=y_axis,
        shapes=[] if marked is None else [cursor | {"line": {"color": palette.FAINT, "width": 3}}],
    )


OBJECTIVES: dict[str, Callable[[Any, int, int | None], Figure]] = {
    "metric": _centers_objective,
    "nca": _vote_objective,
}


def projection(frame: Frame, seen: Indices, shown: Indices, names: Sequence[str]) -> Figure:
    """`seen` are the labels of the frame's centers; only those in `shown` get a color."""
    rest = frame.instances[~np.isin(frame.labels, shown)]
    faint = {"color": palette.FAINT, "size": 4}
    traces: list[Spec] = [points(rest, marker=faint, hoverinfo="skip", showlegend=False)]
    centers: list[Spec] = []
    short = dict(zip(shown.tolist(), told_apart([names[one] for one in shown], 20), strict=True))
    for label in np.intersect1d(shown, seen):
        look = {"color": palette.color(label), "symbol": palette.symbol(label)}
        named = {"name": chart_text(short[label]), "legendgroup": str(label), "hoverinfo": "name"}
        own = frame.instances[frame.labels == label]
        traces.append(
            points(own, marker=look | {"size": 6, "opacity": 0.7}, showlegend=False, **named)
        )
        ring = {"size": 16, "line": {"color": "#222", "width": 2}}
        place = np.searchsorted(seen, label)
        centers.append(
            points(frame.centers[place][~frame.idle[place]], marker=look | ring, **named)
        )
    axes = plane("First direction", "Second direction", showticklabels=False)
    for name, *ends in zip(("xaxis", "yaxis"), *frame.bounds(), strict=True):
        axes[name]["range"] = ends
    return figure(traces + centers, 440, **axes, legend={"x": 1.0, "y": 1.0})


def stretches(table: pd.DataFrame, color: str, longest: float) -> Figure:
    colors = np.where(table["stretch"] >= 1, color, palette.EUCLIDEAN).tolist()
    return figure(
        [bars(table["stretch"], color=colors, texttemplate="%{x:.2f}×", textposition="outside")],
        rows_height(len(table)),
        xaxis=axis("Stretch", range=[0, 1.18 * longest]),
        yaxis=rows_axis(table["feature"].tolist(), longest=26),
    )


def responsibility(table: pd.DataFrame) -> Figure:
    return figure(
        [
            bars(table["right"], "The learner's pick", palette.LEARNED),
            bars(
                table["chance"],
                "A random instance",
                marker={"color": palette.EUCLIDEAN, "pattern": {"shape": "/"}},
            ),
        ],
        rows_height(len(table), 28),
        xaxis=axis("Share that truly has it (higher is better)", range=[0, 1], tickformat=".0%"),
        yaxis=rows_axis(table["label"].tolist()),
    )
