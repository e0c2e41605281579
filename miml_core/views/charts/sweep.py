"""A sweep as the kNN paper's Figure 1, and as a heat map."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from miml_core._runtime.wording import as_printed, fixed
from miml_core.datasets import SCALINGS
from miml_core.evaluation import Sweep, best_cell, learner_of, swept_parameter
from miml_core.explain import EUCLIDEAN, DistanceSpec
from miml_core.models import MEASURES, PAPER_MEASURES, title_of
from miml_core.views.charts import palette
from miml_core.views.charts.figures import Spec, axis, figure, heat, is_narrow, name_axis, panels
from miml_core.views.names import chart_text
from miml_core.views.words import describe_setting

_MOST_IN_A_LEGEND = 6
_VALUE_TITLES: dict[str, Callable[[Any], str]] = {
    "algorithm": lambda value: title_of(str(value)),
    "metric": lambda value: DistanceSpec.parse(learner_of(value)).title,
    "scaling": lambda value: SCALINGS[value],
}
_DASHES = ("solid", "dot", "dash", "dashdot", "longdash")
_PANELS = {measure: MEASURES[measure].title for measure in PAPER_MEASURES} | {
    "average_precision": "1 − average precision",
    "seconds": "Time per fold, ms",
}
_FADED = 0.3


def suits_bands(grid: Mapping[str, Sequence[Any]]) -> bool:
    """Whether the spread over folds is shown unasked, as it is around a few algorithms' curves."""
    return list(grid)[:-1] == ["algorithm"] and len(grid["algorithm"]) <= _MOST_IN_A_LEGEND


@dataclass(frozen=True)
class Axes:
    """By name, what is swept: its values and its title. The last runs along the x axis."""

    values: Mapping[str, list[Any]]
    titles: Mapping[str, str]
    settings: Collection[str]
    """The names that are settings. An algorithm's own parameter may have the name of one."""

    @classmethod
    def of(cls, sweep: Sweep) -> "Axes":
        """What has only one value tells no curves apart, and is left out."""
        whole = cls.all_of(sweep)
        varied = {name: own for name, own in whole.values.items() if len(own) > 1}
        return replace(whole, values=varied or whole.values)

    @classmethod
    def all_of(cls, sweep: Sweep) -> "Axes":
        titles = {name: swept_parameter(name, sweep.entry.name).title for name in sweep.grid}
        return cls(sweep.shown_grid, titles, sweep.settings)

    def shown(self, name: str, value: Any) -> str:
        return (_VALUE_TITLES.get(name, str) if name in self.settings else str)(value)

    def in_words(self, name: str, value: Any) -> str:
        speaks_for_itself = name in self.settings and name in ("algorithm", "metric")
        if speaks_for_itself:
            return self.shown(name, value)
        return f"{self.titles[name] if '.' in name else name} = {self.shown(name, value)}"

    def titles_of_cells(self, names: Sequence[str]) -> list[str]:
        """Title each combination of the values of these axes, in the order of a grid's cells."""
        cells = product(*(self.values[name] for name in names))
        return [", ".join(map(self.in_words, names, cell)) for cell in cells]

    def planes(self, summary: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, "Axes"]]:
        """Yield the title, rows and axes of each heat map, which spans the last two axes."""
        outer, inner = list(self.values)[:-2], dict(list(self.values.items())[-2:])
        cells = product(*(self.values[name] for name in outer))
        for title, values in zip(self.titles_of_cells(outer), cells, strict=True):
            rows = _rows_at(summary, dict(zip(outer, values, strict=True)))
            if len(rows):
                yield title, rows, replace(self, values=inner)


def _rows_at(summary: pd.DataFrame, cell: Mapping[str, Any]) -> pd.DataFrame:
    fits = np.ones(len(summary), bool)
    for name, value in cell.items():
        fits &= summary[name].to_numpy(object) == value
    return summary[fits]


def _x_axis(axes: Axes, name: str) -> tuple[list[Any], Spec]:
    """Where the values lie, and the axis for that. Words have no places, so they just line up."""
    values = axes.values[name]
    if any(isinstance(value, str | bool) for value in values):
        return list(range(len(values))), name_axis([axes.shown(name, one) for one in values])
    if min(values) > 0 and max(values) >= (10 if name == "training_size" else 50) * min(values):
        return values, axis(type="log", tickvals=values, ticktext=[f"{one:g}" for one in values])
    return values, axis(tickvals=values) if len(values) <= 5 else axis()


def _curve(
    curve: pd.DataFrame, x: list[Any], name: str, along: str, look: Spec, bands: bool
) -> Iterator[Spec]:
    """Its line in each panel. `look` has the line's "color", "dash" and "symbol"."""
    finished = curve["finished"].to_numpy()
    is_whole = finished.all()
    has_markers = look["symbol"] or len(x) == 1 or (finished.any() and not is_whole)
    color = look["color"] if is_whole else palette.translucent(look["color"], _FADED)
    for panel, column in enumerate(_PANELS, 1):
        values, spread = curve[column].to_numpy(), curve[f"{column}_deviation"].to_numpy()
        if column == "average_precision":
            values = 1 - values
        if column == "seconds":
            values, spread = 1000 * (values + curve["shared_seconds"].to_numpy()), 1000 * spread
        common = {"type": "scatter", "xaxis": f"x{panel}", "yaxis": f"y{panel}", "name": name}
        common |= {"legendgroup": name}
        if bands:
            yield common | {
                "x": x + x[::-1],
                "y": np.r_[values + spread, (values - spread)[::-1]].clip(0),
                "fill": "toself",
                "fillcolor": palette.translucent(look["color"], 0.12),
                "mode": "none",
                "hoverinfo": "skip",
                "showlegend": False,
            }
        yield common | {
            "x": x,
            "y": values,
            "mode": "lines+markers" if has_markers else "lines",
            "line": {"color": color, "width": 1.8, "dash": look["dash"]},
            "marker": {
                "symbol": look["symbol"] or "circle",
                "size": 6,
                "color": look["color"],
                "opacity": 1 if is_whole else np.where(finished, 1, _FADED),
            },
            # A template would read its own syntax in users' names.
            "meta": [name, along],
            "hovertemplate": "%{meta[0]}, %{meta[1]} = %{x}: %{y:.3f}<extra></extra>",
            "showlegend": bool(look["symbol"]) and panel == 1,
        }


def curves(summary: pd.DataFrame, axes: Axes, bands: bool) -> Figure:
    """A curve for each value of the axes before the last. Of several, the first sets the dashes."""
    *others, along = axes.values
    dashed = others[:1] if len(others) > 1 else []
    colored = others[len(dashed) :]
    kinds = list(product(*(axes.values[name] for name in dashed)))
    colors = list(product(*(axes.values[name] for name in colored)))
    are_few = len(colors) <= _MOST_IN_A_LEGEND or colored == ["algorithm"] or len(colored) > 1
    places, x_axis = _x_axis(axes, along)
    traces: list[Spec] = []
    for (kind, first), (index, rest) in product(enumerate(kinds), enumerate(colors)):
        cell = dict(zip([*colored, *dashed], [*rest, *first], strict=True))
        curve = _rows_at(summary, cell)
        look = {
            "color": palette.color(index),
            "symbol": palette.symbol(index) + ("-open" if kind else ""),
        }
        if colored == ["algorithm"]:
            look["color"] = palette.algorithm_marker(rest[0])["color"]
        if not are_few:
            look = {"color": palette.on_ramp(index / (len(colors) - 1)), "symbol": ""}
        words = [word for word in map(axes.in_words, cell, cell.values()) if word != EUCLIDEAN]
        look["dash"] = _DASHES[kind % len(_DASHES)]
        x = [places[axes.values[along].index(value)] for value in curve[along].tolist()]
        name = chart_text(", ".join(words) or EUCLIDEAN)
        in_order = curve.iloc[np.argsort(x)]
        traces += _curve(in_order, sorted(x), name, chart_text(along), look, bands)
    if not are_few:
        titles = [axes.in_words(dashed[0], value) for (value,) in kinds] if dashed else []
        traces += _color_scale(axes.values[colored[0]], colored[0], titles)
    x_axis["title"] = {"text": chart_text(axes.titles[along]), "standoff": 4}
    y_axes = [axis(f"{title} ↓", standoff=10) for title in _PANELS.values()]
    for_words = 20 if "ticktext" in x_axis and "type" not in x_axis else 0
    height, layout = panels([(x_axis, y_axis) for y_axis in y_axes], 160, gap=62 + for_words)
    layout["margin"] = {"l": 66, "r": 10, "t": 34, "b": 49 + for_words}
    return figure(traces, height + for_words, **layout, showlegend=bool(others))


def _color_scale(values: list[Any], name: str, views: list[str]) -> list[Spec]:
    """In place of a legend that would take half the chart."""
    ticks = np.unique(np.linspace(0, len(values) - 1, 5).round().astype(int)).tolist()
    bar = {
        **{"orientation": "h", "thickness": 10, "outlinewidth": 0, "lenmode": "pixels", "len": 240},
        **{"x": 1, "xanchor": "right", "y": 1, "tickvals": ticks},
        "ticktext": [
            chart_text(str(values[tick]) if tick else f"{name} = {values[0]}") for tick in ticks
        ],
    }
    scale = {"color": [0], "cmin": 0, "cmax": len(values) - 1, "colorscale": palette.RAMP}
    nowhere = {"type": "scatter", "x": [None], "y": [None]}
    kinds = dict(zip(map(chart_text, views), _DASHES, strict=False))
    return [nowhere | {"marker": scale | {"colorbar": bar}, "showlegend": False}] + [
        nowhere
        | {"mode": "lines", "name": kind, "line": {"color": palette.EUCLIDEAN, "dash": dash}}
        for kind, dash in kinds.items()
    ]


def heat_map(summary: pd.DataFrame, axes: Axes, measure: str, chosen: Collection[int]) -> Figure:
    """Draw a measure over two axes. `chosen` and a cell's custom data go by `summary`'s index."""
    *down, across = titles = list(axes.values)
    columns, rows = axes.values[across], axes.values[down[0]] if down else [""]
    settings = summary.to_dict("records")
    x = np.array([columns.index(one[across]) for one in settings], int)
    y = np.array([rows.index(one[down[0]]) if down else 0 for one in settings], int)
    # A heat map cannot be clicked, but invisible bars of a cell's size over it can.
    targets = {
        "type": "bar",
        "x": x.tolist(),
        "base": (y - 0.5).tolist(),
        "y": [1] * len(summary),
        "width": 1,
        "customdata": [
            [number, chart_text(f"{describe_setting(one, titles)}: {fixed(one[measure])}")]
            for number, one in zip(summary.index, settings, strict=True)
        ],
        "marker": {
            "color": [
                f"rgba(255,255,255,{0 if one['finished'] else 1 - _FADED})" for one in settings
            ],
            "line": {"width": 0},
        },
        "hovertemplate": "%{customdata[1]}<extra></extra>",
        "showlegend": False,
    }
    best = best_cell(summary, measure) or {}
    is_best = [all(cell[name] == best.get(name) for name in titles) for cell in settings]
    marks = (
        ("Chosen", np.flatnonzero(summary.index.isin(chosen)), "#555555", "dot", 0.38),
        ("Best", np.flatnonzero(is_best), palette.ACCENT, "solid", 0.48),
    )
    outlines = [
        {
            "type": "rect",
            **{"x0": x[number] - reach, "x1": x[number] + reach},
            **{"y0": y[number] - reach, "y1": y[number] + reach},
            "line": {"color": color, "width": 3, "dash": dash},
            "name": name,
            "showlegend": bool(number == numbers[0]),
        }
        for name, numbers, color, dash, reach in marks
        for number in numbers
    ]
    values = np.full((len(rows), len(columns)), np.nan)
    values[y, x] = summary[measure].map(as_printed)
    cells = heat(
        values,
        ".3f",
        hoverinfo="skip",
        hovertemplate="",
        reversescale=not MEASURES[measure].higher_is_better,
    )
    return figure(
        [cells | {"showscale": not cells["texttemplate"]}, targets],
        min(640, 130 + 42 * len(rows)),
        xaxis=_cell_axis([axes.shown(across, one) for one in columns], axes.titles[across]),
        yaxis=_cell_axis([axes.shown(down[0], one) for one in rows], axes.titles[down[0]])
        if down
        else _cell_axis(rows, ""),
        shapes=outlines,
        barmode="overlay",
    )


def _cell_axis(values: list[Any], title: str) -> Spec:
    whole = [-0.5, len(values) - 0.5]
    cells = name_axis(list(map(str, values)), chart_text(title), range=whole, fixedrange=True)
    step = ceil(len(values) / (11 if is_narrow() else 21))
    return cells | {key: cells[key][::step] for key in ("tickvals", "ticktext")}
