"""The bags themselves as a map, and the hubs among them."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from miml_core._runtime.wording import counted, percent
from miml_core.datasets import Indices, frequent_labels, search_bags
from miml_core.explain import (
    EUCLIDEAN,
    Atlas,
    Side,
    SideBySide,
    Surroundings,
    atlas_table,
    bags_on_atlas,
    hubs,
    lay_out,
    mistakes_of,
)
from miml_core.views.blocks import Block, Cards, Heading, Map, Table, Text, sentences
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import Medium, grid, picks
from miml_core.views.charts import palette
from miml_core.views.neighbors import NeighborsView, opens

_WIDTH_OVER_HEIGHT = 2.1
_MOST_COLORS, _HUBS, _MARKED = 8, 8, 10
_UNCOLORED = -1


@dataclass(frozen=True)
class _Coloring:
    """`classes` has each bag's place among `titles` and `colors`, or `_UNCOLORED`."""

    classes: Indices
    titles: list[str]
    colors: list[str]
    note: str = ""


class AtlasView(NeighborsView[SideBySide | Surroundings]):
    @property
    def title(self) -> str:
        return f"Atlas of {self.near.data.name}"

    @property
    def sides(self) -> Mapping[str, Side | Surroundings]:
        return self.near.sides if isinstance(self.near, SideBySide) else {EUCLIDEAN: self.near}

    @property
    def side(self) -> str:
        return self.request.choice("side", self.sides)

    @cached_property
    def medium(self) -> Medium:
        owner = self.near.experiment if isinstance(self.near, SideBySide) else self.near
        return medium_of(self.near.data, owner.workspace, thumbnails.SMALL)

    @cached_property
    def laid_out(self) -> tuple[Atlas, thumbnails.Sheet | None]:
        """Lay the bags out and make their pictures, both of which the workspace keeps."""
        medium, seed = self.medium, self.request.seed_for(self.near.data)
        with ThreadPoolExecutor(1) as beside:
            sheet = beside.submit(medium.sheet, bags_on_atlas(len(medium.data), seed))
            shape = _WIDTH_OVER_HEIGHT / medium.tile_ratio
            return lay_out(self.sides, medium.workspace, seed, shape), sheet.result()

    def rows(self) -> pd.DataFrame:
        return atlas_table(self.near, self.laid_out[0])

    def notes(self) -> list[str]:
        return [f"{side}: {self._faithfulness(side)}" for side in self.sides]

    def _faithfulness(self, side: str) -> str:
        layout = self.laid_out[0].layouts[side]
        return (
            f"{percent(layout.kept)} of a bag's "
            f"{counted(layout.neighbors, 'true nearest neighbor')} are among the "
            f"{counted(layout.close, 'bag')} around it in the atlas; by chance, "
            f"{percent(layout.by_chance)}."
        )

    def colorings(self) -> dict[str, str]:
        """List the ways to color. A label's name is one, so the others start with a colon."""
        data, ways = self.near.data, {":none": "No colors"}
        if data.named_labels:
            ways[":labels"] = "Color by label"
            if self.medium.tile_text(0):  # Colors would only distract from pictures.
                ways = dict(reversed(ways.items()))
        if isinstance(self.near, SideBySide):
            ways[":errors"] = "Color by error"
        if data.groups:
            ways[":groups"] = "Color by group"
        titles = zip(data.named_labels, data.shown_labels, strict=False)
        return ways | {name: f"Color only {title}" for name, title in titles}

    def _coloring(self) -> _Coloring:
        data, by = self.near.data, self.request.choice("color", self.colorings())
        if by == ":errors" and isinstance(self.near, SideBySide):
            return _Coloring(
                mistakes_of(self.near, self.side).clip(max=2),
                ["no mistake", "1 mistake", "2 or more"],
                [palette.color(0), palette.color(1), palette.ACCENT],
                "A mistake is a missed or a false label. A training bag is left out of its own "
                "neighbors, but its labels went into the fit, so it errs less than a test bag.",
            )
        if by == ":groups":
            numbers, names = pd.factorize(np.array(data.groups, object))
            colors = list(palette.COLORS)
            if len(names) <= len(colors):
                return _Coloring(numbers, list(names), colors)
            note = f"The {len(names):,} groups share {len(colors)} colors."
            return _Coloring(numbers % len(colors), [], colors, note)
        labels, note = [data.label_names.index(by)] if by in data.label_names else [], ""
        if by == ":labels":
            labels = frequent_labels(data, _MOST_COLORS).tolist()
            note = "A bag with several of these labels has the color of the rarest."
            if len(labels) < data.n_labels:
                note += " The other labels have no color."
        labels.sort(key=lambda label: -data.labels[:, label].sum())
        classes = np.full(len(data), _UNCOLORED)
        for place, label in enumerate(labels):
            classes[data.labels[:, label]] = place
        titles = [data.shown_labels[label] for label in labels]
        return _Coloring(classes, titles, list(map(palette.color, labels)), note)

    def _marked(self, selected: int) -> dict[str, ArrayLike]:
        """Give a bag's references, and its citers, which only a classifier has."""
        if isinstance(self.near, Surroundings):
            return {"reference": [other for other, _ in self.near.nearest(selected, _MARKED)]}
        rows = self.near.explain(self.side, selected, other_ranks=False).neighbors
        return {role: rows["bag"][rows[f"{role}_rank"].notna()] for role in ("reference", "citer")}

    def blocks(self) -> Iterator[Block]:
        data, medium, (atlas, sheet) = self.near.data, self.medium, self.laid_out
        coloring, words = self._coloring(), (self.request.search or "").strip()
        found = search_bags(data, words).tolist() if words else None
        selected = next(iter(self.request.bags_in("selected", data)), None)

        def on_atlas(bags: ArrayLike) -> list[int]:
            return np.flatnonzero(np.isin(atlas.bags, bags)).tolist()

        marked = {} if selected is None else self._marked(selected)
        pins = {role: on_atlas(bags) for role, bags in marked.items()}
        drawing = {
            "side": self.side,
            "grid": [atlas.columns, atlas.rows, medium.tile_ratio],
            "sheet": sheet and [sheet.columns, sheet.rows, sheet.picture.address],
            "ids": [data.bag_ids[bag] for bag in atlas.bags],
            "texts": list(map(medium.tile_text, atlas.bags)),
            "labels": [Medium.tile_text(medium, bag) for bag in atlas.bags],
            "cells": atlas.layouts[self.side].cells.tolist(),
            "classes": coloring.classes[atlas.bags].tolist(),
            "colors": coloring.colors,
            "found": found and on_atlas(found),
            "selected": None if selected is None else next(iter(on_atlas(selected)), None),
            "references": pins.get("reference", []),
            "citers": pins.get("citer", []),
        }
        yield Cards(
            "atlas-legend", lambda: self._legend(coloring, found, selected, pins), place="Legend"
        )
        yield Map(drawing, "Drag to move; zoom with the buttons, or with Ctrl and the wheel.")
        sample = f"A seeded sample of {len(atlas.bags):,} bags is drawn."
        about = [f"{self.side}:", self._faithfulness(self.side), coloring.note]
        yield Text(sentences(*about, sample if len(atlas.bags) < len(data) else ""))
        if isinstance(self.near, SideBySide):
            yield from self._hubs(*hubs(self.near, self.side))

    def _legend(
        self,
        coloring: _Coloring,
        found: list[int] | None,
        selected: int | None,
        pins: Mapping[str, list[int]],
    ) -> str:
        data = self.near.data
        html = "".join(
            f'<span class="chip" style="--label:{color}">{escape(title)}</span>'
            for title, color in zip(coloring.titles, coloring.colors, strict=False)
        )
        if found is not None:
            place = found.index(selected) + 1 if selected in found else 0
            html += f"<b>Found: {f'{place:,} of ' if place else ''}{len(found):,}.</b>"
            if found:  # Bags that share a tile's place are reached one by one.
                following = data.bag_ids[found[place % len(found)]]
                html += f" <button {picks({'selected': following})}>Next</button>"
        if selected is None:
            html += (
                '<small class="live">Click a bag to mark its neighbors, twice to open it.</small>'
            )
        else:
            counts = (
                f'<i class="pin {role}"></i> {counted(len(bags), role)}'
                for role, bags in pins.items()
            )
            html += (
                f'<span class="selection">{self.medium.preview(selected)} '
                f"<b>#{escape(data.bag_ids[selected])}</b>: {', '.join(counts)}. "
                f"<button {opens(data, selected, self.side)}>Open it</button> "
                f"<button {picks({'selected': None})}>Clear</button></span>"
            )
        return f'<div class="chips legend">{html}</div>'

    def _hubs(self, table: pd.DataFrame, each: int) -> Iterator[Block]:
        ids, top, uncited = self.near.data.bag_ids, table.head(_HUBS), (table["citers"] == 0).sum()
        yield Heading(
            f"Hubs: {self.side}",
            f"Each training bag cites its {each} nearest, so the average bag has "
            f"{counted(each, 'citer')}. The top hub has {table['citers'].max():,}; bags with none: "
            f"{uncited:,}. As a reference, a hub votes for very many bags, also where its labels "
            "are not theirs. As a citer, every bag votes equally often, which is why citers help.",
        )
        cards = (
            self.medium.card(
                hub.bag,
                action=picks({"selected": ids[hub.bag]}, scroll_to_top=True),
                footer=f"<small><b>{counted(hub.citers, 'citer')}</b>, of which "
                f"{percent(hub.agreeing / max(1, hub.citers))} share a label</small>",
            )
            for hub in top.itertuples()
        )
        listed = pd.DataFrame({"Bag": [ids[bag] for bag in top["bag"]], "Citers": top["citers"]})
        width = max(110, self.medium.card_width)
        yield Cards(
            "hubs", lambda: grid(cards, width), place="Hubs", instead=lambda: Table(listed, "Hubs")
        )
