"""One label's precision against recall, and whether its probabilities come true."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from miml_core.datasets import Dataset
from miml_core.evaluation import (
    FoldResult,
    pooled_column,
    precision_recall_curve,
    reliability_table,
)
from miml_core.models import title_of
from pages.ui import controls, display, palette
from pages.ui.figures import axis, figure, points, segments
from pages.ui.text import chart_text


def show(data: Dataset, outcomes: Sequence[FoldResult], pair: Sequence[str]) -> None:
    display.section("One label")
    label = controls.label_choice("Label", "color", data, width=240) or 0
    by_name: dict[str, list[FoldResult]] = defaultdict(list)
    for outcome in outcomes:
        by_name[outcome.entry.name].append(outcome)
    left, right = st.columns(2)
    with left:
        curves = {
            name: precision_recall_curve(*pooled_column(by_name[name], label)) for name in pair
        }
        display.chart(_precision_recall(curves), "precision-recall", "Precision against recall")
        st.caption("Each point is one threshold on the score, over the test bags of all folds.")
    with right:
        calibrated = {
            name: own for name, own in by_name.items() if own[0].probabilities is not None
        }
        calibrated = {name: calibrated[name] for name in pair if name in calibrated} or calibrated
        if not calibrated:
            st.info("Switch on + calibrated to see here whether the probabilities come true.")
            return
        tables = {
            name: reliability_table(*pooled_column(own, label, "probabilities"))
            for name, own in calibrated.items()
        }
        display.chart(_reliability(tables), "reliability", "Probabilities against outcomes")
        st.caption(
            "For calibrated rows only. On the diagonal, probabilities are true to their word. "
            "Larger points hold more bags."
        )


def _precision_recall(curves: Mapping[str, pd.DataFrame]) -> Figure:
    traces = [
        points(
            curve[["recall", "precision"]].to_numpy(),
            mode="lines" if len(curve) > 1 else "markers",
            name=chart_text(title_of(name)),
            line={"color": palette.algorithm_marker(name)["color"], "dash": dash},
        )
        for (name, curve), dash in zip(curves.items(), ("solid", "dot"), strict=False)
    ]
    whole = [0, 1.02]
    x, y = (
        axis("Recall (higher is better)", range=whole),
        axis("Precision (higher is better)", range=whole),
    )
    return figure(traces, 340, xaxis=x, yaxis=y, showlegend=True)


def _reliability(tables: Mapping[str, pd.DataFrame]) -> Figure:
    traces = [segments([0, 0], [1, 1], line={"color": palette.FAINT})]
    for name, table in tables.items():
        size = 8 + 16 * np.sqrt(table["bags"] / table["bags"].max())
        traces.append(
            points(
                table[["predicted", "observed"]].to_numpy(),
                name=chart_text(title_of(name)),
                marker={**palette.algorithm_marker(name), "size": size.tolist()},
                customdata=table["bags"].tolist(),
                hovertemplate="Said %{x:.2f}, true for %{y:.2f}; bags: %{customdata}"
                "<extra></extra>",
            )
        )
    x, y = axis("Probability given"), axis("Share that has the label")
    return figure(traces, 340, xaxis=x, yaxis=y, showlegend=True)
