"""The metric paper's Figure 2: test bags beside their nearest references under both sides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from html import escape

import numpy as np
import pandas as pd

from miml_core._runtime.progress import steps
from miml_core._runtime.wording import counted, fixed, p_value, percent
from miml_core.datasets import Indices
from miml_core.explain import (
    CHANGE_ORDERS,
    EUCLIDEAN,
    LEARNED,
    MISTAKE_ORDERS,
    Agreement,
    SideBySide,
    find_cases,
    orders_for,
    whole_agreement,
)
from miml_core.models import MEASURES
from miml_core.views.bag import BagView
from miml_core.views.blocks import Block, Cards, Figures, Table, Text, page_of, sentences
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import Medium, case, row
from miml_core.views.neighbors import NeighborsView, opens

PAGE, SHOWN = 5, 3
_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "nearest_shares": ("Nearest shares a label", percent),
    "overlap": ("Label overlap", percent),
    "average_precision": ("Average precision", fixed),
}


def head_of(sides: Iterable[str]) -> str:
    """Give the row of titles above the queries."""
    usual = {
        EUCLIDEAN: "Nearest under the Euclidean distance",
        LEARNED: "Nearest under the learned distance",
    }
    titles = [f"<h4>{usual.get(side) or f'Nearest: {escape(side)}'}</h4>" for side in sides]
    return case(f"<h4>Query</h4>{''.join(titles)}", len(titles), SHOWN, "head")


def headline(agreement: Agreement) -> Iterator[Block]:
    """Yield both sides' figures over all test bags so far, and the paired test of them."""
    sides, total = agreement.side_by_side.sides, len(agreement.side_by_side.experiment.splits)
    folds = f"all {total} folds" if total > 1 else "one split"
    if not agreement.is_complete:
        folds = f"{len(agreement.folds)} of {total} folds so far"
    by_side = list(map(agreement.of_side, sides))
    values = {
        title: " → ".join(form(figures[name]) for figures in by_side)
        for name, (title, form) in _FIGURES.items()
    }
    if len(sides) > 1:
        values["Shared references"] = percent(agreement.shared)
    titles = "Left → right" if "," in "".join(sides) else " → ".join(sides)
    yield Figures(f"{counted(agreement.n_bags, 'test bag')}, {folds}\n{titles}", values)
    if len(sides) > 1:
        yield Text(_verdict(agreement), "finding", "The verdict")


def _verdict(agreement: Agreement) -> str:
    if not agreement.is_complete:
        return "Which side is better is told once every fold is tested."
    if (tests := agreement.test()).empty:
        return "These labels leave nothing to test the sides by."
    test, (left, right) = tests.iloc[0], agreement.side_by_side.sides
    p = test.get("corrected_p", test.get("jackknife_p", np.nan))
    change = f"{MEASURES[agreement.measure].title.lower()} {fixed(test['difference'], signed=True)}"
    if not pd.isna(p):
        change += f", p = {p_value(p)}".replace("= <", "<")
    return f"“{right}” against “{left}”: {test['verdict'].lower()} ({change})."


@dataclass(frozen=True)
class GalleryView(NeighborsView[SideBySide]):
    """`agreement` is what a page has of the other folds so far. Without it, they are computed."""

    agreement: Agreement | None = None

    def __post_init__(self) -> None:
        for name in ("without", "flip", "part"):
            if getattr(self.request, name):
                raise self.request.error(name, "This is about one bag. Name it with --bag.")

    @cached_property
    def _medium(self) -> Medium:
        return medium_of(self.near.data, self.near.experiment.workspace)

    @property
    def order(self) -> str:
        return self.request.choice("order", orders_for(self.near))

    @property
    def judged_side(self) -> str:
        """Name the side under which mistakes are looked for."""
        return self.request.choice("under", self.near.sides, list(self.near.sides)[-1])

    @cached_property
    def cases(self) -> Indices:
        """List all test bags that fit the request, in its order."""
        request = self.request
        label = request.label_in("label", self.near.data)
        return find_cases(self.near, self.order, label, self.judged_side, request.shuffle)

    def rows(self) -> pd.DataFrame:
        """Give every neighbor of the test bags of the request's fold, or of each fold."""
        folds = [self.near.fold] if self.request.fold else range(len(self.near.experiment.splits))
        sides = map(self.near.on_fold, steps(folds, "Testing each fold"))
        return pd.concat(
            each.neighbor_table(each.test).assign(fold=each.fold + 1) for each in sides
        )

    def blocks(self) -> Iterator[Block]:
        request, data = self.request, self.near.data
        visible = page_of(request.page, len(self.cases), PAGE)
        bags = request.bags_in("show", data) or self.cases[visible].tolist()
        yield from headline(self.agreement or whole_agreement(self.near))
        if not bags:
            yield Text("No test bag of this fold fits. Try another label, order or fold.", "info")
            return
        if not request.show:
            label = request.label_in("label", data)
            showing = [orders_for(self.near)[self.order].lower()]
            if label is not None:
                showing.append(f"for {data.shown_labels[label]}")
            if self.order in MISTAKE_ORDERS:
                showing.append(f"under {self.judged_side}")
            places = f"{visible.start + 1} to {visible.stop} of {len(self.cases):,}"
            by = "They go by the change in mistakes, then in average precision."
            yield Text(
                sentences(
                    f"Showing: {', '.join(showing)}; {places} in fold {self.near.fold + 1}.",
                    by if self.order in CHANGE_ORDERS else "",
                ),
                place="Which bags",
            )
        caption = (
            "The number under a neighbor is the bag distance; a tick marks a label that the query "
            f"has. {self._medium.legend}"
        )
        yield Cards("cases", partial(head_of, self.near.sides))
        for bag in bags:
            opened = BagView(replace(request, bag=data.bag_ids[bag]), self.near)
            yield Cards(
                "cases",
                partial(self._case, bag),
                place=f"Query {data.bag_ids[bag]}",
                more=partial(opened.in_full, SHOWN),
                invitation="Matches and votes",
            )
        yield Cards("cases", str, caption, instead=partial(self._listed, bags))

    def _listed(self, bags: list[int]) -> Table:
        near, ids = self.near, self.near.data.bag_ids
        table = pd.DataFrame({"Query": [ids[bag] for bag in bags]})
        for side in near.sides:
            nearest = (near.references(side, bag)[:SHOWN] for bag in bags)
            table[side] = [", ".join(ids[other] for other, _ in pairs) for pairs in nearest]
        return Table(table, "The nearest references")

    def _case(self, bag: int) -> str:
        near, data, medium = self.near, self.near.data, self._medium
        html, truth = medium.card(bag, action=opens(data, bag)), data.labels[bag]
        for title, side in near.sides.items():
            cards = (
                medium.card(other, f"{distance:.3g}", truth, opens(data, bag, title, other))
                for other, distance in near.references(title, bag)[:SHOWN]
            )
            verdict = ""
            if self.order != "random" and near.is_test(bag):
                place = near.row_of(bag)
                verdict = (
                    f'<div class="verdict"><b>{counted(side.mistakes[place], "mistake")}</b><small>'
                    f"average precision {fixed(side.average_precision[place], 2)}; predicted:"
                    f"</small>{medium.chips(side.predicted[place], truth)}</div>"
                )
            html += (
                f'<div class="stack" data-side="{escape(title)}">{verdict}{row(cards, SHOWN)}</div>'
            )
        return case(html, len(near.sides), SHOWN)
