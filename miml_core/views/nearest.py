"""The nearest of all a set's bags, which takes no labels."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from miml_core.explain import Surroundings
from miml_core.views.blocks import Block, Cards, Table, page_of
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import case, row
from miml_core.views.neighbors import NeighborsView, opens

PAGE = 5
_SHOWN, _SHOWN_OF_ONE, _LISTED = 6, 18, 5


class NearestView(NeighborsView[Surroundings]):
    def rows(self) -> pd.DataFrame:
        table, data = self.near.table(self.request.r or _LISTED), self.near.data
        named = [data.bag_ids[bag] for bag in self.request.bags_in("bag", data)]
        return table[table["bag"].isin(named)] if named else table

    def notes(self) -> list[str]:
        return ["Without labels, these are the nearest bags under the Euclidean distance."]

    def _listed(self) -> Table:
        nearest = self.rows().groupby("bag", sort=False)["neighbor"].agg(", ".join)
        table = nearest.rename_axis("Bag").reset_index(name="Nearest")
        return Table(table, "The nearest bags", self.notes()[0], is_cut=True)

    def blocks(self) -> Iterator[Block]:
        request, data = self.request, self.near.data
        medium = medium_of(data, self.near.workspace, thumbnails.SMALL)
        named = request.bags_in("bag", data) or request.bags_in("show", data)

        def html(bag: int) -> str:
            nearest = self.near.nearest(bag, _SHOWN_OF_ONE if request.bag else _SHOWN)
            cards = (
                medium.card(other, f"{gap:.3g}", action=opens(data, other))
                for other, gap in nearest
            )
            return case(medium.card(bag, action=opens(data, bag)) + row(cards, _SHOWN), 1, _SHOWN)

        head = case("<h4>Bag</h4><h4>Nearest under the Euclidean distance</h4>", 1, _SHOWN, "head")
        caption = f"The number under a neighbor is the bag distance. {medium.legend}"
        yield Cards("cases", lambda: head)
        for bag in named or range(len(data))[page_of(request.page, len(data), PAGE)]:
            yield Cards("cases", partial(html, bag), place=f"Bag {data.bag_ids[bag]}")
        yield Cards("cases", str, caption, instead=self._listed)
