"""What neighbors share, above the metric paper's Figure 2: test bags beside their references."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from html import escape

import numpy as np
import pandas as pd

from miml_core._runtime.progress import steps
from miml_core._runtime.wording import MISSING, counted, fixed, p_value, percent
from miml_core.datasets import Indices
from miml_core.explain import (
    HeldOut,
    SideBySide,
    describe_shares,
    find_cases,
    orders_for,
    ruling_detail,
)
from miml_core.models import MEASURES
from miml_core.views.bag import BagView
from miml_core.views.blocks import Block, Cards, Table, Text, page_of
from miml_core.views.cards.medium import bar, beside, column_titles, ranking, row
from miml_core.views.charts import palette
from miml_core.views.neighbors import NeighborsView, opens

PAGE, SHOWN, MOST_RANKED = 5, 3, 100


def _shares(held_out: HeldOut) -> Iterator[Block]:
    """Yield what the references share with their test bags: in a sentence, and as bars."""
    shares, sides = held_out.shares, list(held_out.results)
    ruling = ruling_detail(shares)
    grouped = "Group the folds by it", {"split": f"by:{ruling}", "folds": None, "fold": None}
    for number, line in enumerate(describe_shares(shares, sides).splitlines()):
        yield Text(
            line,
            "finding",
            "What neighbors share",
            action=grouped if ruling and not number else None,
        )
    rows: list[str] = []
    listed = []
    for (kind, name), own in shares.groupby(["kind", "name"], sort=False):
        if kind == "label" and len(rows) > MOST_RANKED:
            continue
        cells, words = "", {"Shared": f"{name} ({kind})"}
        by_side = {side.side: side for side in own.itertuples()}
        for side in map(by_side.get, sides):
            if side is None:  # No pair of bags can tell.
                cells += bar(0, 0, "", MISSING)
                continue
            words[side.side] = f"{percent(side.shared)} (chance {percent(side.chance)})"
            color = palette.ACCENT if side.stands_out else palette.color(0)
            cells += bar(side.chance, side.shared, color, "⚠ " * side.stands_out + words[side.side])
        rows.append(f"<tr><th>{escape(name)} <small>{kind}</small></th>{cells}</tr>")
        listed.append(words)
    advice = f"To test on new values of {ruling}, add --split by:{ruling}" if ruling else ""
    yield Cards(
        "shares",
        partial(ranking, "References sharing", sides, rows),
        place="Shares",
        instead=partial(Table, pd.DataFrame(listed), "What neighbors share", advice, is_cut=True),
    )


def _verdict(held_out: HeldOut) -> str:
    """Say how much the two sides have in common, and which predicts better."""
    test = held_out.test
    if not test:
        return held_out.fault
    before, after = (
        fixed(pd.Series(result.measures[test["measure"]] for result in results).mean())
        for results in held_out.ends
    )
    chance = "" if np.isnan(test["p"]) else f", p = {p_value(test['p'])}".replace("= <", "below")
    return (
        f"“{test['algorithm']}” against “{test['against']}”: {test['verdict'].lower()} "
        f"({MEASURES[test['measure']].title.lower()} {after} against {before}{chance}). "
        f"They have {percent(held_out.in_common().mean())} of their references in common."
    )


class GalleryView(NeighborsView[SideBySide]):
    """A page sets `held_out` to None until the server has tested every fold."""

    @cached_property
    def held_out(self) -> HeldOut | None:
        return HeldOut.of(self.near)

    @cached_property
    def order(self) -> str:
        return self.request.choice("order", orders_for(self.near))

    @cached_property
    def cases(self) -> Indices:
        """List all test bags that fit the request, in its order."""
        label = self.request.label_in("label", self.near.data)
        return self.with_detail(find_cases(self.near, self.order, label, self.request.shuffle))

    def rows(self) -> pd.DataFrame:
        """Give every neighbor of the test bags of the request's fold, or of each fold."""
        folds = [self.near.fold] if self.request.fold else range(len(self.near.experiment.splits))
        sides = map(self.near.on_fold, steps(folds, "Testing each fold"))
        return pd.concat(
            each.neighbor_table(each.test).assign(fold=each.fold + 1) for each in sides
        )

    def blocks(self) -> Iterator[Block]:
        request, near, data = self.request, self.near, self.near.data
        visible = page_of(request.page, len(self.cases), PAGE)
        bags = request.bags_in("show", data) or self.cases[visible].tolist()
        if self.held_out:
            yield from _shares(self.held_out)
            yield Text(_verdict(self.held_out), "finding", "The verdict")
        else:  # This keeps their place, so that the bags below hardly move.
            yield Text("Testing every fold, to tell what neighbors share…", "finding")
            yield Cards("shares", '<div class="ranking"></div>'.format)
        if not bags:
            yield Text("No test bag of this fold fits. Try another filter or fold.", "info")
            return
        r = near.ends[0].references.shape[1]
        nearest = f"the nearest {min(r, SHOWN)} of {counted(r, 'reference')}, with their distances"
        yield Cards("cases", partial(column_titles, "Test bag", near.sides, SHOWN, nearest))
        for bag in bags:
            opened = BagView(replace(request, bag=data.bag_ids[bag]), near)
            yield Cards(
                "cases",
                partial(self._case, bag),
                place=f"Query {data.bag_ids[bag]}",
                more=partial(opened.in_full, SHOWN),
                invitation="Matches and votes",
            )
        filters = filter(None, [orders_for(near)[self.order], request.label, request.detail])
        places = f"{visible.start + 1} to {visible.stop} of {len(self.cases):,}"
        which = "" if request.show else f"{', '.join(filters)}: {places} in fold {near.fold + 1}. "
        yield Cards(
            "cases",
            str,
            f"{which}A bold number is a distance, and a tick marks a label that the test bag "
            f"has. {self.medium.legend}",
        )

    def _case(self, bag: int) -> str:
        near, data, medium, columns = self.near, self.near.data, self.medium, {}
        truth = data.labels[bag]
        for title, side in near.sides.items():
            cards = (
                medium.card(other, f"{distance:.3g}", truth, opens(data, bag, title, other))
                for other, distance in near.references(title, bag)[:SHOWN]
            )
            columns[title] = row(cards, SHOWN)
            if self.order != "random" and bag in near.test:
                [predicted] = side.predicted[near.test == bag]
                columns[title] = medium.verdict(bag, predicted) + columns[title]
        return beside(medium.card(bag, action=opens(data, bag)), columns, SHOWN)
