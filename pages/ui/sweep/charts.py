"""A sweep as the kNN paper's Figure 1, and as a heat map.

`titles` names the swept parameters: that of the curves, if there is one, and that of the axis.
"""

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.evaluation import MEASURES, PAPER_MEASURES, best_cell
from miml_core.explain import EUCLIDEAN
from miml_core.reporting import as_printed, describe_setting, fixed
from pages.ui import palette
from pages.ui.display import is_narrow
from pages.ui.figures import Spec, axis, figure, heat, name_axis, panels
from pages.ui.text import chart_text

_MOST_IN_A_LEGEND = 6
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
    summary: pd.DataFrame, titles: Mapping[str, str], x: list[Any], bands: bool, overlay: str
) -> list[Spec]:
    learned = bool(overlay)
    traces: list[Spec] = []
    swept = [titles[name] if "." in name else name for name in titles]
    count = len(summary) // len(x)
    are_few = count <= _MOST_IN_A_LEGEND
    for index in range(count):
        curve = summary[index * len(x) : (index + 1) * len(x)]
        color = palette.color(index) if are_few else palette.on_ramp(index / (count - 1))
        words = [f"{swept[0]} = {curve.iloc[0, 0]}"] * (len(swept) > 1) + [overlay] * learned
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
                "mode": "lines+markers" if are_few or len(x) == 1 else "lines",
                "line": {"color": color, "width": 1.8, "dash": "dot" if learned else "solid"},
                "marker": {"symbol": palette.symbol(index) + "-open" * learned, "size": 6},
                "hovertemplate": f"{name}, {swept[-1]} = %{{x}}: %{{y:.3f}}<extra></extra>",
                "showlegend": are_few and panel == 1,
            }
            traces.append(common | line)
    return traces


def _values(summary: pd.DataFrame, name: str) -> list[Any]:
    return list(dict.fromkeys(summary[name].tolist()))


def six_panels(
    summaries: Mapping[str, pd.DataFrame], titles: Mapping[str, str], bands: bool
) -> Figure:
    """`summaries` are by the titles of their views."""
    swept = list(titles)
    is_overlay = not any("." in name for name in titles)
    x, x_axis = _x_axis(_values(next(iter(summaries.values())), swept[-1]))
    traces = [
        curve
        for view, one in summaries.items()
        for curve in _curves(one, titles, x, bands, view * (is_overlay and view != EUCLIDEAN))
    ]
    along = _values(next(iter(summaries.values())), swept[0])
    if len(swept) > 1 and len(along) > _MOST_IN_A_LEGEND:
        traces += _color_scale(along, swept[0], list(summaries))
    x_axis["title"] = {"text": chart_text(titles[swept[-1]]), "standoff": 4}
    y_axes = [axis(f"{title} ↓", standoff=10) for title in _PANELS.values()]
    y_axes[-1]["rangemode"] = "tozero"
    height, layout = panels([(x_axis, y_axis) for y_axis in y_axes], 160, gap=62)
    return figure(traces, height, **layout, showlegend=len(swept) > 1 or len(summaries) > 1)


def _color_scale(values: list[Any], name: str, views: list[str]) -> list[Spec]:
    """In place of a legend that would take half the chart."""
    ticks = np.unique(np.linspace(0, len(values) - 1, 5).round().astype(int)).tolist()
    bar = {
        **{"orientation": "h", "thickness": 10, "outlinewidth": 0, "lenmode": "pixels", "len": 240},
        **{"x": 1, "xanchor": "right", "y": 1, "tickvals": ticks},
        "ticktext": [chart_text(f"{name} = " * (tick == 0) + str(values[tick])) for tick in ticks],
    }
    scale = {"color": [0], "cmin": 0, "cmax": len(values) - 1, "colorscale": palette.RAMP}
    nowhere = {"type": "scatter", "x": [None], "y": [None]}
    kinds = dict(zip(views, ("solid", "dot"), strict=True)) if len(views) > 1 else {}
    return [nowhere | {"marker": scale | {"colorbar": bar}, "showlegend": False}] + [
        nowhere
        | {"mode": "lines", "name": kind, "line": {"color": palette.EUCLIDEAN, "dash": dash}}
        for kind, dash in kinds.items()
    ]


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
    cells = name_axis(list(map(str, values)), chart_text(title), range=whole, fixedrange=True)
    step = ceil(len(values) / (11 if is_narrow() else 21))
    return cells | {key: cells[key][::step] for key in ("tickvals", "ticktext")}
