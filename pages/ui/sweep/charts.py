"""The kNN paper's Figure 1, and the r x c heat map."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core.evaluation import MEASURES, PAPER_MEASURES, best_cell
from miml_core.reporting import as_printed, fixed
from pages.ui import palette
from pages.ui.figures import Spec, axis, figure, heat, name_axis

_PANELS = {measure: MEASURES[measure].title for measure in PAPER_MEASURES} | {
    "average_precision": "1 − average precision",
    "seconds": "Time, ms per fold",
}


def _plotted(curve: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
    values, spread = curve[column].to_numpy(), curve[f"{column}_deviation"].to_numpy()
    if column == "seconds":
        return 1000 * values, 1000 * spread
    return (1 - values if column == "average_precision" else values), spread


def _curves(summary: pd.DataFrame, bands: bool, learned: bool) -> list[Spec]:
    traces: list[Spec] = []
    for index, (r, curve) in enumerate(summary.groupby("r")):
        color, c = palette.color(index), curve["c"].to_numpy()
        name = f"r = {r}" + (", learned" if learned else "")
        for panel, column in enumerate(_PANELS, 1):
            values, spread = _plotted(curve, column)
            common = {"type": "scatter", "xaxis": f"x{panel}", "yaxis": f"y{panel}", "name": name}
            common |= {"legendgroup": name}
            if bands:
                band = {
                    "x": np.r_[c, c[::-1]],
                    "y": np.r_[values + spread, (values - spread)[::-1]].clip(0),
                    "fill": "toself",
                    "fillcolor": palette.translucent(color, 0.07),
                    "mode": "none",
                    "hoverinfo": "skip",
                    "showlegend": False,
                }
                traces.append(common | band)
            line = {
                "x": c,
                "y": values,
                "mode": "lines+markers",
                "line": {"color": color, "width": 1.8, "dash": "dot" if learned else "solid"},
                "marker": {"symbol": palette.symbol(index) + "-open" * learned, "size": 6},
                "hovertemplate": f"{name}, c = %{{x}}: %{{y:.3f}}<extra></extra>",
                "showlegend": panel == 1,
            }
            traces.append(common | line)
    return traces


def six_panels(summaries: Mapping[bool, pd.DataFrame], bands: bool) -> Figure:
    """`summaries` are by whether they are of the learned metric."""
    traces = [curve for learned, one in summaries.items() for curve in _curves(one, bands, learned)]
    layout: Spec = {}
    for panel, title in enumerate(_PANELS.values(), 1):
        row, column = divmod(panel - 1, 3)
        left, bottom = 0.365 * column, 0.545 * (1 - row)
        layout[f"xaxis{panel}"] = axis(
            "Citers c" if row else "", domain=[left, left + 0.27], anchor=f"y{panel}"
        )
        layout[f"yaxis{panel}"] = axis(
            f"{title} ↓",
            domain=[bottom, bottom + 0.455],
            anchor=f"x{panel}",
            rangemode="tozero" if panel == len(_PANELS) else "normal",
        )
    return figure(traces, 470, **layout)


def heat_map(summary: pd.DataFrame, measure: str, chosen: tuple[int, int]) -> Figure:
    grid = summary.pivot(index="r", columns="c", values=measure)
    rs, cs = grid.index.tolist(), grid.columns.tolist()
    cells = [(x, y) for y in range(len(rs)) for x in range(len(cs))]
    better = MEASURES[measure].higher_is_better
    # A heat map cannot be clicked, but invisible bars of a cell's size over it can.
    targets = {
        "type": "bar",
        "x": [x for x, _ in cells],
        "base": [y - 0.5 for _, y in cells],
        "y": [1] * len(cells),
        "width": 1,
        "customdata": [[rs[y], cs[x], fixed(grid.iat[y, x])] for x, y in cells],
        "marker": {"color": "rgba(0,0,0,0)", "line": {"width": 0}},
        "hovertemplate": "r = %{customdata[0]}, c = %{customdata[1]}: %{customdata[2]}"
        "<extra></extra>",
        "showlegend": False,
    }
    best = best_cell(summary, measure)
    marks = [("Chosen", chosen, "#555555", "dot", 0.38)]
    if best is not None:
        marks.append(("Best", (best["r"], best["c"]), palette.ACCENT, "solid", 0.48))
    outlines = [
        {
            "type": "rect",
            **{"x0": cs.index(c) - reach, "x1": cs.index(c) + reach},
            **{"y0": rs.index(r) - reach, "y1": rs.index(r) + reach},
            "line": {"color": color, "width": 3, "dash": dash},
            "name": name,
            "showlegend": True,
        }
        for name, (r, c), color, dash, reach in marks
        if r in rs and c in cs
    ]
    return figure(
        [
            heat(
                grid.map(as_printed),
                ".3f",
                hoverinfo="skip",
                hovertemplate="",
                reversescale=not better,
            ),
            targets,
        ],
        min(640, 130 + 42 * len(rs)),
        xaxis=name_axis(
            list(map(str, cs)), "Citers c", range=[-0.5, len(cs) - 0.5], fixedrange=True
        ),
        yaxis=name_axis(
            list(map(str, rs)), "References r", range=[-0.5, len(rs) - 0.5], fixedrange=True
        ),
        shapes=outlines,
        barmode="overlay",
    )
