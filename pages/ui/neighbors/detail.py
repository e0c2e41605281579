"""One bag in depth: its neighbors, why one of them is near, and what they did to the answer."""

from typing import Any

import pandas as pd
import streamlit as st

from miml_core.datasets import DISTANCES
from miml_core.explain import EUCLIDEAN, USUAL_VIEWS, Explanation, SideBySide
from miml_core.reporting import counted, matching_rule, nth_nearest
from pages.ui import controls, display, markup, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import Medium, row
from pages.ui.neighbors import match
from pages.ui.neighbors.answer_table import MOST_LABELS, answer_table
from pages.ui.neighbors.gallery import judged_side, opens, table_button
from pages.ui.text import plain

_MOST_CARDS = 60


def show(view: SideBySide, bag: int) -> None:
    medium = medium_of(view.data, view.experiment.workspace, thumbnails.SMALL)
    explanations = {side: view.explain(side, bag) for side in view.sides}
    _summary(view, medium, bag, explanations)
    chosen_side = _why_near(view, bag, explanations)

    display.section(
        "References and citers",
        "Click one to go on to its own neighbors. Under each: its distance, where it ranks among "
        "this bag's nearest, and, if it cites, where this bag ranks among its own.",
    )
    for column, (side, found) in zip(
        st.columns(len(explanations), gap="large"), explanations.items(), strict=True
    ):
        with column:
            markup.show(
                _neighbor_cards(view, medium, bag, side, found.neighbors), f"neighbors-{side}"
            )
    table_button("This neighbor table", view, [bag])

    _to_answer(view, bag, chosen_side, explanations[chosen_side])


def _summary(
    view: SideBySide, medium: Medium, bag: int, explanations: dict[str, Explanation]
) -> None:
    data = view.data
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
                args=(back,),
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
        truth = data.labels[bag]
        cells = f"<h4>True labels</h4><div>{medium.chips(truth)}</div><small></small>"
        for side, found in explanations.items():
            missed, false = (found.predicted < truth).sum(), (found.predicted > truth).sum()
            cells += f"<h4>Predicted, {side}</h4><div>{medium.chips(found.predicted, truth)}</div>"
            cells += f"<small>{missed} missed, {false} false</small>"
        markup.show(f'<div class="answers">{cells}</div>', "answers")
        if not view.is_test(bag):
            st.caption(
                "It is left out of its own neighbors, but the metric and the weights were fitted "
                "with its labels, so this prediction is no test."
            )
        if bag in data.bag_notes:
            st.caption(f":orange[:material/warning:] {plain(data.bag_notes[bag])}")


def _elsewhere(view: SideBySide, side: str) -> str:
    if view.views != USUAL_VIEWS:
        return "on the other side"
    return "before learning" if side == EUCLIDEAN else "after learning"


def _roles(neighbor: Any) -> list[str]:
    refers, cites = neighbor.reference_rank, neighbor.citer_rank
    return [
        *([] if pd.isna(refers) else [f"{nth_nearest(refers)} reference"]),
        *([] if pd.isna(cites) else [f"cites this bag as its {nth_nearest(cites)}"]),
    ]


def _neighbor_cards(
    view: SideBySide, medium: Medium, bag: int, side: str, neighbors: pd.DataFrame
) -> str:
    refers, cites = neighbors["reference_rank"].notna(), neighbors["citer_rank"].notna()
    other_side = next((name for name in view.sides if name != side), None)

    def tiles(some: pd.DataFrame) -> str:
        made = []
        for neighbor in some.head(_MOST_CARDS).itertuples():
            lines = _roles(neighbor)
            if other_side:
                lines.append(f"{nth_nearest(neighbor.other_rank)} {_elsewhere(view, other_side)}")
            footer = "".join(f'<small class="role">{line}</small>' for line in lines)
            truth, action = view.data.labels[bag], opens(view, neighbor.bag, side)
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
    return html


def _why_near(view: SideBySide, bag: int, explanations: dict[str, Explanation]) -> str:
    """Returns the side that the visitor is looking at."""
    data, sides = view.data, {side: side for side in view.sides}
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.subheader("Why this neighbor?", anchor=False, width="content")
        side = controls.segments(
            "Distance", "side", sides, judged_side(view), label_visibility="collapsed"
        )
        by_id = {data.bag_ids[one.bag]: one for one in explanations[side].neighbors.itertuples()}
        options = {name: f"#{name}: {'; '.join(_roles(one))}" for name, one in by_id.items()}
        neighbor = by_id[
            controls.select("Neighbor", "pair", options, label_visibility="collapsed", width=430)
        ]

    kind = view.sides[side].kind
    # A citer measures from itself, which matters for the one-way distance.
    from_citer = pd.isna(neighbor.reference_rank) and kind == "minmax"
    pair = (neighbor.bag, bag) if from_citer else (bag, neighbor.bag)
    matching = view.matching(side, *pair)
    match.show(view.sides[side], pair, matching)
    which = plain("from bag {} to bag {}.".format(*(data.bag_ids[one] for one in pair)))
    st.markdown(f"**{DISTANCES[kind]}**, {which} {matching_rule(kind)}")
    if most := view.experiment.settings.summarize:
        st.caption(f"Only each bag's summary is matched: at most {counted(most, 'instance')}.")
    st.code(matching.arithmetic(), None, wrap_lines=True)
    return side


def _to_answer(view: SideBySide, bag: int, side: str, found: Explanation) -> None:
    data, votes = view.data, found.neighbors["votes"].sum()
    rule = (
        f"A score is the label's share of {counted(votes, 'vote')}, minus ½."
        if found.weights is None
        else "Each label's count, times a weight learned in training, adds to every score."
    )
    cut = f" Shown: {MOST_LABELS} of {data.n_labels:,} labels." * (data.n_labels > MOST_LABELS)
    display.section(
        f"From neighbors to answer: {side}", f"{rule} Above 0, the label is predicted.{cut}"
    )
    markup.show(answer_table(found, data.labels[bag], data.shown_labels), "answer")
    every_label = {"label": data.label_names, "count": found.counts, "score": found.scores}
    every_label |= {"predicted": found.predicted, "true": data.labels[bag]}
    display.table_exports(pd.DataFrame(every_label), f"Bag {data.bag_ids[bag]}, {side} distance")
