"""The bags themselves as a map, and the hubs among them."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from miml_core.datasets import Indices, frequent_labels, search_bags
from miml_core.evaluation import Experiment
from miml_core.explain import (
    EUCLIDEAN,
    Atlas,
    DistanceSpec,
    Side,
    SideBySide,
    Surroundings,
    atlas_table,
    bags_on_atlas,
    hubs,
    lay_out,
    mistakes_of,
)
from miml_core.reporting import counted, hubs_note, layout_note, percent
from miml_core.work import key_of
from pages.ui import controls, display, gate, markup, palette, sidebar, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import Medium, grid
from pages.ui.neighbors import search
from pages.ui.neighbors.gallery import opens
from pages.ui.server.jobs import QUICK, Request
from pages.ui.text import plain

_WIDTH_OVER_HEIGHT = 2.1
_MOST_COLORS, _HUBS, _MARKED = 8, 8, 10
_UNCOLORED = -1
_Sides = Mapping[str, Side | Surroundings]


@dataclass(frozen=True)
class _Coloring:
    """`classes` has each bag's place among `titles` and `colors`, or `_UNCOLORED`."""

    classes: Indices
    titles: list[str]
    colors: list[str]
    note: str = ""


def show_sides(
    experiment: Experiment,
    views: Sequence[DistanceSpec],
    fitted: Callable[[Sequence[DistanceSpec]], SideBySide],
) -> None:
    """The right side is fitted only once its layout is asked for."""
    titles = list(dict.fromkeys(view.title_in(experiment) for view in views))
    is_left = len(titles) > 1 and controls.chosen("layout", titles) == titles[0]
    view = fitted(views[:1] if is_left else views)
    search.describe(view)
    show(view, titles if is_left else ())


def show(view: SideBySide | Surroundings, offered: Sequence[str] = ()) -> None:
    """`offered` are the layouts to choose from, if they are more than the view's own."""
    data, medium = view.data, medium_of(view.data, sidebar.workspace(), thumbnails.SMALL)
    sides: _Sides = view.sides if isinstance(view, SideBySide) else {EUCLIDEAN: view}
    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {"label_visibility": "collapsed"}
        side = next(iter(sides))
        if len(offered or sides) > 1:
            layouts = {one: one for one in offered or sides}
            side = controls.segments("Layout", "layout", layouts, **look)
        by = controls.select("Color by", "color", _colorings(view, medium), width=250, **look)
        typed, hint = (
            state.text("search"),
            "Search by id, label or words" if data.media.holds_words else "Search by id or label",
        )
        controls.typed("Search", "search", typed, placeholder=hint, **look)
    atlas, sheet = _made(sides, medium)
    found = search_bags(data, typed) if typed.strip() else None
    selected = data.find(state.text("selected"))
    coloring = _coloring(view, side, by)

    def on_atlas(bags: Any) -> list[int]:
        return np.flatnonzero(np.isin(atlas.bags, bags)).tolist()

    marks: dict[str, Any] = {"selected": None, "references": [], "citers": []}
    if selected is not None and selected in atlas.bags:
        references, citers = _neighbors(view, side, selected)
        marks = {
            "selected": on_atlas([selected])[0],
            "references": on_atlas(references),
            "citers": on_atlas(citers),
        }
    with st.container(gap="xsmall"):
        rule = f".atlas .tile {{ background-image: url({sheet.picture.address}) }}" if sheet else ""
        markup.show(f"<style>{rule}</style>", "atlas-sheet")
        markup.show(_legend(view, medium, side, coloring, selected, marks, found), "atlas-legend")
        drawing = {
            "side": side,
            "grid": [atlas.columns, atlas.rows, medium.tile_ratio],
            "sheet": sheet and [sheet.columns, sheet.rows],
            "ids": [data.bag_ids[bag] for bag in atlas.bags],
            "texts": [medium.tile_text(bag) for bag in atlas.bags],
            "labels": [Medium.tile_text(medium, bag) for bag in atlas.bags],
            "cells": atlas.layouts[side].cells.tolist(),
            "classes": coloring.classes[atlas.bags].tolist(),
            "colors": coloring.colors,
            "found": None if found is None else on_atlas(found),
        }
        markup.run_script("neighbors/atlas.js", drawing | marks, "atlas")
    sample = f" A seeded sample of {len(atlas.bags):,} bags is drawn." * (
        len(atlas.bags) < len(data)
    )
    st.caption(
        "Drag to move; zoom with the buttons, or with Ctrl and the wheel, to see more bags. "
        f"{layout_note(atlas.layouts[side])}{sample} {coloring.note}"
    )
    if isinstance(view, SideBySide):
        _hubs(view, medium, side)
    display.csv_button(
        "Each bag's cell", lambda: atlas_table(view, atlas), display.file_name("atlas.csv")
    )


def _neighbors(view: SideBySide | Surroundings, side: str, bag: int) -> tuple[Any, Any]:
    """A bag's references and its citers, which only a classifier has."""
    if isinstance(view, Surroundings):
        return [other for other, _ in view.nearest(bag, _MARKED)], []
    near = view.explain(side, bag, other_ranks=False).neighbors
    return near["bag"][near["reference_rank"].notna()], near["bag"][near["citer_rank"].notna()]


def _made(sides: _Sides, medium: Medium) -> tuple[Atlas, thumbnails.Sheet | None]:
    workspace, seed = sidebar.workspace(), sidebar.settings().seed

    def make(_: object) -> tuple[Atlas, thumbnails.Sheet | None]:
        with ThreadPoolExecutor(1) as beside:
            sheet = beside.submit(medium.sheet, bags_on_atlas(len(medium.data), seed))
            atlas = lay_out(sides, workspace, seed, _WIDTH_OVER_HEIGHT / medium.tile_ratio)
            return atlas, sheet.result()

    spaces = [(name, side.space.key, side.kind) for name, side in sides.items()]
    key = key_of(sidebar.dataset_name(), "atlas", spaces, seed, medium.tile_ratio)
    title = f"Laying out {medium.data.name}"
    return gate.result("atlas", Request(key, title, make, QUICK, workspace.scope))


def _colorings(view: SideBySide | Surroundings, medium: Medium) -> dict[str, str]:
    """A label's own name is its key, as in released addresses, so the others start with a colon."""
    data = view.data
    ways = {":none": "No colors", ":labels": "Color by label"}
    if isinstance(view, SideBySide):
        ways[":errors"] = "Color by error"
    if data.groups:
        ways[":groups"] = "Color by group"
    if medium.tile_text(0):  # colors would only distract from pictures
        ways = {":labels": ways[":labels"]} | ways
    if not data.named_labels:
        del ways[":labels"]
    titles = zip(data.named_labels, data.shown_labels, strict=False)
    return ways | {name: f"Color only {title}" for name, title in titles}


def _coloring(view: SideBySide | Surroundings, side: str, by: str) -> _Coloring:
    data, classes = view.data, np.full(len(view.data), _UNCOLORED)
    if by in data.label_names or by == ":labels":
        one = by in data.label_names
        labels = (
            [data.label_names.index(by)] if one else frequent_labels(data, _MOST_COLORS).tolist()
        )
        labels.sort(key=lambda label: -data.labels[:, label].sum())
        for place, label in enumerate(labels):
            classes[data.labels[:, label]] = place
        titles = [data.shown_labels[label] for label in labels]
        note = "A bag with several of these labels has the color of the rarest." * (not one)
        note += " The other labels have no color." * (1 < len(labels) < data.n_labels)
        return _Coloring(classes, titles, list(map(palette.color, labels)), note)
    if by == ":errors" and isinstance(view, SideBySide):
        return _Coloring(
            mistakes_of(view, side).clip(max=2),
            ["no mistake", "1 mistake", "2 or more"],
            [palette.color(0), palette.color(1), palette.ACCENT],
            "A mistake is a missed or a false label. A training bag is left out of its own "
            "neighbors, but its labels went into the fit, so it errs less than a test bag would.",
        )
    if by == ":groups":
        numbers, names = pd.factorize(np.array(data.groups, object))
        are_few = len(names) <= len(palette.COLORS)
        note = f"The {len(names):,} groups share {len(palette.COLORS)} colors." * (not are_few)
        return _Coloring(
            numbers % len(palette.COLORS), list(names) * are_few, list(palette.COLORS), note
        )
    return _Coloring(classes, [], [])


def _legend(
    view: SideBySide | Surroundings,
    medium: Medium,
    side: str,
    coloring: _Coloring,
    selected: int | None,
    marks: dict[str, Any],
    found: Indices | None,
) -> str:
    parts = [
        f'<span class="chip" style="--label:{color}">{escape(title)}</span>'
        for title, color in zip(coloring.titles, coloring.colors, strict=False)
    ]
    if found is not None:
        parts.append(_found(view.data.bag_ids, found.tolist(), selected))
    if selected is None:
        parts.append("<small>Click a bag to mark its neighbors, and again to open it.</small>")
    else:
        name = f"#{escape(view.data.bag_ids[selected])}"
        pins = (
            f'<i class="pin {role}"></i> {counted(len(marks[f"{role}s"]), role)}'
            for role in ("reference", "citer")[: 1 + isinstance(view, SideBySide)]
        )
        parts.append(
            f'<span class="selection">{medium.preview(selected)} <b>{name}</b>: {", ".join(pins)}. '
            f"<button {opens(view, selected, side)}>Open it</button> "
            f"<button {markup.picks({'selected': None})}>Clear</button></span>"
        )
    return f'<div class="chips legend">{"".join(parts)}</div>'


def _found(ids: Sequence[str], found: list[int], selected: int | None) -> str:
    """Bags that share a tile's place are reached one by one."""
    place = found.index(selected) + 1 if selected in found else 0
    count = f"<b>Found: {f'{place:,} of ' * bool(place)}{len(found):,}.</b>"
    after = [ids[bag] for bag in [*found, *found][place : place + 1]]
    return count + "".join(
        f" <button {markup.picks({'selected': one})}>Next</button>" for one in after
    )


def _hubs(view: SideBySide, medium: Medium, side: str) -> None:
    table, each = hubs(view, side)
    display.section(f"Hubs: {side}", plain(hubs_note(table, each)))
    cards = (
        medium.card(
            hub.bag,
            action=markup.picks({"selected": view.data.bag_ids[hub.bag]}, scroll_to_top=True),
            footer=f"<small><b>{counted(hub.citers, 'citer')}</b>, of which "
            f"{percent(hub.agreeing / max(1, hub.citers))} share a label</small>",
        )
        for hub in table.head(_HUBS).itertuples()
    )
    markup.show(grid(cards, max(110, medium.card_width)), "hubs")
