"""What all figures share. Traces and layouts are plain dictionaries, as plotly.js takes them."""

from collections.abc import Sequence
from contextvars import ContextVar
from math import ceil
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from miml_core.views.names import chart_text, told_apart

Spec = dict[str, Any]
_AROUND_PANELS = 95
BLUES = [[0.0, "#eef6fb"], [1.0, "#4a9fdb"]]  # light enough for dark text throughout
NARROW = ContextVar("narrow", default=False)
"""Whether figures are laid out for a phone's width."""
is_narrow = NARROW.get


class _Unchecked(Figure):
    """A figure that is only handed on, by `to_dict` or `to_json`.

    Plotly would take longer to check its traces than we take to compute them. The tests check them.
    """

    def __init__(self, traces: Sequence[Spec], layout: Spec) -> None:
        super().__init__()
        self._given = list(traces), layout

    def to_dict(self) -> Spec:
        traces, layout = self._given
        return {"data": traces, "layout": super().to_dict()["layout"] | layout}


def figure(traces: Sequence[Spec], height: int, **layout: Any) -> Figure:
    # Plotly widens a margin that proves too narrow, but then draws the whole chart again.
    has_x, has_y = (layout.get(f"{one}axis", {}).get("title", {}).get("text") for one in "xy")
    defaults = {
        "height": height,
        "margin": {"l": 68 if has_y else 10, "r": 10, "t": 40, "b": 68 if has_x else 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    return _Unchecked(traces, defaults | layout)


def axis(title: str = "", standoff: int = 16, **options: Any) -> Spec:
    """A long title's bracket gets a line of its own."""
    return {
        "title": {
            "text": title.replace(" (", "<br>(", 1) if len(title) > 36 else title,
            "standoff": standoff,
        },
        "automargin": True,
        "zeroline": False,
    } | options


def log_axis(title: str, values: Any) -> Spec:
    """Logarithmic where the values span a factor of ten, with every tick written in full."""
    values = np.asarray(values, float)
    values = values[values > 0]
    is_wide = len(values) and values.max() >= 10 * values.min()
    return axis(title, type="log", tickformat="~g", nticks=6) if is_wide else axis(title)


def name_axis(names: Sequence[str], title: str = "", longest: int = 20, **options: Any) -> Spec:
    """An axis whose positions 0, 1, ... show users' text, which may look like numbers or dates."""
    short = told_apart(names, min(22, longest) if is_narrow() else longest)
    ticks: Spec = {"tickvals": list(range(len(names))), "ticktext": list(map(chart_text, short))}
    return axis(title, showgrid=False, **ticks, **options)


def rows_axis(names: Sequence[str], longest: int = 20) -> Spec:
    """A vertical `name_axis` that reads from the top."""
    return name_axis(names, "", longest, range=[len(names) - 0.5, -0.5])


def rows_height(count: int, each: int = 24) -> int:
    return max(270, 100 + each * count)


def points(xy: Any, **options: Any) -> Spec:
    xy = np.asarray(xy).reshape(-1, 2)
    return {"type": "scatter", "mode": "markers", "x": xy[:, 0], "y": xy[:, 1]} | options


def bars(values: Any, name: str = "", color: Any = None, **options: Any) -> Spec:
    """Horizontal bars for a `rows_axis`."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": np.asarray(values),
        "y": np.arange(len(values)),
        "name": name,
        "showlegend": bool(name),
        "marker": {"color": color},
        "hovertemplate": "%{x:.3~f}<extra></extra>",
        "cliponaxis": False,
    } | options


def heat(values: Any, digits: str, **options: Any) -> Spec:
    """Discrete cells, with their values written in if there is room."""
    values = np.asarray(values)
    has_room = len(values) <= 16 and values.shape[1] <= (6 if is_narrow() else 14)
    return {
        "type": "heatmap",
        "z": values,
        "colorscale": BLUES,
        "textfont": {"color": "#10151c"},
        "xgap": 2,
        "ygap": 2,
        "texttemplate": f"%{{z:{digits}}}" if has_room else "",
        "hovertemplate": f"%{{y}}, %{{x}}: %{{z:{digits}}}<extra></extra>",
        "colorbar": {"thickness": 10, "outlinewidth": 0},
    } | options


def plane(x_title: str = "", y_title: str = "", **options: Any) -> Spec:
    """Both axes of a picture in which lengths are true."""
    return {
        "xaxis": axis(x_title, showgrid=False, **options),
        "yaxis": axis(y_title, showgrid=False, scaleanchor="x", **options),
    }


def on_panel(number: int) -> dict[str, str]:
    """Name the axes of a trace in one of the `panels`, counted from 1."""
    return {f"{name}axis": f"{name}{number if number > 1 else ''}" for name in "xy"}


def panels(
    axes: Sequence[tuple[Spec, Spec]], each_height: int, gap: int, between: float = 0.11
) -> tuple[int, Spec]:
    """The height and the layout of panels in three columns, or on a phone in one.

    `axes` has each panel's x and y axis. `gap` is the pixels between two rows, and `between`
    the share of the width between two columns.
    """
    n_columns = 1 if is_narrow() else min(3, len(axes))
    n_rows = ceil(len(axes) / n_columns)
    height, pitch = n_rows * (each_height + gap) - gap, (1 + between) / n_columns
    layout: Spec = {}
    for number, (x, y) in enumerate(axes, 1):
        row, column = divmod(number - 1, n_columns)
        left, top = column * pitch, 1 - row * (each_height + gap) / height
        across, up = (
            [left, min(1, left + pitch - between)],
            [max(0, top - each_height / height), top],
        )
        x_name, y_name = on_panel(number).values()
        layout[f"xaxis{x_name[1:]}"] = x | {"domain": across, "anchor": y_name}
        layout[f"yaxis{y_name[1:]}"] = y | {"domain": up, "anchor": x_name}
    return height + _AROUND_PANELS, layout
