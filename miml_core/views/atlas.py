"""The bags themselves as a map, and the hubs among them."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from html import escape
from itertools import chain

import numpy as np
import pandas as pd

from miml_core._runtime.wording import counted, percent
from miml_core.datasets import Indices, detail_classes, frequent_labels, search_bags
from miml_core.explain import (
    EUCLIDEAN,
    Atlas,
    Side,
    SideBySide,
    Surroundings,
    bags_on_atlas,
    hubs,
    lay_out,
    mistakes_of,
)
from miml_core.views.blocks import Block, Cards, Heading, Map, Table, Text, sentences
from miml_core.views.cards import thumbnails
from miml_core.views.cards.medium import Medium, grid, picks
from miml_core.views.charts import palette
from miml_core.views.neighbors import NeighborsView, opens

_WIDTH_OVER_HEIGHT = 2.1
_MOST_COLORS, _HUBS, _MARKED = 8, 8, 10
_ROLES = {"reference": "References", "citer": "Citers", "found": "Found"}


class AtlasView(NeighborsView[SideBySide | Surroundings]):
    pixels = thumbnails.SMALL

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
    def laid_out(self) -> tuple[Atlas, thumbnails.Sheet | None]:
        """Lay the bags out and make their pictures, at the same time."""
        medium, seed = self.medium, self.request.seed_for(self.near.data)
        with ThreadPoolExecutor(1) as beside:
            sheet = beside.submit(medium.sheet, bags_on_atlas(len(medium.data), seed))
            shape = _WIDTH_OVER_HEIGHT / medium.tile_ratio
            return lay_out(self.sides, medium.workspace, seed, shape), sheet.result()

    @cached_property
    def marks(self) -> dict[str, list[int]]:
        """The selection: the "selected" bag, its neighbors by role, and those that are "found"."""
        near, request, marks = self.near, self.request, {}
        for bag in request.bags_in("selected", near.data):
            marks["selected"] = [bag]
            if isinstance(near, Surroundings):
                marks["reference"] = [other for other, _ in near.nearest(bag, _MARKED)]
            else:
                rows = near.explain(self.side, bag, other_ranks=False).neighbors
                for role in ("reference", "citer"):
                    marks[role] = rows.dropna(subset=f"{role}_rank")["bag"].tolist()
        if request.search or request.area:
            found = search_bags(near.data, request.search or "")
            marks["found"] = (
                np.intersect1d(found, self._in_area()) if request.area else found
            ).tolist()
        return marks

    def _in_area(self) -> Indices:
        try:
            low, high = np.sort(
                np.array(str(self.request.area).split(","), int).reshape(2, 2), axis=0
            )
        except (ValueError, OverflowError):
            raise self.request.error("area", "Give two cells, as in 1,1,9,5.") from None
        atlas = self.laid_out[0]
        cells = atlas.cells[self.side] + 1
        return atlas.bags[((low <= cells) & (cells <= high)).all(axis=1)]

    def rows(self) -> pd.DataFrame:
        """Give the selected bags with their labels and details, or else each bag's cell."""
        data, bags = self.near.data, list(dict.fromkeys(chain(*self.marks.values())))
        if not self.marks:
            atlas = self.laid_out[0]
            return pd.DataFrame(
                [
                    (side.lower(), data.bag_ids[bag], *cell + 1)
                    for side, cells in atlas.cells.items()
                    for bag, cell in zip(atlas.bags, cells, strict=True)
                ],
                columns=["view", "bag", "column", "row"],
            )
        named = [(data.bag_ids[bag], "; ".join(data.labels_of(bag))) for bag in bags]
        return pd.concat(
            [pd.DataFrame(named, bags, ["bag", "labels"]), data.details.loc[bags]], axis=1
        )

    def notes(self) -> list[str]:
        return self.laid_out[0].notes

    @cached_property
    def _details(self) -> dict[str, pd.Series]:
        data = self.near.data
        groups = (
            {":groups": pd.Series(data.groups, name="group", dtype="category")}
            if data.groups
            else {}
        )
        return {f"detail:{name}": own for name, own in detail_classes(data).items()} | groups

    def colorings(self) -> dict[str, str]:
        """List the ways to color. A label's name is one, so the others have a colon."""
        data, ways = self.near.data, {":none": "No colors"}
        if data.named_labels:
            ways[":labels"] = "Color by label"
            if self.medium.tile_text(0):  # Colors would only distract from pictures.
                ways = dict(reversed(ways.items()))
        ways |= {key: f"Color by {classes.name}" for key, classes in self._details.items()}
        if isinstance(self.near, SideBySide):
            ways[":errors"] = "Color by error"
        titles = zip(data.named_labels, data.shown_labels, strict=False)
        return ways | {name: f"Color only {title}" for name, title in titles}

    def _coloring(self) -> tuple[Indices, dict[int, str], str]:
        """Give each bag's number in the palette or else -1, the numbers' titles, and a note."""
        data, by = self.near.data, self.request.choice("color", self.colorings())
        if by == ":errors" and isinstance(self.near, SideBySide):
            return (
                np.array([0, 1, 3])[mistakes_of(self.near, self.side).clip(max=2)],
                {0: "no mistake", 1: "1 mistake", 3: "2 or more"},
                "A mistake is a missed or a false label. A training bag is left out of its own "
                "neighbors, but its labels went into the fit, so it errs less than a test bag.",
            )
        if by in self._details:
            classes = self._details[by].cat
            if len(classes.categories) <= len(palette.COLORS):
                return classes.codes.to_numpy(), dict(enumerate(classes.categories)), ""
            return classes.codes.to_numpy(), {}, "There are too many values for a color each."
        labels, note = [data.label_names.index(by)] if by in data.label_names else [], ""
        if by == ":labels":
            labels = frequent_labels(data, _MOST_COLORS).tolist()
            note = "A bag with several of the legend's labels has the color of the rarest."
        numbers = np.full(len(data), -1)
        for label in sorted(labels, key=lambda label: -data.labels[:, label].sum()):
            numbers[data.labels[:, label]] = label
        return numbers, {label: data.shown_labels[label] for label in labels}, note

    def blocks(self) -> Iterator[Block]:
        data, medium, (atlas, sheet) = self.near.data, self.medium, self.laid_out
        numbers, titles, note = self._coloring()
        drawing = {
            "side": self.side,
            "grid": [atlas.columns, atlas.rows, medium.tile_ratio],
            "sheet": sheet and [sheet.columns, sheet.rows, sheet.picture.address],
            "ids": [data.bag_ids[bag] for bag in atlas.bags],
            "texts": list(map(medium.tile_text, atlas.bags)),
            "labels": [Medium.tile_text(medium, bag) for bag in atlas.bags],
            "cells": atlas.cells[self.side].tolist(),
            "classes": numbers[atlas.bags].tolist(),
            "colors": palette.COLORS,
            "marks": {
                role: np.flatnonzero(np.isin(atlas.bags, bags)).tolist()
                for role, bags in self.marks.items()
            },
        }
        yield Cards("atlas-legend", partial(self._legend, titles), place="Legend")
        yield Map(
            drawing,
            "Drag to move, and drag with Shift to select. Zoom with the buttons, or with Ctrl and "
            "the wheel. A tile may stand for several bags, and the number in a pin counts those "
            "that are marked.",
        )
        sample = f"A seeded sample of {len(atlas.bags):,} bags is drawn."
        yield Text(sentences(*self.notes(), note, sample if len(atlas.bags) < len(data) else ""))
        if isinstance(self.near, SideBySide):
            yield from self._hubs(*hubs(self.near, self.side))

    def _legend(self, titles: Mapping[int, str]) -> str:
        data, found = self.near.data, self.marks.get("found")
        html = "".join(
            f'<span class="chip" style="--label:{palette.color(number)}">{escape(title)}</span>'
            for number, title in titles.items()
        )
        for role, bags in self.marks.items():
            if role == "selected":
                html += (
                    f'<span class="selection">{self.medium.preview(bags[0])} '
                    f"<b>#{escape(data.bag_ids[bags[0]])}</b> "
                    f"<button {opens(data, bags[0], self.side)}>Open it</button></span>"
                )
            else:
                html += f'<span><i class="pin {role}"></i> {_ROLES[role]}: {len(bags):,}</span>'
        if found:  # Bags that share a tile's place are reached one by one.
            [last] = self.marks.get("selected", [-1])
            following = next((bag for bag in found if bag > last), found[0])
            html += f"<button {picks({'selected': data.bag_ids[following]})}>Next found</button>"
        if self.marks:
            html += f"<button {picks(dict.fromkeys(['selected', 'search', 'area']))}>Clear</button>"
        else:
            html += (
                '<small class="live">Click a bag to mark its neighbors, twice to open it.</small>'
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
