"""The metric paper's Figure 2: test bags beside their nearest references."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from miml_core.explain import (
    CHANGE_ORDERS,
    EUCLIDEAN,
    LEARNED,
    MISTAKE_ORDERS,
    Agreement,
    SideBySide,
    Surroundings,
    find_cases,
    orders_for,
)
from miml_core.reporting import (
    AGREEMENT,
    agreement_scope,
    agreement_verdict,
    counted,
    describe_parameters,
    describe_protocol,
    fixed,
    meaning,
    neighbors_command,
    percent,
)
from miml_core.work import drawing
from pages.ui import controls, display, markup, parameters, sidebar, state
from pages.ui.media import medium_of
from pages.ui.media.medium import Medium, row
from pages.ui.neighbors import search, what_if
from pages.ui.report import pins
from pages.ui.text import plain

PAGE = 5
SHOWN = 3


def opens(
    view: SideBySide | Surroundings, bag: int, side: str | None = None, pair: int | None = None
) -> str:
    """The attributes that make a click open `bag` on this side, beside its neighbor `pair`."""
    ids = view.data.bag_ids
    choices = {"bag": ids[bag], "side": side, "pair": None if pair is None else ids[pair]}
    choices |= what_if.UNDONE
    return markup.picks(choices, scroll_to_top=True)


def _headline(whole: Agreement) -> None:
    view = whole.view
    found = [whole.of_side(side) for side in view.sides]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="agreement"):
        sides = " → ".join(view.sides) if "," not in "".join(view.sides) else "Left → right"
        st.markdown(f"**{agreement_scope(whole)}**  \n{sides}", width="content")
        for name, (title, form) in AGREEMENT.items():
            figures = " → ".join(form(one[name]) for one in found)
            st.metric(title, figures, help=meaning(title), width="content")
        if len(found) > 1:
            shared = percent(whole.shared)
            st.metric(
                "Shared references", shared, help=meaning("Shared references"), width="content"
            )
    if verdict := agreement_verdict(whole):
        st.markdown(plain(verdict), help=meaning("Verdict of the sides"))


def case(view: SideBySide, parts: str, look: str = "case") -> str:
    """A row of a query beside each side's references."""
    return f'<div class="{look}" style="--sides:{len(view.sides)};--shown:{SHOWN}fr">{parts}</div>'


def head(view: SideBySide) -> str:
    titles = "".join(f"<h4>{_heading(side)}</h4>" for side in view.sides)
    return case(view, f"<h4>Query</h4>{titles}", "case head")


def cases(view: SideBySide, rows: list[str]) -> str:
    return head(view) + "".join(case(view, one) for one in rows)


def case_parts(view: SideBySide, medium: Medium, bag: int, with_verdict: bool) -> str:
    parts = [medium.card(bag, action=opens(view, bag))]
    for side in view.sides:
        cards = (
            medium.card(
                other, f"{distance:.3g}", view.data.labels[bag], opens(view, bag, side, other)
            )
            for other, distance in view.references(side, bag)[:SHOWN]
        )
        verdict = _verdict(view, medium, side, bag) if with_verdict else ""
        parts.append(f'<div class="stack" data-side="{side}">{verdict}{row(cards, SHOWN)}</div>')
    return "".join(parts)


def about_cards(medium: Medium) -> str:
    return (
        "The number under a neighbor is the bag distance; a tick marks a label that the query has. "
        + medium.legend
    )


def keep_buttons(
    view: SideBySide, bags: Sequence[int], off: Sequence[int] = (), *, waits: bool = False
) -> None:
    """For the row of downloads."""
    ids, numbers = [view.data.bag_ids[bag] for bag in bags], ",".join(str(one + 1) for one in off)
    shown = {"bag": ids, "without": numbers or None} if len(ids) == 1 else {"show": ids}
    command = neighbors_command(
        sidebar.command_words(), view, parameters.chosen_classifier(), **shown
    )
    draw = drawing("bags", "of_neighbors", view, bags, off)
    pins.buttons("neighbors", command, None if view.fault or waits else draw)


def _heading(side: str) -> str:
    usual = {EUCLIDEAN: EUCLIDEAN, LEARNED: "learned"}
    return f"Nearest under the {usual[side]} distance" if side in usual else f"Nearest: {side}"


def judged_side(view: SideBySide) -> str:
    """The distance under which the gallery looks for mistakes."""
    return controls.chosen("under", view.sides, list(view.sides)[-1])


def table_button(label: str, view: SideBySide, bags: Any, off: Sequence[int] = ()) -> None:
    def table() -> pd.DataFrame:
        return view.neighbor_table(bags, off).assign(
            dataset=view.data.name,
            protocol=f"{describe_protocol(view.experiment)}, tested on fold {view.fold + 1}",
            parameters=describe_parameters([side.entry for side in view.sides.values()]),
        )

    display.csv_button(label, table, display.file_name("neighbors.csv"))


def filters(view: SideBySide) -> None:
    """A pop-over for the row of controls."""
    if state.text("side") and not state.text("bag"):
        # Released addresses use "side" for the filter too.
        state.correct({"under": state.text("under", state.text("side")), "side": None})
    with st.popover("Filter", icon=":material/filter_list:", key="show"):
        order = controls.select("Show", "order", orders_for(view), resets=["page"], width=280)
        controls.label_choice("Label", "label", view.data, "All", resets=["page"])
        if order in MISTAKE_ORDERS:
            sides = {side: side for side in view.sides}
            controls.select("Under", "under", sides, judged_side(view), ["page"])
        controls.typed("Open a bag", "bag", "", ["pair"], placeholder="Bag id")


def _paging(order: str, count: int, shuffle: int) -> slice:
    visible = controls.pager("page", count, PAGE)
    st.button(
        "Shuffle",
        key="shuffle",
        icon=":material/shuffle:",
        disabled=order in CHANGE_ORDERS,
        on_click=state.put,
        args=({"shuffle": shuffle + 1, "page": None},),
    )
    return visible


def _verdict(view: SideBySide, medium: Medium, side: str, bag: int) -> str:
    """What the orders go by: the predicted labels, the mistakes, and the average precision."""
    own, place = view.sides[side], view.row_of(bag)
    mistakes, precision = own.mistakes[place], fixed(own.average_precision[place], 2)
    return (
        f'<div class="verdict"><b>{counted(mistakes, "mistake")}</b>'
        f"<small>average precision {precision}; predicted:</small>"
        f"{medium.chips(own.predicted[place], view.data.labels[bag])}</div>"
    )


def show(view: SideBySide) -> None:
    whole = search.agreement(view)
    _headline(whole)
    order, shuffle = (
        controls.chosen("order", orders_for(view)),
        controls.number("shuffle", 0, 0, 10**9),
    )
    label = controls.chosen_label("label", view.data)
    found = find_cases(view, order, label, judged_side(view), shuffle)
    if not len(found):
        st.info("No test bag of this fold fits. Try another label, order or fold.")
        return
    place, below = st.container(), controls.row_under("cases")
    with below:
        visible = _paging(order, len(found), shuffle)
        keep_buttons(view, found[visible].tolist(), waits=not whole.is_complete)
        table_button("Neighbors of these bags", view, found)

    medium = medium_of(view.data, view.experiment.workspace)
    rows = [case_parts(view, medium, bag, order != "random") for bag in found[visible].tolist()]
    with place:
        if order != "random" or label is not None:
            having = "" if label is None else f", for {plain(view.data.shown_labels[label])}"
            st.caption(f"Showing: {orders_for(view)[order].lower()}{having}.")
        markup.show(cases(view, rows), "cases")
    fold = f" in fold {view.fold + 1}, which you can change under Model"
    if len(view.experiment.splits) == 1:
        fold = ""
    by = " They go by the change in mistakes, then in average precision." * (order in CHANGE_ORDERS)
    st.caption(
        f"{visible.start + 1} to {visible.stop} of {len(found):,}{fold}.{by} {about_cards(medium)}"
    )
