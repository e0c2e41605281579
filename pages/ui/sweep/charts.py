"""A sweep as the kNN paper's Figure 1, and as a heat map.

`titles` names the swept parameters: that of the curves, if there is one, and that of the axis.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.evaluation import MEASURES, PAPER_MEASURES, best_cell
from miml_core.reporting import as_printed, describe_setting, fixed
from pages.ui import palette
from pages.ui.figures import Spec, axis, figure, heat, name_axis
from pages.ui.text import chart_text

_PANELS = {measure: MEASURES[measure].title for measure in PAPER_MEASURES} | {
    "average_precision": "1 − average precision",
    "seconds": "Time, ms per fold",
}


def _plotted(curve: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
    values, spread = curve[column].to_numpy(), curve[f"{column}_deviation"].to_numpy()
    if column == "seconds":
        return 1000 * values, 1000 * spread
    return (1 - values if column == "average_precision" else values), spread


def _x_axis(values: list[Any]) -> tuple[list[Any], Spec]:
    """Where the values lie, and the axis for that. Words have no places, so they just line up."""
    if any(isinstance(value, str | bool) for value in values):
        return list(range(len(values))), name_axis(list(map(str, values)))
    if min(values) > 0 and max(values) >= 50 * min(values):
        return values, axis(type="log", tickvals=values, ticktext=[f"{one:g}" for one in values])
    return values, axis(tickvals=values) if len(values) <= 5 else axis()


def _curves(
    summary: pd.DataFrame, titles: Mapping[str, str], x: list[Any], bands: bool, learned: bool
) -> list[Spec]:
    traces: list[Spec] = []
    swept = [titles[name] if "." in name else name for name in titles]
    for index, start in enumerate(range(0, len(summary), len(x))):
        curve, color = summary[start : start + len(x)], palette.color(index)
        words = [f"{swept[0]} = {curve.iloc[0, 0]}"] * (len(swept) > 1) + ["learned"] * learned
        name = chart_text(", ".join(words) or "Euclidean")
        for panel, column in enumerate(_PANELS, 1):
            values, spread = _plotted(curve, column)
            common = {"type": "scatter", "xaxis": f"x{panel}", "yaxis": f"y{panel}", "name": name}
            common |= {"legendgroup": name}
            if bands:
                band = {
                    "x": x + x[::-1],
                    "y": np.r_[values + spread, (values - spread)[::-1]].clip(0),
                    "fill": "toself",
                    "fillcolor": palette.translucent(color, 0.07),
                    "mode": "none",
                    "hoverinfo": "skip",
                    "showlegend": False,
                }
                traces.append(common | band)
            line = {
                "x": x,
                "y": values,
                "mode": "lines+markers",
                "line": {"color": color, "width": 1.8, "dash": "dot" if learned else "solid"},
                "marker": {"symbol": palette.symbol(index) + "-open" * learned, "size": 6},
                "hovertemplate": f"{name}, {swept[-1]} = %{{x}}: %{{y:.3f}}<extra></extra>",
                "showlegend": panel == 1,
            }
            traces.append(common | line)
    return traces


def _values(summary: pd.DataFrame, name: str) -> list[Any]:
    return list(dict.fromkeys(summary[name].tolist()))


def six_panels(
    summaries: Mapping[bool, pd.DataFrame], titles: Mapping[str, str], bands: bool
) -> Figure:
    """`summaries` are by whether they are of the learned metric."""
    swept = list(titles)
    is_overlay = not any("." in name for name in titles)
    x, x_axis = _x_axis(_values(next(iter(summaries.values())), swept[-1]))
    traces = [
        curve
        for on, one in summaries.items()
        for curve in _curves(one, titles, x, bands, on and is_overlay)
    ]
    layout: Spec = {"showlegend": len(swept) > 1 or len(summaries) > 1}
    for panel, title in enumerate(_PANELS.values(), 1):
        row, column = divmod(panel - 1, 3)
        left, bottom = 0.365 * column, 0.545 * (1 - row)
        place = axis(
            chart_text(titles[swept[-1]]) * row, domain=[left, left + 0.27], anchor=f"y{panel}"
        )
        layout[f"xaxis{panel}"] = x_axis | place
        layout[f"yaxis{panel}"] = axis(
            f"{title} ↓",
            domain=[bottom, bottom + 0.455],
            anchor=f"x{panel}",
            rangemode="tozero" if panel == len(_PANELS) else "normal",
        )
    return figure(traces, 470, **layout)


def heat_map(
    summary: pd.DataFrame, titles: Mapping[str, str], measure: str, chosen: Mapping[str, Any]
) -> Figure:
    """A clicked cell's custom data starts with its row in `summary`."""
    *down, across = titles
    columns, rows = _values(summary, across), _values(summary, down[0]) if down else [""]
    settings = summary.to_dict("records")
    y, x = np.divmod(np.arange(len(summary)), len(columns))
    # A heat map cannot be clicked, but invisible bars of a cell's size over it can.
    targets = {
        "type": "bar",
        "x": x.tolist(),
        "base": (y - 0.5).tolist(),
        "y": [1] * len(summary),
        "width": 1,
        "customdata": [
            [number, chart_text(f"{describe_setting(one, titles)}: {fixed(one[measure])}")]
            for number, one in enumerate(settings)
        ],
        "marker": {"color": "rgba(0,0,0,0)", "line": {"width": 0}},
        "hovertemplate": "%{customdata[1]}<extra></extra>",
        "showlegend": False,
    }
    marks = (
        ("Chosen", chosen, "#555555", "dot", 0.38),
        ("Best", best_cell(summary, measure), palette.ACCENT, "solid", 0.48),
    )
    outlines = [
        {
            "type": "rect",
            **{"x0": x[number] - reach, "x1": x[number] + reach},
            **{"y0": y[number] - reach, "y1": y[number] + reach},
            "line": {"color": color, "width": 3, "dash": dash},
            "name": name,
            "showlegend": True,
        }
        for name, marked, color, dash, reach in marks
        for number, one in enumerate(settings)
        if marked and all(one[swept] == marked[swept] for swept in titles)
    ]
    values = summary[measure].map(as_printed).to_numpy().reshape(len(rows), len(columns))
    cells = heat(
        values,
        ".3f",
        hoverinfo="skip",
        hovertemplate="",
        reversescale=not MEASURES[measure].higher_is_better,
    )
    return figure(
        [cells | {"showscale": len(rows) > 2}, targets],
        min(640, 130 + 42 * len(rows)),
        xaxis=_cell_axis(columns, titles[across]),
        yaxis=_cell_axis(rows, titles[down[0]] if down else ""),
        shapes=outlines,
        barmode="overlay",
    )


def _cell_axis(values: list[Any], title: str) -> Spec:
    whole = [-0.5, len(values) - 0.5]
    return name_axis(list(map(str, values)), chart_text(title), range=whole, fixedrange=True)
