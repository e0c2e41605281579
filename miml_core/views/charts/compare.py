"""Algorithms side by side."""

from itertools import cycle

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.models import MEASURES, title_of
from miml_core.views.charts import palette
from miml_core.views.charts.figures import (
    Spec,
    axis,
    figure,
    is_narrow,
    log_axis,
    points,
    rows_axis,
    rows_height,
)
from miml_core.views.names import chart_text


def _by_algorithm(traces: list[Spec], names: list[str], title: str) -> Figure:
    rows = rows_axis(list(map(title_of, names)), longest=44)
    return figure(
        traces, rows_height(len(names), 44), xaxis=axis(title), yaxis=rows, showlegend=False
    )


def paired_folds(rows: pd.DataFrame, measure: str) -> Figure:
    names = list(rows["algorithm"].unique())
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
    return _by_algorithm(traces, names, MEASURES[measure].axis_title)


def quality_against_time(seconds: pd.Series, quality: pd.Series, measure: str) -> Figure:
    """Both are by algorithm."""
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
        for number, name in enumerate(quality.index, 1)
    ]
    return figure(
        traces,
        360 + 22 * len(traces) if is_narrow() else max(360, 60 + 22 * len(traces)),
        xaxis=log_axis("Seconds per fold, training and test (lower is better)", seconds),
        yaxis=axis(MEASURES[measure].axis_title),
        legend={"x": 0, "y": 1.0, "yanchor": "bottom"} if is_narrow() else {"x": 1.0, "y": 1.0},
        showlegend=True,
    )


def mean_ranks(ranks: pd.Series, critical_difference: float) -> Figure:
    """Draw Nemenyi's intervals: two overlap unless their ranks are a critical difference apart."""
    traces = [
        points(
            [rank, place],
            marker=palette.algorithm_marker(str(name)) | {"size": 11},
            error_x={"array": [critical_difference / 2], "color": palette.EUCLIDEAN},
            hovertemplate="%{x:.2f}<extra></extra>",
        )
        for place, (name, rank) in enumerate(ranks.items())
    ]
    return _by_algorithm(traces, list(ranks.index), "Mean rank (lower is better)")


def by_label(reports: dict[str, pd.DataFrame], measure: str) -> Figure:
    """`reports` are `label_report`s of the same labels, by algorithm."""
    traces = []
    for number, (name, report) in enumerate(reports.items()):
        # A little apart, so that equal figures hide none.
        places = np.arange(len(report)) + 0.6 * ((number + 0.5) / len(reports) - 0.5)
        traces.append(
            points(
                np.c_[report[measure], places],
                name=chart_text(title_of(name)),
                marker=palette.algorithm_marker(name) | {"size": 9},
                hovertemplate="%{fullData.name}: %{x:.3f}<extra></extra>",
            )
        )
    return figure(
        traces,
        rows_height(len(report) + 1, 34),
        xaxis=axis(f"{measure.capitalize()} (higher is better)", range=[-0.03, 1.03]),
        yaxis=rows_axis(report["label"].tolist()) | {"showgrid": True},
        showlegend=True,
    )


def precision_recall(curves: dict[str, pd.DataFrame]) -> Figure:
    traces = [
        points(
            curve[["recall", "precision"]],
            mode="lines" if len(curve) > 1 else "markers",
            name=chart_text(title_of(name)),
            line={"color": palette.algorithm_marker(name)["color"], "dash": dash},
        )
        for (name, curve), dash in zip(curves.items(), cycle(("solid", "dot", "dash", "dashdot")))
    ]
    x, y = (axis(f"{name} (higher is better)", range=[0, 1.02]) for name in ("Recall", "Precision"))
    return figure(traces, 420, xaxis=x, yaxis=y, showlegend=True)


def reliability(tables: dict[str, pd.DataFrame]) -> Figure:
    line = {"color": palette.FAINT}
    traces = [points([0, 0, 1, 1], mode="lines", line=line, hoverinfo="skip", showlegend=False)]
    for name, table in tables.items():
        size = 8 + 16 * np.sqrt(table["bags"] / table["bags"].max())
        traces.append(
            points(
                table[["predicted", "observed"]],
                name=chart_text(title_of(name)),
                marker=palette.algorithm_marker(name) | {"size": size.tolist()},
                customdata=table["bags"].tolist(),
                hovertemplate="Said %{x:.2f}, true for %{y:.2f} of %{customdata}<extra></extra>",
            )
        )
    x, y = axis("Probability given"), axis("Share that has the label")
    return figure(traces, 380, xaxis=x, yaxis=y, showlegend=True)
