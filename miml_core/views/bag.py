"""One bag in depth: its neighbors, why one of them is near, and what they did to the answer."""

from collections.abc import Iterator
from functools import cached_property, partial
from html import escape
from typing import Any

import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import counted, nth_nearest
from miml_core.explain import Explanation, SideBySide
from miml_core.neighbors import as_distance
from miml_core.views.blocks import Block, Cards, Heading, Table, Text
from miml_core.views.cards import match, medium_of
from miml_core.views.cards.answer_table import MOST_LABELS, answer_table
from miml_core.views.neighbors import NeighborsView, opens
from miml_core.views.parts import COLUMNS, Stage, chosen_part
from miml_core.views.what_if import WhatIf

Neighbor = Any
"""A row of an explanation's neighbors, as `itertuples` gives it."""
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


def roles_of(neighbor: Neighbor) -> str:
    roles = "{} reference", "cites this bag as its {}"
    ranks = zip(roles, (neighbor.reference_rank, neighbor.citer_rank), strict=True)
    return "; ".join(role.format(nth_nearest(rank)) for role, rank in ranks if pd.notna(rank))


class BagView(NeighborsView[SideBySide]):
    @cached_property
    def bag(self) -> int:
        return self.request.bags_in("bag", self.near.data)[0]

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
        return self.request.choice("side", self.near.sides, list(self.near.sides)[-1])

    def neighbors_by_id(self) -> dict[str, Neighbor]:
        neighbors = self._now[self.side].neighbors.itertuples()
        return {self.near.data.bag_ids[neighbor.bag]: neighbor for neighbor in neighbors}

    def _stages(self, visible: slice | None = None) -> list[tuple[Stage, list[str]]]:
        """Give one stage with both sides, or one for each if they cut the bag differently."""
        near, stages = self.near, []
        for titles in [list(near.sides)] if near.has_same_bags else [[side] for side in near.sides]:
            experiment, chosen = near.sides[titles[0]].experiment, None
            spaces = {title: space for title in titles if (space := near.sides[title].instances)}
            if self.side in titles:
                chosen = chosen_part(self.request, experiment.data.sizes[self.bag])
                if chosen is not None and not spaces:
                    raise self.request.error("part", "This side does not keep the instances.")
            medium = medium_of(experiment.data, experiment.workspace)
            side = None if near.has_same_bags else titles[0]
            stage = Stage(medium, self.bag, spaces, chosen, self.what_if.off, visible, side)
            stages.append((stage, titles))
        return stages

    def neighbor_rows(self) -> pd.DataFrame:
        table = self.near.neighbor_table([self.bag], self.what_if.off)
        return table.assign(fold=self.near.fold + 1)

    def rows(self) -> pd.DataFrame:
        """Give the bag's neighbors, or the nearest instances if a part is chosen."""
        if self.request.part:
            return next(stage.found() for stage, sides in self._stages() if self.side in sides)
        return self.neighbor_rows()

    def notes(self) -> list[str]:
        return self.what_if.notes()

    def blocks(self) -> Iterator[Block]:
        yield self.heading()
        yield from self.neighbors(slice(None))
        yield from self.what_if.findings()
        yield Heading("Why this neighbor?")
        yield self.chosen_match()
        yield self.votes(self.side)
        yield Cards("", str, more=self._matches_and_votes, invitation="All matches and votes")

    def in_full(self, most_matches: int) -> Iterator[Block]:
        """Yield what a saved gallery holds of the bag."""
        yield from self.neighbors()
        yield Heading("Why this neighbor?")
        yield from self._matches_and_votes(most_matches)

    def _matches_and_votes(self, most_matches: int | None = None) -> Iterator[Block]:
        """Yield them all, since a web page cannot ask for one at a time."""
        for side, explanation in self._now.items():
            references = explanation.neighbors.dropna(subset="reference_rank")[:most_matches]
            for number, neighbor in enumerate(references.itertuples()):
                yield self._match(side, neighbor, is_open=not number and side == self.side)
        yield from map(self.votes, self._now)

    def heading(self) -> Heading:
        kind = "Test bag" if self.bag in self.near.test else "Training bag"
        return Heading(f"{kind} {self.near.data.bag_ids[self.bag]}")

    def chosen_match(self) -> Cards:
        neighbors = self.neighbors_by_id()
        return self._match(self.side, neighbors[self.request.choice("pair", neighbors)])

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
        name = f"{title}: #{ids[neighbor.bag]}, {roles_of(neighbor)}"

        def html() -> str:
            place = escape(f"Query {ids[self.bag]}, {name}")
            sums = f'<p class="finding">{escape(rule)}</p>'
            sums += f'<pre data-place="{place}">{escape(total)}</pre>'
            drawn = match.html(side, pair, matching, off, sums, with_map=is_open is not False)
            if is_open is None:
                return drawn
            return (
                f'<details data-neighbor="{escape(ids[neighbor.bag])}" data-of="{escape(title)}"'
                f"{' open' if is_open else ''}><summary>{escape(name)}</summary>{drawn}</details>"
            )

        return Cards("matches", html, instead=lambda: Text(f"{rule}\n{total}"))

    def neighbors(self, visible: slice | None = None) -> Iterator[Block]:
        """Yield the bag beside each side's answer and neighbors, with these instances listed."""
        near, what_if = self.near, self.what_if

        def sides(stage: Stage, titles: list[str]) -> str:
            return "".join(self._neighbor_cards(stage, side) for side in titles)

        def listed() -> Table:
            rows = self.neighbor_rows()
            rows["distance"] = rows["distance"].map("{:.4g}".format)
            return Table(rows.filter(_COLUMNS).rename(columns=_COLUMNS), "Neighbors")

        predicted = {
            side: (now.predicted, self._whole[side].predicted) for side, now in self._now.items()
        }
        words = f"{what_if.in_words(predicted)}\n{near.data.details_of(self.bag)}".strip()
        yield Cards("neighbors", str, instead=partial(Text, words))
        for stage, titles in self._stages(visible):
            yield stage.cards(
                partial(sides, stage, titles), what_if if near.has_same_bags else None
            )
        caption = (
            "The bold number is the distance between the two bags. An arrow marks a reference "
            "that also has this bag among its own nearest. Point at a neighbor for its ranks, or "
            f"click to open it. {what_if.medium.legend}"
        )
        yield Cards("neighbors", str, caption, instead=None if self.request.part else listed)
        if self.bag not in near.test:
            yield Text(
                "It is left out of its own neighbors, but the metric and the weights were fitted "
                "with its labels, so this prediction is no test."
            )
        yield Text(near.data.bag_notes.get(self.bag, ""), "caution")

    def _neighbor_cards(self, stage: Stage, side: str) -> str:
        near, now, before = self.near, self._now[side].neighbors, self._whole[side].neighbors
        refers, cites = now["reference_rank"].notna(), now["citer_rank"].notna()

        def card(neighbor: Neighbor) -> str:
            hint, distance = roles_of(neighbor), f"{neighbor.distance:.3g}"
            for other in near.sides.keys() - {side}:
                hint += f"; {nth_nearest(neighbor.other_rank)} under {escape(other)}"
            if pd.notna(neighbor.reference_rank) and pd.notna(neighbor.citer_rank):
                distance = f"<small>↔ </small>{distance}"
            footer = (
                "" if neighbor.bag in before["bag"].array else '<small class="mark">new</small>'
            )
            action = f'{opens(near.data, neighbor.bag, side)} title="{hint}"'
            is_paired = side == self.side and near.data.bag_ids[neighbor.bag] == self.request.pair
            return stage.neighbor(side, neighbor.bag, distance, action, footer, selected=is_paired)

        def cards(rows: pd.DataFrame) -> str:
            html = stage.row(map(card, rows[:_MOST_CARDS].itertuples()))
            if len(rows) > _MOST_CARDS:
                html += f"<small>and {len(rows) - _MOST_CARDS} more in the table</small>"
            return html

        verdict = self.what_if.verdict(self._now[side].predicted, self._whole[side].predicted)
        shown = COLUMNS * (1 if len(near.sides) > 1 else 2)
        html = (
            f'<div class="title"><h4>{escape(side)}</h4><small>{counted(refers.sum(), "reference")}'
            f" and {counted(cites.sum(), 'citer')}.</small>{verdict}</div>"
            f"{cards(now[refers][:shown])}"
        )
        folded = {
            "Farther references": now[refers][shown:],
            "Citers that are no references": now[~refers],
            "No longer neighbors": before[~before["bag"].isin(now["bag"])],
        }
        for title, rows in folded.items():
            if len(rows):
                html += f"<details><summary>{title}: {len(rows)}</summary>{cards(rows)}</details>"
        return f'<div class="side">{html}</div>'

    def votes(self, side: str) -> Cards:
        """Draw the table of how the neighbors become an answer, folded away."""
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
        title = f"From neighbors to answer: {side}"
        before = self._whole[side] if self.what_if.off else None

        def html() -> str:
            table = answer_table(explanation, data.labels[self.bag], data.shown_labels, before)
            return (
                f"<details><summary>{escape(title)}</summary><small>{rule}</small>{table}</details>"
            )

        return Cards("answer", html, place=f"Query {data.bag_ids[self.bag]}, {title}")
