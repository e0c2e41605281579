"""The nearest of all a set's bags, which takes no labels."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd

from miml_core.datasets import Indices
from miml_core.explain import EUCLIDEAN, Surroundings
from miml_core.views.blocks import Block, Cards, Table, page_of
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import case, column_titles, row
from miml_core.views.gallery import PAGE
from miml_core.views.neighbors import NeighborsView, opens
from miml_core.views.parts import Stage, chosen_part

_SHOWN, _SHOWN_OF_ONE, _LISTED = 6, 12, 5


class NearestView(NeighborsView[Surroundings]):
    pixels = thumbnails.SMALL

    @cached_property
    def cases(self) -> Indices:
        return self.with_detail(np.arange(len(self.near.data)))

    @cached_property
    def _stage(self) -> Stage:
        near = self.near
        [bag] = self.request.bags_in("bag", near.data)
        chosen = chosen_part(self.request, near.data.sizes[bag])
        return Stage(medium_of(near.data, near.workspace), bag, {EUCLIDEAN: near.instances}, chosen)

    def rows(self) -> pd.DataFrame:
        if self.request.part:
            return self._stage.found()
        table, data = self.near.table(self.request.r or _LISTED), self.near.data
        bags = self.request.bags_in("bag", data) or self.cases
        return table[table["bag"].isin(np.take(data.bag_ids, bags))]

    def notes(self) -> list[str]:
        return ["Without labels, these are the nearest bags under the Euclidean distance."]

    def _listed(self) -> Table:
        nearest = self.rows().groupby("bag", sort=False)["neighbor"].agg(", ".join)
        table = nearest.rename_axis("Bag").reset_index(name="Nearest")
        return Table(table, "The nearest bags", self.notes()[0], is_cut=True)

    def _neighbors_of_one(self) -> str:
        stage, data = self._stage, self.near.data
        cards = (
            stage.neighbor(EUCLIDEAN, other, f"{gap:.3g}", opens(data, other))
            for other, gap in self.near.nearest(stage.bag, _SHOWN_OF_ONE)
        )
        return f"<h4>Nearest under the Euclidean distance</h4>{stage.row(cards)}"

    def blocks(self) -> Iterator[Block]:
        request, data, medium = self.request, self.near.data, self.medium

        def html(bag: int) -> str:
            cards = (
                medium.card(other, f"{gap:.3g}", action=opens(data, other))
                for other, gap in self.near.nearest(bag, _SHOWN)
            )
            return case(medium.card(bag, action=opens(data, bag)) + row(cards, _SHOWN), 1, _SHOWN)

        if request.bag:
            yield self._stage.cards(self._neighbors_of_one)
        else:
            yield Cards(
                "cases",
                partial(
                    column_titles,
                    "Bag",
                    [EUCLIDEAN],
                    _SHOWN,
                    "the nearest bags, with their distances",
                ),
            )
            visible = page_of(request.page, len(self.cases), PAGE)
            for bag in request.bags_in("show", data) or self.cases[visible].tolist():
                yield Cards("cases", partial(html, bag), place=f"Bag {data.bag_ids[bag]}")
        caption = f"The bold number is the distance between the two bags. {medium.legend}"
        yield Cards("cases", str, caption, instead=None if request.part else self._listed)
