"""The metric paper's Figure 2: test bags beside their nearest references."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from miml_core.datasets import Indices
from miml_core.explain import (
    CHANGE_ORDERS,
    EUCLIDEAN,
    MISTAKE_ORDERS,
    ORDERS,
    SideBySide,
    find_cases,
)
from miml_core.reporting import describe_parameters, describe_protocol, fixed
from pages.ui import controls, display, markup, state
from pages.ui.media import medium_of
from pages.ui.media.medium import Medium, row

_PAGE = 5
SHOWN = 3


def _percent(share: float) -> str:
    return f"{fixed(100 * share, 0)}%"


_AGREEMENT: dict[str, tuple[str, Callable[[float], str], str]] = {
    "nearest_shares": (
        "Nearest shares a label",
        _percent,
        "The nearest reference has one of the test bag's labels.",
    ),
    "overlap": (
        "Label overlap",
        _percent,
        "Shared labels over all labels of the two, averaged over the r references.",
    ),
    "average_precision": ("Average precision", fixed, "Of the chosen classifier."),
}


def opens(view: SideBySide, bag: int) -> str:
    return markup.picks({"bag": view.data.bag_ids[bag], "pair": None}, scroll_to_top=True)


def agreement(view: SideBySide) -> None:
    """Figures for all test bags, to go in a horizontal container."""
    found = [view.agreement(side) for side in view.sides]
    about = f"All **{len(view.test):,}** test bags  \n{' → '.join(view.sides)}"
    st.markdown(about, width="content")
    for name, (title, form, meaning) in _AGREEMENT.items():
        figures = " → ".join(form(one[name]) for one in found)
        st.metric(title, figures, help=meaning, width="content")


def cases(view: SideBySide, rows: list[str]) -> str:
    """Rows of a query beside each side's references, under one heading."""
    style = f'style="--sides:{len(view.sides)};--shown:{SHOWN}fr"'
    titles = "".join(
        f"<h4>Nearest under the {_adjective(side)} distance</h4>" for side in view.sides
    )
    head = f'<div class="case head" {style}><h4>Query</h4>{titles}</div>'
    return head + "".join(f'<div class="case" {style}>{one}</div>' for one in rows)


def _adjective(side: str) -> str:
    return side if side == EUCLIDEAN else side.lower()


def judged_side(view: SideBySide) -> str:
    """The distance under which the gallery looks for mistakes."""
    return controls.chosen("under", view.sides, list(view.sides)[-1])


def table_button(label: str, view: SideBySide, bags: Any) -> None:
    def table() -> pd.DataFrame:
        return view.neighbor_table(bags).assign(
            dataset=view.data.name,
            protocol=f"{describe_protocol(view.experiment)}, tested on fold {view.fold + 1}",
            parameters=describe_parameters([view.entries[side] for side in view.sides]),
        )

    display.csv_button(label, table, display.file_name("neighbors.csv"))


def _choose(view: SideBySide) -> tuple[str, Indices, slice]:
    """The row of controls. Returns the order, the bags that fit, and the part in view."""
    if state.text("side") and not state.text("bag"):
        # Released addresses use "side" for the filter too.
        state.correct({"under": state.text("under", state.text("side")), "side": None})
    order = controls.select("Show", "order", ORDERS, resets=["page"], width=215)
    label = controls.label_choice("Label", "label", view.data, "All", resets=["page"], width=140)
    if order in MISTAKE_ORDERS:
        sides = {side: side for side in view.sides}
        controls.select("Under", "under", sides, judged_side(view), ["page"], width=125)
    shuffle = controls.number("shuffle", 0, 0, 10**9)
    found = find_cases(view, order, label, judged_side(view), shuffle)
    visible = controls.pager("page", len(found), _PAGE)
    st.button(
        "Shuffle",
        icon=":material/shuffle:",
        disabled=order in CHANGE_ORDERS,
        on_click=state.put,
        args=({"shuffle": shuffle + 1, "page": None},),
    )
    st.text_input(
        "Open a bag", placeholder="Bag id", width=110, **controls.bound("bag", "", ["pair"])
    )
    return order, found, visible


def _verdict(view: SideBySide, medium: Medium, side: str, bag: int) -> str:
    """What the orders go by: the predicted labels, the mistakes, and the average precision."""
    own, place = view.sides[side], view.row_of(bag)
    mistakes, precision = own.mistakes[place], fixed(own.average_precision[place], 2)
    return (
        f'<div class="verdict"><b>{mistakes} mistake{"s" * int(mistakes != 1)}</b>'
        f"<small>average precision {precision}; predicted:</small>"
        f"{medium.chips(own.predicted[place], view.data.labels[bag])}</div>"
    )


def show(view: SideBySide) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order, found, visible = _choose(view)
    if not len(found):
        st.info("No test bag of this fold fits. Try another label, order or fold.")
        return

    medium, rows = medium_of(view.data, view.experiment.workspace), []
    for bag in found[visible].tolist():
        parts = [medium.card(bag, action=opens(view, bag))]
        for side in view.sides:
            cards = (
                medium.card(other, f"{distance:.3g}", view.data.labels[bag], opens(view, other))
                for other, distance in view.references(side, bag)[:SHOWN]
            )
            verdict = "" if order == "random" else _verdict(view, medium, side, bag)
            parts.append(f'<div class="stack">{verdict}{row(cards, SHOWN)}</div>')
        rows.append("".join(parts))
    markup.show(cases(view, rows), "cases")
    by = " They go by the change in mistakes, then in average precision." * (order in CHANGE_ORDERS)
    st.caption(
        f"{visible.start + 1} to {visible.stop} of {len(found):,}.{by} The number under a neighbor "
        f"is the bag distance; a tick marks a label that the query has. {medium.legend}"
    )
    table_button("Neighbors of these bags", view, found)
