"""One bag in depth: its neighbors, why one of them is near, and what they did to the answer."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from miml_core.explain import EUCLIDEAN, USUAL_SPECS, Explanation, Matching, SideBySide
from miml_core.neighbors import as_distance
from miml_core.reporting import counted, instances_in_words, nth_nearest
from pages.ui import controls, display, markup, sidebar, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import Medium, row
from pages.ui.neighbors import match, what_if
from pages.ui.neighbors.answer_table import MOST_LABELS, answer_table
from pages.ui.neighbors.gallery import judged_side, keep_buttons, opens, table_button
from pages.ui.text import plain

_MOST_CARDS = 60
NO_TEST = (
    "It is left out of its own neighbors, but the metric and the weights were fitted with its "
    "labels, so this prediction is no test."
)


@dataclass(frozen=True)
class Opened:
    """A bag with the instances `off` taken out, and by side its explanations with and without."""

    view: SideBySide
    bag: int
    off: list[int]
    now: dict[str, Explanation]
    whole: dict[str, Explanation]

    def before(self, side: str) -> Explanation | None:
        return self.whole[side] if self.off else None

    @classmethod
    def of(cls, view: SideBySide, bag: int, off: list[int]) -> "Opened":
        whole = {side: view.explain(side, bag) for side in view.sides}
        now = {side: view.explain(side, bag, off) for side in view.sides} if off else whole
        return cls(view, bag, off, now, whole)

    def match_with(self, side: str, neighbor: Any) -> tuple[tuple[int, int], Matching, str, str]:
        """The two bags in the order of measuring, their matches, the rule, and the sum."""
        own, kind = self.view.sides[side], as_distance(self.view.sides[side].kind)
        # A citer measures from itself, which matters for a one-way distance.
        pair, off = (self.bag, neighbor.bag), [self.off, []]
        if pd.isna(neighbor.reference_rank) and not kind.symmetric:
            pair, off = (neighbor.bag, self.bag), off[::-1]
        matching = own.matching(pair, off)
        first, second = (self.view.data.bag_ids[one] for one in pair)
        rule = f"{kind.title}, from bag {first} to bag {second}. {kind.rule}"
        if most := self.view.experiment.settings.summarize:
            rule += f" Only each bag's summary is matched: at most {counted(most, 'instance')}."
        was = f"; with every instance it was {own.matching(pair).distance:.4g}" if self.off else ""
        return pair, matching, rule, matching.arithmetic() + was

    def votes(self, side: str) -> tuple[str, str, str]:
        """The title, the rule and the table of how neighbors become an answer."""
        data, found = self.view.data, self.now[side]
        votes = found.neighbors["votes"].sum()
        rule = (
            f"A score is the label's share of {counted(votes, 'vote')}, minus ½."
            if found.weights is None
            else "Each label's count, times a weight learned in training, adds to every score."
        )
        if self.view.sides[side].model.count_twice:
            rule += " A reference that also cites this bag votes twice."
        cut = f" Shown: {MOST_LABELS} of {data.n_labels:,} labels." * (data.n_labels > MOST_LABELS)
        return (
            f"From neighbors to answer: {side}",
            f"{rule} Above 0, the label is predicted.{cut}",
            answer_table(found, data.labels[self.bag], data.shown_labels, self.before(side)),
        )


def show(view: SideBySide, bag: int) -> None:
    medium = medium_of(view.data, view.experiment.workspace, thumbnails.SMALL)
    own = view.ends[0].experiment
    off = what_if.switched_off(own.data, bag) if view.has_same_bags else []
    sides = [(title, one.space.key, one.entry.key) for title, one in view.sides.items()]
    key = sidebar.result_key(view.experiment, sides, view.fold)
    opened = Opened.of(view, bag, off)
    _summary(opened, medium)
    with st.container(gap="xsmall"):
        if view.has_same_bags:
            models = {title: partial(side.answer, bag) for title, side in view.sides.items()}
            what_if.show(medium_of(own.data, own.workspace), bag, off, key, lambda: models)
        else:
            st.caption("Instances can be switched off only when both sides have the same bags.")
    chosen_side = _why_near(opened)

    display.section(
        "References and citers",
        "Click one to go on to its own neighbors, or point at it for its ranks. The number is its "
        "distance.",
    )
    for column, side in zip(st.columns(len(view.sides), gap="large"), view.sides, strict=True):
        with column:
            markup.show(neighbor_cards(opened, medium, side), f"neighbors-{side}")
    with st.container(horizontal=True, vertical_alignment="center"):
        keep_buttons(view, [bag], off)
        table_button("This neighbor table", view, [bag], off)

    _to_answer(opened, chosen_side)


def _summary(opened: Opened, medium: Medium) -> None:
    view, bag, data = opened.view, opened.bag, opened.view.data
    picture, words = st.columns([medium.card_width // 150 + 1, 6], gap="medium")
    with picture:
        markup.show(f'<div class="card">{medium.face(bag)}</div>', "query")
    with words:
        with st.container(horizontal=True, vertical_alignment="center"):
            back = {"bag": None, "pair": None, "side": None}
            st.button(
                "Back to the atlas" if state.text("view") == "map" else "All test bags",
                icon=":material/arrow_back:",
                on_click=state.put,
                args=(back | what_if.UNDONE,),
            )
            kind = "Test bag" if view.is_test(bag) else "Training bag"
            st.subheader(f"{kind} {plain(data.bag_ids[bag])}", anchor=False, width="content")
            scored = back | {"view": "instances", "scored": data.bag_ids[bag]}
            st.button(
                "Which instance earned which label?",
                type="tertiary",
                icon=":material/highlight:",
                on_click=state.put,
                args=(scored,),
            )
        markup.show(answers(opened, medium), "answers")
        if not view.is_test(bag):
            st.caption(NO_TEST)
        if bag in data.bag_notes:
            st.caption(f":orange[:material/warning:] {plain(data.bag_notes[bag])}")


def answers(opened: Opened, medium: Medium) -> str:
    truth = medium.chips(opened.view.data.labels[opened.bag])
    cells = f"<h4>True labels</h4><div>{truth}</div><small></small>"
    for side, found in opened.now.items():
        before = opened.whole[side].predicted if opened.off else None
        cells += what_if.labels_beside_before(medium, opened.bag, side, found.predicted, before)
    return f'<div class="answers">{cells}</div>'


def _elsewhere(view: SideBySide, side: str) -> str:
    if view.views != USUAL_SPECS:
        return "on the other side"
    return "before learning" if side == EUCLIDEAN else "after learning"


def roles(neighbor: Any) -> list[str]:
    refers, cites = neighbor.reference_rank, neighbor.citer_rank
    return [
        *([] if pd.isna(refers) else [f"{nth_nearest(refers)} reference"]),
        *([] if pd.isna(cites) else [f"cites this bag as its {nth_nearest(cites)}"]),
    ]


def neighbor_cards(opened: Opened, medium: Medium, side: str) -> str:
    view, bag, neighbors = opened.view, opened.bag, opened.now[side].neighbors
    refers, cites = neighbors["reference_rank"].notna(), neighbors["citer_rank"].notna()
    other_side = next((name for name in view.sides if name != side), None)
    before = opened.whole[side].neighbors
    former_ranks = view.ranks(side, bag) if opened.off else None

    def moved(neighbor: Any) -> list[str]:
        if former_ranks is not None:
            rank = nth_nearest(former_ranks[np.searchsorted(view.train, neighbor.bag)])
            return [f"was {rank}"]
        if other_side:
            return [f"{nth_nearest(neighbor.other_rank)} {_elsewhere(view, other_side)}"]
        return []

    def tiles(some: pd.DataFrame, are_gone: bool = False) -> str:
        made = []
        for neighbor in some.head(_MOST_CARDS).itertuples():
            lines = (
                ["was: " + "; ".join(roles(neighbor))]
                if are_gone
                else roles(neighbor) + moved(neighbor)
            )
            is_new = bool(opened.off) and neighbor.bag not in before["bag"].array
            is_mutual = not (pd.isna(neighbor.reference_rank) or pd.isna(neighbor.citer_rank))
            mark = "new" if is_new else "cites too" * (is_mutual and not are_gone)
            footer = f'<small class="mark">{mark}</small>' * bool(mark)
            truth = view.data.labels[bag]
            action = f'{opens(view, neighbor.bag, side)} title="{"; ".join(lines)}"'
            made.append(
                medium.card(neighbor.bag, f"{neighbor.distance:.3g}", truth, action, footer=footer)
            )
        more = f"<small>and {len(some) - _MOST_CARDS} more in the table</small>"
        return row(made, 4 if medium.card_width < 150 else 3, 90) + (
            more if len(some) > _MOST_CARDS else ""
        )

    rest = neighbors[~refers]
    references = counted(refers.sum(), "reference")
    html = f"<h4>{side}: {references}, {(refers & cites).sum()} of them citing</h4>"
    html += tiles(neighbors[refers])
    if len(rest):
        html += f"<details><summary>Other citers: {len(rest)}</summary>{tiles(rest)}</details>"
    if len(gone := before[~before["bag"].isin(neighbors["bag"])]):
        title = f"No longer neighbors: {len(gone)}"
        html += f"<details><summary>{title}</summary>{tiles(gone, are_gone=True)}</details>"
    return html


def _why_near(opened: Opened) -> str:
    """Returns the side that the visitor is looking at."""
    view, data = opened.view, opened.view.data
    sides = {side: side for side in view.sides}
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.subheader("Why this neighbor?", anchor=False, width="content")
        side = controls.segments(
            "Distance", "side", sides, judged_side(view), label_visibility="collapsed"
        )
        by_id = {data.bag_ids[one.bag]: one for one in opened.now[side].neighbors.itertuples()}
        options = {name: f"#{name}: {'; '.join(roles(one))}" for name, one in by_id.items()}
        neighbor = by_id[
            controls.select("Neighbor", "pair", options, label_visibility="collapsed", width=430)
        ]

    pair, matching, rule, sum_ = opened.match_with(side, neighbor)
    markup.show(match.html(view.sides[side], pair, matching), "matches")
    st.markdown(plain(rule))
    st.code(sum_, None, wrap_lines=True)
    return side


def _to_answer(opened: Opened, side: str) -> None:
    data, bag, found = opened.view.data, opened.bag, opened.now[side]
    title, rule, table = opened.votes(side)
    display.section(title, rule)
    markup.show(table, "answer")
    every_label = {
        "label": data.label_names,
        "count": found.counts[: data.n_labels],
        "score": found.scores,
    }
    every_label |= {"predicted": found.predicted, "true": data.labels[bag]}
    without = f" without {instances_in_words(opened.off)}" * bool(opened.off)
    title = f"Bag {data.bag_ids[bag]}{without}, {side} distance"
    display.table_exports(pd.DataFrame(every_label), title)
