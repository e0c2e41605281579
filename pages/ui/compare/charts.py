"""Algorithms side by side."""

from math import ceil

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.evaluation import MEASURES, RankTest
from miml_core.models import REFERENCE, title_of
from miml_core.reporting import fixed
from pages.ui import palette
from pages.ui.figures import (
    Spec,
    axis,
    bars,
    figure,
    log_axis,
    points,
    rows_axis,
    rows_height,
    segments,
)
from pages.ui.text import chart_text, tick_text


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
        max(360, 60 + 22 * len(traces)),
        xaxis=log_axis("Seconds per fold, training and test (lower is better)", seconds[names]),
        yaxis=axis(MEASURES[measure].axis_title),
        legend={"x": 1.0, "y": 1.0},
        showlegend=True,
    )


def critical_differences(ranks: pd.Series, test: RankTest) -> Figure:
    """Demšar's diagram: each algorithm hangs from its mean rank, and bars join those alike."""
    runs = test.alike
    count, top = len(ranks), 1 + 0.45 * len(runs)
    better_half, margin = ceil(count / 2), 0.42 * (count - 1)
    traces: list[Spec] = []
    labels = []
    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < better_half
        x = 1 - 0.03 * count if is_left else 1.03 * count
        y = top + (place if is_left else count - 1 - place)
        line = {"color": palette.algorithm_marker(str(name))["color"], "width": 1.5}
        traces.append(
            points([[rank, 0], [rank, y], [x, y]], mode="lines", line=line, hoverinfo="skip")
        )
        text = f"{tick_text(title_of(str(name)))} ({fixed(rank, 2)})"
        labels.append(
            {
                "x": x,
                "y": y,
                "text": text,
                "showarrow": False,
                "xanchor": "right" if is_left else "left",
            }
        )
    ruler = [[1, top + better_half], [1 + test.critical_difference, top + better_half]]
    tick = {"symbol": "line-ns-open", "size": 10, "color": "#777777"}
    traces.append(points(ruler, mode="lines+markers", marker=tick, hoverinfo="skip"))
    text = f"Critical difference: {fixed(test.critical_difference, 2)}"
    labels.append(
        {
            "x": 1,
            "y": ruler[0][1],
            "text": text,
            "showarrow": False,
            "xanchor": "right",
            "xshift": -6,
        }
    )
    for number, run in enumerate(runs, 1):
        ends = (
            [ranks[run[0]] - 0.01 * count, 0.45 * number],
            [ranks[run[-1]] + 0.01 * count, 0.45 * number],
        )
        traces.append(segments(*ends, line={"color": "#777777", "width": 5}))
    title = "Mean rank (lower is better)"
    return figure(
        traces,
        int(135 + 26 * (top + better_half)),
        xaxis=axis(
            title,
            side="top",
            tickvals=list(range(1, count + 1)),
            range=[1 - margin, count + margin],
            showgrid=True,
        ),
        yaxis=axis(visible=False, range=[top + better_half + 0.6, 0]),
        annotations=labels,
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
