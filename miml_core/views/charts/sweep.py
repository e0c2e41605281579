"""A sweep as the kNN paper's Figure 1, as a heat map, and as dots with intervals.

In the last two, a point's custom data starts with the number of its cell.
"""

from collections.abc import Collection, Iterator
from math import ceil

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale
from plotly.graph_objects import Figure

from miml_core._runtime.wording import fixed
from miml_core.evaluation import BASELINE, BETTER, WORSE, Sweep, best_cell, swept_parameter
from miml_core.models import MEASURES, PAPER_MEASURES
from miml_core.models.grids import cells_of
from miml_core.views.charts import palette
from miml_core.views.charts.figures import (
    BLUES,
    Spec,
    axis,
    figure,
    is_narrow,
    on_panel,
    panels,
    points,
    rows_axis,
)
from miml_core.views.names import chart_text, tick_text

MOST_IN_A_LEGEND = 6
_DASHES = ("solid", "dot", "dash", "dashdot", "longdash")
_PANELS = {measure: MEASURES[measure].title for measure in PAPER_MEASURES} | {
    "average_precision": "1 − average precision",
    "seconds": "Time per fold, ms",
}
_FADED = 0.3
_VERDICTS = {
    BETTER: (palette.color(0), "circle"),
    WORSE: (palette.ACCENT, "x"),
    BASELINE: (palette.EUCLIDEAN, "square"),
}
_HOVER = "%{customdata[1]}<extra></extra>"


def _curve_titles(sweep: Sweep) -> list[str]:
    """Title each combination of the axes before the last."""
    others = {name: sweep.shown_grid[name] for name in sweep.axes[:-1]}
    return [sweep.title_at(cell, others) for cell in cells_of(others)]


def curves_in(sweep: Sweep, summary: pd.DataFrame) -> Iterator[tuple[int, str, pd.DataFrame]]:
    """Yield the number, the title and the rows of each curve that has any."""
    titles = _curve_titles(sweep)
    of_rows = [sweep.title_at(cell, sweep.axes[:-1]) for cell in summary.to_dict("records")]
    for title, rows in summary.groupby(np.array(of_rows), sort=False):
        yield titles.index(title), str(title), rows


def _axis_title(sweep: Sweep) -> str:
    return chart_text(swept_parameter(sweep.axes[-1], sweep.entry.name).title)


def _curve(
    rows: pd.DataFrame, along: str, common: Spec, color: str, look: Spec, bands: bool
) -> Iterator[Spec]:
    """Yield a curve's line in each panel. `look` is for the lines, and `common` for bands too."""
    x = rows[along].tolist()
    for panel, column in enumerate(_PANELS, 1):
        values, spread = rows[column].to_numpy(), rows[f"{column}_deviation"].to_numpy()
        if column == "average_precision":
            values = 1 - values
        if column == "seconds":
            values, spread = 1000 * (values + rows["shared_seconds"].to_numpy()), 1000 * spread
        placed = common | on_panel(panel) | {"showlegend": False}
        if bands:
            yield placed | {
                "x": x + x[::-1],
                "y": np.r_[values + spread, (values - spread)[::-1]].clip(0),
                "fill": "toself",
                "fillcolor": color,
                "opacity": 0.12,
                "mode": "none",
                "hoverinfo": "skip",
            }
        yield placed | look | {"x": x, "y": values}
        look = look | {"showlegend": False}


def curves(sweep: Sweep, summary: pd.DataFrame, bands: bool = False) -> Figure:
    """Draw a curve for each value of the axes before the last. Of two, one sets the dashes."""
    *others, along = sweep.axes
    n_colors = len(_curve_titles(sweep)) // (len(sweep.grid[others[0]]) if others[1:] else 1)
    # Many numbers get colors in their order, of which a few in the legend are enough.
    step = ceil(n_colors / MOST_IN_A_LEGEND) if others and sweep.has_order(others[-1]) else 1
    traces: list[Spec] = []
    for number, title, rows in curves_in(sweep, summary):
        kind, index = divmod(number, n_colors)
        color = palette.color(index)
        if step > 1:
            [color] = sample_colorscale(palette.RAMP, [index / (n_colors - 1)])
        if others[-1:] == ["algorithm"]:
            color = palette.algorithm_marker(rows["algorithm"].iloc[0])["color"]
        name = chart_text(title)
        look = {
            "mode": "lines" if step > 1 and len(rows) > 1 else "lines+markers",
            "line": {"color": color, "width": 1.8, "dash": _DASHES[kind % len(_DASHES)]},
            "marker": {"symbol": palette.symbol(index) + ("-open" if kind else ""), "size": 6},
            "opacity": 1 if rows["finished"].all() else _FADED,
            # A template would read its own syntax in users' names.
            "meta": [name, chart_text(along)],
            "hovertemplate": "%{meta[0]} at %{meta[1]} = %{x}: %{y:.3f}<extra></extra>",
            "showlegend": index % step == 0,
        }
        common = {"type": "scatter", "name": name, "legendgroup": name}
        traces += _curve(rows, along, common, color, look, bands)
    values, x_axis = sweep.grid[along], axis(_axis_title(sweep), standoff=4)
    if 0 < (10 if along == "training_size" else 50) * values[0] <= values[-1]:
        x_axis["type"] = "log"
    if len(values) <= 5 or "type" in x_axis:
        x_axis |= {"tickvals": values, "ticktext": [f"{value:g}" for value in values]}
    both = [(x_axis, axis(f"{title} ↓", standoff=10)) for title in _PANELS.values()]
    height, layout = panels(both, 160, gap=62)
    margin = {"l": 66, "r": 10, "t": 34, "b": 49}
    return figure(traces, height, **layout, margin=margin, showlegend=bool(others))


def _pointed_at(titles: "pd.Series[str]", values: "pd.Series[float]") -> list[list[object]]:
    return [[cell, chart_text(f"{titles[cell]}: {fixed(value)}")] for cell, value in values.items()]


def heat_map(sweep: Sweep, summary: pd.DataFrame, measure: str, chosen: Collection[int]) -> Figure:
    """Draw a measure with a row for each curve. The best cell and those `chosen` are outlined."""
    along, rows, cells = sweep.axes[-1], _curve_titles(sweep), summary.to_dict("records")
    titles, values = pd.Series(map(sweep.title_at, cells), summary.index), summary[measure]
    is_best = values == (best_cell(summary, measure) or {}).get(measure)
    outlines = np.select(
        [is_best, summary.index.isin(chosen)], [palette.ACCENT, "#555555"], "rgba(0,0,0,0)"
    )
    # Bars of a cell's size, since Plotly's heat map cannot be clicked.
    bars = {
        "type": "bar",
        "x": summary[along].astype(str).tolist(),
        "base": [rows.index(sweep.title_at(cell, sweep.axes[:-1])) - 0.46 for cell in cells],
        "y": [0.92] * len(cells),
        "width": 0.96,
        "text": list(map(fixed, values)),
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": "#10151c"},
        "marker": {
            "color": values.to_numpy(),
            "colorscale": BLUES,
            "reversescale": not MEASURES[measure].higher_is_better,
            "colorbar": {"thickness": 10, "outlinewidth": 0},
            "line": {"color": outlines, "width": 3},
        },
        "customdata": _pointed_at(titles, values),
        "hovertemplate": _HOVER,
    }
    columns = list(map(str, sweep.grid[along]))
    return figure(
        [bars],
        min(640, 130 + 42 * len(rows)),
        xaxis=axis(_axis_title(sweep), type="category", categoryarray=columns, fixedrange=True),
        yaxis=rows_axis(rows, 44) | {"fixedrange": True},
        barmode="overlay",
        uniformtext={"minsize": 9, "mode": "hide"},
    )


def dots(table: pd.DataFrame, measure: str, about: str) -> Figure:
    """Draw the table of `Verdicts`. The figure says what it shows, and what it is `about`.

    An interval is drawn around the setting's own mean, so it misses the baseline's line exactly
    when the difference is clear.
    """
    traces, lines = [], []
    for verdict, rows in table.groupby("verdict", sort=False):
        color, symbol = _VERDICTS.get(str(verdict), (palette.EUCLIDEAN, "circle-open"))
        margins = (rows["high"] - rows["low"]).fillna(0) / 2
        traces.append(
            points(
                np.c_[rows[measure], table.index.get_indexer(rows.index)],
                name=verdict,
                marker={"color": color, "symbol": symbol, "size": 11},
                error_x={"array": margins.tolist(), "color": color, "width": 0},
                customdata=_pointed_at(rows["setting"], rows[measure]),
                hovertemplate=_HOVER,
            )
        )
        if verdict == BASELINE:
            ends = dict.fromkeys(("x0", "x1"), rows[measure].iloc[0]) | {"y0": 0, "y1": 1}
            look = {"color": color, "width": 1.5, "dash": "dash"}
            lines.append(ends | {"type": "line", "yref": "paper", "line": look, "layer": "below"})
    return figure(
        traces,
        210 + 30 * len(table),
        title={
            "text": (tick_text if is_narrow() else chart_text)(about),
            "font": {"size": 14},
            "x": 0.01,
            "subtitle": {"text": "Bars: simultaneous 95% intervals of paired differences"},
        },
        xaxis=axis(MEASURES[measure].axis_title, showgrid=True),
        yaxis=rows_axis(table["setting"].tolist(), 60),
        shapes=lines,
        legend={"orientation": "h", "xref": "container", "yref": "container", "x": 0, "y": 0},
        margin={"l": 10, "r": 10, "t": 70, "b": 110},
        showlegend=True,
    )
