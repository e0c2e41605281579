"""What goes wrong on the held-out bags: the confusions, and the bags behind one of them."""

from collections.abc import Iterator
from functools import cached_property, partial
from html import escape
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pandas as pd

from miml_core._runtime.wording import counted
from miml_core.explain import Confusion, HeldOut, Mistakes, SideBySide, blame, by_kind
from miml_core.views.blocks import Block, Cards, Heading, Table, Text, page_of
from miml_core.views.cards import medium_of
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import bar, beside, column_titles, grid, picks, ranking, row
from miml_core.views.charts import palette
from miml_core.views.gallery import MOST_RANKED, PAGE, SHOWN
from miml_core.views.neighbors import NeighborsView, opens


class Blamed(NamedTuple):
    """A bag, its fold's sides, and for each side that errs the instance and neighbor to blame."""

    bag: int
    near: SideBySide
    causes: dict[str, tuple[int, int]]


class MistakesView(NeighborsView[SideBySide]):
    @property
    def title(self) -> str:
        return f"What goes wrong in {self.near.data.name}"

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut.of(self.near)

    @cached_property
    def mistakes(self) -> Mistakes:
        data = self.near.data
        return Mistakes(data, self.held_out.results, self.with_detail(np.arange(len(data))))

    def _name(self, field: str) -> str:
        label = self.request.label_in(field, self.near.data)
        return "" if label is None else self.near.data.label_names[label]

    @cached_property
    def _counts(self) -> pd.DataFrame:
        """The confusions that concern the request's label, or else all."""
        counts, label = self.mistakes.counts, self._name("label")
        return counts.loc[[label in confusion for confusion in counts.index]] if label else counts

    @cached_property
    def side(self) -> str:
        return self.request.choice("under", self.held_out.results, list(self.held_out.results)[-1])

    @cached_property
    def confusion(self) -> Confusion:
        """The one that is asked for, or else the side's commonest."""
        asked = self._name("missed"), self._name("instead")
        counts = self._counts[self._counts[self.side] > 0]
        commonest = (part[self.side].idxmax() for part in by_kind(counts).values())
        return asked if any(asked) else next(commonest, asked)

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The bags that have this confusion on the side in view."""
        cases = self.mistakes.cases_of(self.confusion)
        return cases[cases["side"] == self.side]

    @cached_property
    def blamed(self) -> list[Blamed]:
        """Look for the causes in the bags of the request's page."""
        found, either = [], self.mistakes.cases_of(self.confusion)
        for case in self.cases[page_of(self.request.page, len(self.cases), PAGE)].itertuples():
            near, sides = self.near.on_fold(case.fold), either["side"][either["bag"] == case.bag]
            causes = {side: blame(near, side, case.bag, self.confusion) for side in sides}
            found.append(Blamed(case.bag, near, causes))
        return found

    def rows(self) -> pd.DataFrame:
        return self._counts.reset_index(allow_duplicates=True)

    def blocks(self) -> Iterator[Block]:
        ids, titles = self.near.data.bag_ids, list(map(self.mistakes.title, self._counts.index))
        yield Text(self.held_out.fault, "caution")
        yield Text(self.mistakes.describe(), "finding", "What goes wrong")
        table = self._counts.set_axis(titles).reset_index(names="Mistake")
        yield Cards(
            "confusions",
            lambda: grid(starmap(self._ranking, by_kind(self._counts).items()), 340),
            "Click a number on the page to see its bags. Scroll the lists for rarer mistakes.",
            place="Confusions",
            instead=partial(Table, table, "Confusions", is_cut=True),
        )
        if not self.blamed:
            yield Text("No held-out bag has such a mistake.", "info")
            return
        title = self.mistakes.title(self.confusion)
        yield Heading(f"“{title}” under {self.side}: {counted(len(self.cases), 'bag')}")
        about = "the part to blame, and its match in the misleading neighbor"
        yield Cards(
            "cases", partial(column_titles, "True labels", self.held_out.results, SHOWN, about)
        )
        for blamed in self.blamed:
            yield Cards("cases", partial(self._case, *blamed), place=f"Bag {ids[blamed.bag]}")
        rows = [
            (ids[bag], side, instance + 1, ids[neighbor])
            for bag, _, causes in self.blamed
            for side, (instance, neighbor) in causes.items()
        ]
        listed = pd.DataFrame(
            rows, columns=["Bag", "Side", "Instance to blame", "Misleading neighbor"]
        )
        yield Cards(
            "cases",
            str,
            "The part to blame is the one that, taken alone, speaks most for the labels in "
            "question. The misleading neighbor is the nearest that votes the wrong way. "
            f"{self.medium.legend}",
            instead=partial(Table, listed, "The bags"),
        )

    def _ranking(self, kind: str, counts: pd.DataFrame) -> str:
        rows, most = [], counts.max(axis=None)
        for (missed, instead), by_side in counts[:MOST_RANKED].iterrows():
            choices, cells = {"missed": missed, "instead": instead, "page": None}, ""
            for side, count in by_side.items():
                color = palette.ACCENT if count > by_side.iloc[0] else palette.color(0)
                button = f"<button {picks(choices | {'under': side})}>{count:,}</button>"
                cells += bar(0, count / most, color, button)
            rows.append(
                f'<tr class="{"selected" * ((missed, instead) == self.confusion)}" '
                f"{picks(choices | {'under': by_side.idxmax()})}>"
                f"<th>{escape(self.mistakes.title((missed, instead)))}</th>{cells}</tr>"
            )
        return ranking(f"Bags with a {kind}", counts, rows)

    def _case(self, bag: int, near: SideBySide, causes: dict[str, tuple[int, int]]) -> str:
        data, columns, opening = near.data, {}, partial(opens, near.data, bag, fold=near.fold + 1)
        for title in self.held_out.results:
            side = near.sides[title]
            medium = medium_of(side.experiment.data, side.experiment.workspace)
            columns[title] = medium.verdict(bag, side.predicted[near.test == bag][0])
            if title not in causes:
                columns[title] += "<small>This side does not make this mistake.</small>"
                continue
            instance, other = causes[title]
            action, faces = opening(title, other), ["", ""]
            if side.instances:
                parts = instance, side.instances.partners(bag, other)[instance]
                faces = [
                    medium.lit(one, Lights({n: [0]}, 0))
                    for one, n in zip((bag, other), parts, strict=True)
                ]
            cards = (
                medium.card(bag, f"part {instance + 1}", action=action, face=faces[0]),
                medium.card(other, "neighbor", data.labels[bag], action, face=faces[1]),
            )
            columns[title] += row(cards, SHOWN, medium.card_width)
        action = opening(self.side, correct=data.bag_ids[bag])
        correct = f'<button class="live" {action}>Correct its labels</button>'
        return beside(
            f'<div class="stack">{self.medium.card(bag, action=opening(self.side))}{correct}</div>',
            columns,
            SHOWN,
        )
