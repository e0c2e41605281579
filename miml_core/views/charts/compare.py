"""Algorithms side by side."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core._runtime.wording import fixed
from miml_core.evaluation import RankTest
from miml_core.models import MEASURES, REFERENCE, title_of
from miml_core.views.charts import palette
from miml_core.views.charts.figures import (
    Spec,
    axis,
    bars,
    figure,
    is_narrow,
    log_axis,
    points,
    rows_axis,
    rows_height,
    segments,
)
from miml_core.views.names import chart_text, tick_text


def _rivals(names: list[str]) -> list[str]:
    """The label prior lies so far off that it would squeeze the others into a corner."""
    return [name for name in names if name != REFERENCE or len(names) <= 2]


def paired_folds(rows: pd.DataFrame, measure: str) -> Figure:
    names = _rivals(list(rows["algorithm"].unique()))
    values = rows.pivot(index="fold", columns="algorithm", values=measure)[names]
    places = np.arange(len(names))
    traces = [
        points(
            np.c_[fold, places],
            mode="lines",
            line={"color": palette.FAINT, "width": 1},
            hoverinfo="skip",
        )
        for fold in values.to_numpy()
    ]
    traces += [
        points(
            np.c_[values[name], np.full(len(values), place)],
            marker=palette.algorithm_marker(name) | {"size": 9},
            customdata=values.index.to_numpy(),
            hovertemplate="Fold %{customdata}: %{x:.3f}<extra></extra>",
        )
        for place, name in enumerate(names)
    ]
    return figure(
        traces,
        rows_height(len(names), 44),
        xaxis=axis(MEASURES[measure].axis_title),
        yaxis=rows_axis([title_of(name) for name in names], longest=44),
        showlegend=False,
    )


def quality_against_time(seconds: pd.Series, quality: pd.Series, measure: str) -> Figure:
    """Both are by algorithm."""
    names = _rivals(list(quality.index))
    traces = [
        points(
            [seconds[name], quality[name]],
            name=chart_text(f"{number}: {title_of(name)}"),
            marker=palette.algorithm_marker(name) | {"size": 14},
            mode="markers+text",
            text=[str(number)],
            textposition="middle right",
            hovertemplate="%{fullData.name}: %{y:.3f} in %{x:.3f} s<extra></extra>",
        )
        for number, name in enumerate(names, 1)
    ]
    return figure(
        traces,
        360 + 22 * len(traces) if is_narrow() else max(360, 60 + 22 * len(traces)),
        xaxis=log_axis("Seconds per fold, training and test (lower is better)", seconds[names]),
        yaxis=axis(MEASURES[measure].axis_title),
        legend={"x": 0, "y": 1.0, "yanchor": "bottom"} if is_narrow() else {"x": 1.0, "y": 1.0},
        showlegend=True,
    )


def mean_ranks(ranks: pd.Series, test: RankTest | None) -> Figure:
    """Demšar's diagram: each algorithm hangs from its mean rank. A test's bars join those alike."""
    runs = test.alike if test else ()
    count, top = len(ranks), 1 + 0.45 * len(runs)
    n_left = count if is_narrow() else ceil(count / 2)
    left, right = 1 - 0.03 * count, 1.03 * count
    traces: list[Spec] = []
    names: dict[float, dict[float, str]] = {left: {}, right: {}}
    for place, (name, rank) in enumerate(ranks.items()):
        x, y = (left, top + place) if place < n_left else (right, top + count - 1 - place)
        line = {"color": palette.algorithm_marker(str(name))["color"], "width": 1.5}
        traces.append(
            points([[rank, 0], [rank, y], [x, y]], mode="lines", line=line, hoverinfo="skip")
        )
        names[x][y] = f"{tick_text(title_of(str(name)))} ({fixed(rank, 2)})"
    span = [left, right]
    if test:
        ruler = [[1, top + n_left], [1 + test.critical_difference, top + n_left]]
        tick = {"symbol": "line-ns-open", "size": 10, "color": "#777777"}
        traces.append(points(ruler, mode="lines+markers", marker=tick, hoverinfo="skip"))
        names[left][top + n_left] = f"Critical difference: {fixed(test.critical_difference, 2)}"
        span[1] = max(right, 1.02 * ruler[1][0])
    for number, run in enumerate(runs, 1):
        ends = (
            [ranks[run[0]] - 0.01 * count, 0.45 * number],
            [ranks[run[-1]] + 0.01 * count, 0.45 * number],
        )
        traces.append(segments(*ends, line={"color": "#777777", "width": 5}))

    def names_at(x: float, **options: Any) -> Spec:
        ticks: Spec = {"tickvals": list(names[x]), "ticktext": list(names[x].values())}
        return axis(range=[top + n_left + 0.6, 0], showgrid=False, **ticks, **options)

    whole_ranks = list(range(1, count + 1, ceil(count / 7) if is_narrow() else 1))
    return figure(
        [*traces, points([], yaxis="y2")],  # an axis without a trace would not be drawn
        int(90 + 26 * (top + n_left)),
        xaxis=axis("Mean rank ↓", side="top", tickvals=whole_ranks, range=span, showgrid=True),
        yaxis=names_at(left),
        yaxis2=names_at(right, side="right", overlaying="y"),
        margin={"l": 10, "r": 10, "t": 68, "b": 10},
        showlegend=False,
    )


def by_label(reports: dict[str, pd.DataFrame], measure: str) -> Figure:
    """`reports` are `label_report`s of the same labels, by algorithm."""
    traces: list[Spec] = []
    for name, report in reports.items():
        marker = {
            "color": palette.algorithm_marker(name)["color"],
            "pattern": {"shape": "/" if len(traces) else "", "solidity": 0.45},
        }
        traces.append(bars(report[measure], chart_text(title_of(name)), marker=marker))
    labels = next(iter(reports.values()))["label"].tolist()
    return figure(
        traces,
        rows_height(len(labels), 28),
        xaxis=axis(f"{measure.capitalize()} (higher is better)", range=[0, 1]),
        yaxis=rows_axis(labels),
    )
