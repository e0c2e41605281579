"""One bag in depth: its neighbors, why one of them is near, and what they did to the answer."""

from collections.abc import Iterator
from functools import cached_property, partial
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import counted, nth_nearest
from miml_core.explain import EUCLIDEAN, USUAL_SPECS, Explanation, SideBySide
from miml_core.neighbors import as_distance
from miml_core.views.blocks import Block, Cards, Heading, Table, Text
from miml_core.views.cards import match, medium_of, thumbnails
from miml_core.views.cards.answer_table import MOST_LABELS, answer_table
from miml_core.views.cards.medium import Medium, row
from miml_core.views.neighbors import NeighborsView, opens
from miml_core.views.what_if import WhatIf

_MOST_CARDS = 60
_COLUMNS = {
    "metric": "Side",
    "neighbor": "Neighbor",
    "neighbor_labels": "Labels",
    "distance": "Distance",
    "reference_rank": "Reference no.",
    "citer_rank": "Cites it as no.",
    "votes": "Votes",
    "other_rank": "Rank on the other side",
}


class Neighbor(NamedTuple):
    """A row of an explanation's neighbors. A rank that it lacks is missing, as pandas has it."""

    bag: int
    distance: float
    reference_rank: int
    citer_rank: int
    other_rank: int

    @property
    def roles(self) -> str:
        roles = []
        if pd.notna(self.reference_rank):
            roles.append(f"{nth_nearest(self.reference_rank)} reference")
        if pd.notna(self.citer_rank):
            roles.append(f"cites this bag as its {nth_nearest(self.citer_rank)}")
        return "; ".join(roles)


def _neighbors_in(rows: pd.DataFrame) -> list[Neighbor]:
    return list(map(Neighbor._make, rows.reindex(columns=Neighbor._fields).itertuples(index=False)))


class BagView(NeighborsView[SideBySide]):
    @cached_property
    def bag(self) -> int:
        return self.request.bags_in("bag", self.near.data)[0]

    @cached_property
    def medium(self) -> Medium:
        return medium_of(self.near.data, self.near.experiment.workspace, thumbnails.SMALL)

    @cached_property
    def what_if(self) -> WhatIf:
        near, experiment = self.near, self.near.ends[0].experiment
        for name in ("without", "flip"):
            if getattr(self.request, name) and not near.has_same_bags:
                raise self.request.error(name, "This needs the same bags on both sides.")
        models = {title: partial(side.answer, self.bag) for title, side in near.sides.items()}
        keys = [(title, side.experiment.key, side.entry.key) for title, side in near.sides.items()]
        medium = medium_of(experiment.data, experiment.workspace)
        return WhatIf(self.request, medium, self.bag, models.copy, key_of(keys, near.fold))

    @cached_property
    def _whole(self) -> dict[str, Explanation]:
        return {side: self.near.explain(side, self.bag) for side in self.near.sides}

    @cached_property
    def _now(self) -> dict[str, Explanation]:
        """Explain the bag on each side, without the instances that are off."""
        off = self.what_if.off
        return (
            {side: self.near.explain(side, self.bag, off) for side in self._whole}
            if off
            else self._whole
        )

    @property
    def side(self) -> str:
        """Name the side whose match and votes are shown."""
        sides = self.near.sides
        return self.request.choice(
            "side", sides, self.request.choice("under", sides, list(sides)[-1])
        )

    def neighbors_by_id(self) -> dict[str, Neighbor]:
        neighbors = _neighbors_in(self._now[self.side].neighbors)
        return {self.near.data.bag_ids[neighbor.bag]: neighbor for neighbor in neighbors}

    def rows(self) -> pd.DataFrame:
        return self.near.neighbor_table([self.bag], self.what_if.off).assign(
            fold=self.near.fold + 1
        )

    def notes(self) -> list[str]:
        return self.what_if.notes()

    def blocks(self) -> Iterator[Block]:
        yield self.heading()
        yield self.face()
        yield from self.answers()
        if self.near.has_same_bags:
            yield self.what_if.switches()
            yield from self.what_if.findings()
        yield Heading("Why this neighbor?")
        yield from self.chosen_match()
        yield from self.neighbors()
        yield from self.votes(self.side)
        yield Cards("", str, more=self.everything, invitation="All matches and votes")

    def everything(self, most_matches: int | None = None) -> Iterator[Block]:
        """Yield what a web page holds of the bag, since it cannot ask for one match at a time."""
        yield from self.answers()
        yield Heading("Why this neighbor?")
        for side, explanation in self._now.items():
            references = explanation.neighbors.dropna(subset="reference_rank")[:most_matches]
            for number, neighbor in enumerate(_neighbors_in(references)):
                yield self._match(side, neighbor, is_open=not number and side == self.side)
        yield from self.neighbors()
        for side in self._now:
            yield from self.votes(side)

    def heading(self) -> Heading:
        kind = "Test bag" if self.near.is_test(self.bag) else "Training bag"
        return Heading(f"{kind} {self.near.data.bag_ids[self.bag]}")

    def face(self) -> Cards:
        return Cards("query", lambda: f'<div class="card query">{self.medium.face(self.bag)}</div>')

    def answers(self) -> Iterator[Block]:
        whole = self._whole
        yield self.what_if.answers(
            {side: (now.predicted, whole[side].predicted) for side, now in self._now.items()}
        )
        if not self.near.is_test(self.bag):
            yield Text(
                "It is left out of its own neighbors, but the metric and the weights were fitted "
                "with its labels, so this prediction is no test."
            )
        yield Text(self.near.data.bag_notes.get(self.bag, ""), "caution")

    def chosen_match(self) -> Iterator[Block]:
        neighbors = self.neighbors_by_id()
        yield self._match(self.side, neighbors[self.request.choice("pair", neighbors)])

    def _match(self, title: str, neighbor: Neighbor, is_open: bool | None = None) -> Cards:
        """Draw a neighbor's matches and their sum. With `is_open`, that is under its name."""
        side, ids = self.near.sides[title], self.near.data.bag_ids
        kind, pair, off = as_distance(side.kind), (self.bag, neighbor.bag), [self.what_if.off, []]
        # A citer measures from itself, which matters for a one-way distance.
        if pd.isna(neighbor.reference_rank) and not kind.symmetric:
            pair, off = (neighbor.bag, self.bag), off[::-1]
        matching = side.matching(pair, off)
        rule = f"{title}. {kind.title}, from bag {ids[pair[0]]} to bag {ids[pair[1]]}. {kind.rule}"
        if most := self.near.experiment.settings.summarize:
            rule += f" Only each bag's summary is matched: at most {counted(most, 'instance')}."
        total = matching.arithmetic()
        if self.what_if.off:
            total += f"; with every instance it was {side.matching(pair).distance:.4g}"
        name = f"{title}: #{ids[neighbor.bag]}, {neighbor.roles}"

        def html() -> str:
            place = escape(f"Query {ids[self.bag]}, {name}")
            drawn = match.html(side, pair, matching)
            drawn += f'<p class="finding">{escape(rule)}</p>'
            drawn += f'<pre data-place="{place}">{escape(total)}</pre>'
            if is_open is None:
                return drawn
            return (
                f'<details data-neighbor="{escape(ids[neighbor.bag])}" data-of="{escape(title)}"'
                f"{' open' if is_open else ''}><summary>{escape(name)}</summary>{drawn}</details>"
            )

        return Cards("matches", html, instead=lambda: Text(f"{rule}\n{total}"))

    def neighbors(self) -> Iterator[Block]:
        def html() -> str:
            sides = "".join(f"<div>{self._neighbor_cards(side)}</div>" for side in self._now)
            return f'<div class="abreast">{sides}</div>'

        def listed() -> Table:
            rows = self.rows()
            rows["distance"] = rows["distance"].map("{:.4g}".format)
            return Table(rows.filter(_COLUMNS).rename(columns=_COLUMNS), "Neighbors")

        yield Heading("References and citers")
        caption = (
            "The number is the distance. Point at a neighbor for its ranks, or click to open it."
        )
        place = f"Query {self.near.data.bag_ids[self.bag]}, neighbors"
        yield Cards("neighbors", html, caption, place, listed)

    def _neighbor_cards(self, side: str) -> str:
        near, medium, off = self.near, self.medium, self.what_if.off
        now, before = self._now[side].neighbors, self._whole[side].neighbors
        refers, cites = now["reference_rank"].notna(), now["citer_rank"].notna()
        former_ranks = near.ranks(side, self.bag) if off else None
        elsewhere = "before learning" if side != EUCLIDEAN else "after learning"
        if near.specs != USUAL_SPECS:
            elsewhere = "on the other side"

        def card(neighbor: Neighbor) -> str:
            hint, mark = neighbor.roles, ""
            if neighbor.bag not in now["bag"].array:
                hint = f"was: {hint}"
            else:
                if former_ranks is not None:
                    rank = former_ranks[np.searchsorted(near.train, neighbor.bag)]
                    hint += f"; was {nth_nearest(rank)}"
                elif len(near.sides) > 1:
                    hint += f"; {nth_nearest(neighbor.other_rank)} {elsewhere}"
                if neighbor.bag not in before["bag"].array:
                    mark = "new"
                elif pd.notna(neighbor.reference_rank) and pd.notna(neighbor.citer_rank):
                    mark = "cites too"
            return medium.card(
                neighbor.bag,
                f"{neighbor.distance:.3g}",
                near.data.labels[self.bag],
                f'{opens(near.data, neighbor.bag, side)} title="{hint}"',
                footer=mark and f'<small class="mark">{mark}</small>',
            )

        def cards(rows: pd.DataFrame) -> str:
            html = row(
                map(card, _neighbors_in(rows[:_MOST_CARDS])),
                4 if medium.card_width < 150 else 3,
                90,
            )
            if len(rows) > _MOST_CARDS:
                html += f"<small>and {len(rows) - _MOST_CARDS} more in the table</small>"
            return html

        references = (
            f"{counted(refers.sum(), 'reference')}, {(refers & cites).sum()} of them citing"
        )
        html = f"<h4>{escape(side)}: {references}</h4>{cards(now[refers])}"
        gone = before[~before["bag"].isin(now["bag"])]
        for title, rows in (("Other citers", now[~refers]), ("No longer neighbors", gone)):
            if len(rows):
                html += f"<details><summary>{title}: {len(rows)}</summary>{cards(rows)}</details>"
        return html

    def votes(self, side: str) -> Iterator[Block]:
        """Yield the table of how the neighbors become an answer."""
        data, explanation = self.near.data, self._now[side]
        rule = "Each label's count, times a weight learned in training, adds to every score."
        if explanation.weights is None:
            votes = counted(explanation.neighbors["votes"].sum(), "vote")
            rule = f"A score is the label's share of {votes}, minus ½."
        if self.near.sides[side].model.count_twice:
            rule += " A reference that also cites this bag votes twice."
        rule += " Above 0, the label is predicted."
        if data.n_labels > MOST_LABELS:
            rule += f" Shown: {MOST_LABELS} of {data.n_labels:,} labels."
        title, before = (
            f"From neighbors to answer: {side}",
            self._whole[side] if self.what_if.off else None,
        )
        make = partial(answer_table, explanation, data.labels[self.bag], data.shown_labels, before)
        yield Heading(title, rule)
        yield Cards("answer", make, place=f"Query {data.bag_ids[self.bag]}, {title}")

    def scores(self) -> pd.DataFrame:
        """Give each label's count, score and verdict on the side in view."""
        data, explanation = self.near.data, self._now[self.side]
        return pd.DataFrame(
            {
                "label": data.label_names,
                "count": explanation.counts[: data.n_labels],
                "score": explanation.scores,
                "predicted": explanation.predicted,
                "true": data.labels[self.bag],
            }
        )
