"""An opened bag among its neighbors: pointing at a part of it, and finding that part elsewhere."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

import pandas as pd

from miml_core.explain import InstanceSpace
from miml_core.views.blocks import Cards, Table
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import Medium, picks, row
from miml_core.views.requests import NeighborsRequest
from miml_core.views.what_if import UNDONE, WhatIf

COLUMNS = 4
_FOUND, _MOST_POINTED = 12, 36
_HINT = (
    "<small><b>Point at a part</b> to light its match in each neighbor. "
    '<span class="live">Click it, or tap twice, to find it elsewhere.</span></small>'
)


def chosen_part(request: NeighborsRequest, size: int) -> int | None:
    """Give the index of the instance that the request asks about, in a bag of this size."""
    if request.part is None:
        return None
    if request.part > size:
        raise request.error("part", f"This bag's instances are 1 to {size:,}.")
    return request.part - 1


@dataclass(frozen=True)
class Stage:
    """A bag beside its neighbors, on those sides that cut it into the same instances.

    Attributes
    ----------
    medium : Medium
        It draws the bag itself.
    spaces : mapping
        By title, the metric of each of those sides that keeps the bags' instances.
    chosen : int or None
        The instance that is looked for in the whole set.
    off : sequence of int
        The instances that are switched off.
    visible : slice
        The instances that are listed under the bag.
    side : str or None
        The side that a click on a part chooses, if the other one has other parts.
    """

    medium: Medium
    bag: int
    spaces: Mapping[str, InstanceSpace]
    chosen: int | None
    off: Sequence[int] = ()
    visible: slice | None = None
    side: str | None = None

    @cached_property
    def _small(self) -> Medium:
        return medium_of(self.medium.data, self.medium.workspace, thumbnails.SMALL)

    @cached_property
    def _opening(self) -> int:
        if self.chosen is None and self.spaces:
            return [*self.spaces.values()][-1].most_telling(self.bag)
        return self.chosen or 0

    @property
    def _listed(self) -> range:
        return range(self.medium.data.sizes[self.bag])[self.visible or slice(_MOST_POINTED)]

    @cached_property
    def _parts(self) -> list[int]:
        """The instances that can be pointed at. Of a large bag, all would make the page heavy."""
        first = range(self.medium.data.sizes[self.bag])[:_MOST_POINTED]
        return sorted({*first, *self._listed, self._opening})

    def _handle(self, instance: int) -> str:
        choices = {"instance": None if instance == self.chosen else instance + 1}
        action = picks(choices | {"side": self.side} if self.side else choices)
        return f'data-lights="{instance}" {action}' if self.spaces else ""

    def neighbor(
        self,
        side: str,
        bag: int,
        distance: str,
        action: str,
        footer: str = "",
        *,
        selected: bool = False,
    ) -> str:
        """Draw a neighbor's card, in which each part of the query lights its nearest instance."""
        data, face = self.medium.data, ""
        if side in self.spaces:
            partners, lit_by = self.spaces[side].partners(self.bag, bag).tolist(), defaultdict(list)
            for instance in self._parts:
                lit_by[partners[instance]].append(instance)
            face = self._small.lit(bag, Lights(lit_by, self._opening))
        truth = data.labels[self.bag] if data.labelled[self.bag] else None
        return self._small.card(
            bag, distance, truth, action, selected=selected, footer=footer, face=face
        )

    def row(self, cards: Iterable[str]) -> str:
        return row(cards, COLUMNS, self.medium.card_width * 3 // 4)

    def cards(self, neighbors: Callable[[], str], what_if: WhatIf | None = None) -> Cards:
        """Set the bag beside the HTML of its `neighbors`. With `what_if`, it has switches."""
        switch, state = (what_if.switch, what_if.state) if what_if else (None, "")
        medium, data = self.medium, self.medium.data

        def html() -> str:
            lights = Lights({n: [n] for n in self._parts}, self._opening, self._handle, self.off)
            query = medium.card(self.bag, face=medium.lit(self.bag, lights))
            parts = medium.parts(self.bag, self._listed, lights, switch)
            details = f"<small>{escape(data.details_of(self.bag))}</small>"
            look = "stage half" if self.side else "stage"
            return (
                f'<div class="{look}"><div class="query stack" {state}>{query}{details}'
                f"{_HINT if self.spaces else ''}{parts}</div>"
                f'<div class="around">{self._elsewhere()}{neighbors()}</div></div>'
            )

        place = f"Query {data.bag_ids[self.bag]}, neighbors"
        return Cards("neighbors", html, place=place, instead=self._found_as_table)

    def _found(self) -> dict[str, pd.DataFrame]:
        if self.chosen is None:
            return {}
        return {
            side: space.nearest(self.bag, self.chosen, _FOUND)
            for side, space in self.spaces.items()
        }

    def found(self) -> pd.DataFrame:
        """List each side's nearest instances, by their bags' ids and their numbers from 1."""
        ids = self.medium.data.bag_ids
        rows = [
            (side.lower(), ids[bag], instance + 1, distance)
            for side, nearest in self._found().items()
            for bag, instance, distance in nearest.itertuples(index=False)
        ]
        return pd.DataFrame(rows, columns=["metric", "bag", "instance", "distance"])

    def _found_as_table(self) -> Table:
        data, table = self.medium.data, self.found().rename(columns={"metric": "side"})
        bags = list(map(data.bag_ids.index, table["bag"]))
        table = table.assign(
            distance=table["distance"].map("{:.4g}".format),
            labels=["; ".join(data.labels_of(bag)) for bag in bags],
            content=list(map(data.media.quote, bags, table["instance"] - 1)),
        )
        about = "Of the whole set, these instances are nearest to the chosen part."
        return Table(table.dropna(axis=1).rename(columns=str.title), "The nearest instances", about)

    def _elsewhere(self) -> str:
        medium, html = self.medium, ""
        for side, nearest in self._found().items():
            cards = []
            for bag, instance, distance in nearest.itertuples(index=False):
                opened = {"bag": medium.data.bag_ids[bag], "pair": None, "instance": instance + 1}
                action = picks(UNDONE | opened, scroll_to_top=True)
                face = medium.instance_face(bag, instance)
                cards.append(medium.card(bag, f"{distance:.3g}", action=action, face=face))
            html += f"<h4>{escape(side)}</h4>{row(cards, _FOUND // 2, medium.card_width * 3 // 4)}"
        if self.chosen is None or not html:
            return ""
        return (
            '<div class="elsewhere"><div class="title"><h4>Where else is this?</h4><small>The '
            f"parts of all bags that are nearest to no. {self.chosen + 1}. Click one to open "
            f'its bag.</small><button class="live" {picks({"instance": None})}>Close</button></div>'
            f"{html}</div>"
        )
