"""Published figures beside ours."""

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.papers import OURS, PUBLISHED
from miml_core.views.charts import palette
from miml_core.views.charts.figures import Spec, axis, figure, is_narrow, panels, points, rows_axis

_SOURCES = {
    PUBLISHED: (-0.16, palette.EUCLIDEAN, "diamond"),
    OURS: (0.16, palette.color(0), "circle"),
}
_LOGARITHMIC_FROM = 100


def beside(table: pd.DataFrame) -> Figure:
    rows = list(table["row"].unique())
    traces: list[Spec] = []
    axes = []
    for number, (title, own) in enumerate(table.groupby("panel", sort=False), 1):
        for source, (shift, color, symbol) in _SOURCES.items():
            some = own[own["source"] == source]
            traces.append(
                points(
                    np.c_[some["value"], [rows.index(row) + shift for row in some["row"]]],
                    error_x={
                        "array": some["deviation"].fillna(0).tolist(),
                        "color": color,
                        "width": 0,
                    },
                    marker={"color": color, "symbol": symbol, "size": 10},
                    hovertemplate=f"{source}: %{{x:.3~f}}<extra></extra>",
                    **{"xaxis": f"x{number}", "yaxis": f"y{number}", "name": source},
                    **{"legendgroup": source, "cliponaxis": False},
                    showlegend=len(some) > 0
                    and source not in {t["name"] for t in traces if t["showlegend"]},
                )
            )
        is_first = is_narrow() or number % 3 == 1
        y = rows_axis(rows) | {"showticklabels": is_first}
        axes.append((_value_axis(str(title), own, table), y))
    height, layout = panels(axes, max(90, 30 * len(rows)), gap=80, between=0.07)
    return figure(traces, height, **layout, showlegend=True)


def _value_axis(title: str, own: pd.DataFrame, table: pd.DataFrame) -> Spec:
    """Figures without deviations are counts or gains, which are judged against 0."""
    look: Spec = {"showgrid": True, "nticks": 5, "tickangle": 0}
    if own["deviation"].isna().all():
        look |= {"rangemode": "tozero", "zeroline": True}
    elif own["value"].max() > _LOGARITHMIC_FROM:
        look |= {"type": "log", "dtick": 2, "exponentformat": "power"}
    elif len({panel.partition(" at ")[0] for panel in table["panel"]}) == 1:
        look |= {"matches": "x"}  # one measure at several settings
    return axis(title.replace(" (", "<br>("), standoff=4, **look)
