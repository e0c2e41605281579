"""Algorithms side by side."""

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.evaluation import MEASURES
from miml_core.models import title_of
from pages.ui import palette
from pages.ui.figures import Spec, axis, bars, figure, log_axis, points, rows_axis, rows_height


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
    return figure(
        traces,
        rows_height(len(names), 44),
        xaxis=axis(MEASURES[measure].axis_title),
        yaxis=rows_axis([title_of(name) for name in names]),
        showlegend=False,
    )


def quality_against_time(rows: pd.DataFrame, measure: str) -> Figure:
    means = rows.groupby("algorithm", sort=False).mean()
    traces = [
        points(
            [own["train_seconds"] + own["test_seconds"], own[measure]],
            name=title_of(str(name)),
            marker=palette.algorithm_marker(str(name)) | {"size": 14},
            hovertemplate="%{fullData.name}: %{y:.3f} in %{x:.3f} s<extra></extra>",
        )
        for name, own in means.iterrows()
    ]
    return figure(
        traces,
        360,
        xaxis=log_axis(
            "Seconds per fold, training and test (lower is better)",
            means["train_seconds"] + means["test_seconds"],
        ),
        yaxis=axis(MEASURES[measure].axis_title),
        showlegend=True,
    )


def by_label(reports: dict[str, pd.DataFrame], measure: str) -> Figure:
    """`reports` are `label_report`s of the same labels, by algorithm."""
    traces: list[Spec] = []
    for name, report in reports.items():
        marker = {
            "color": palette.algorithm_marker(name)["color"],
            "pattern": {"shape": "/" if len(traces) else "", "solidity": 0.45},
        }
        traces.append(bars(report[measure], title_of(name), marker=marker))
    labels = next(iter(reports.values()))["label"].tolist()
    return figure(
        traces,
        rows_height(len(labels), 28),
        xaxis=axis(f"{measure.capitalize()} (higher is better)", range=[0, 1]),
        yaxis=rows_axis(labels),
    )
