"""The metric paper's Figure 2: test bags beside their nearest references."""

import streamlit as st

from miml_core.explain import EUCLIDEAN, LEARNED, ORDERS, SideBySide, find_cases
from pages.ui import controls, display, markup, state
from pages.ui.media.cards import NO_PICTURES, Cards, row

_PAGE = 5
SHOWN = 3
_AGREEMENT = {
    "nearest_shares": (
        "Nearest shares a label",
        "{:.0%}",
        "The nearest reference has one of the test bag's labels.",
    ),
    "overlap": (
        "Label overlap",
        "{:.0%}",
        "Shared labels over all labels of the two, averaged over the r references.",
    ),
    "average_precision": ("Average precision", "{:.3f}", "Of the chosen classifier."),
}


def opens(view: SideBySide, bag: int) -> str:
    return markup.picks({"bag": view.data.bag_ids[bag], "pair": None}, scroll_to_top=True)


def agreement(view: SideBySide) -> None:
    """Figures for all test bags, to go in a horizontal container."""
    found = [view.agreement(side) for side in view.sides]
    about = f"All **{len(view.test):,}** test bags  \n{' → '.join(view.sides)}"
    st.markdown(about, width="content")
    for name, (title, form, meaning) in _AGREEMENT.items():
        figures = " → ".join(form.format(one[name]) for one in found)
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


def show(view: SideBySide) -> None:
    data = view.data
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = controls.select("Show", "order", ORDERS, resets=["page"], width=215)
        label = controls.label_choice("Label", "label", data, "All", resets=["page"], width=140)
        judged = LEARNED if LEARNED in view.sides else EUCLIDEAN
        if order in ("wrong", "missed", "false"):
            sides = {side: side for side in view.sides}
            judged = controls.select("Under", "side", sides, judged, ["page"], width=125)
        shuffle = controls.number("shuffle", 0, 0, 10**9)
        found = find_cases(view, order, label, judged, shuffle)
        visible = controls.pager("page", len(found), _PAGE)
        changes = {"shuffle": shuffle + 1, "page": None, "order": None}
        st.button("Shuffle", icon=":material/shuffle:", on_click=state.put, args=(changes,))
        st.text_input(
            "Open a bag", placeholder="Bag id", width=110, **controls.bound("bag", "", ["pair"])
        )
    if not len(found):
        st.info("No test bag of this fold fits. Try another label, order or fold.")
        return

    cards, rows = Cards(data), []
    for bag in found[visible].tolist():
        groups = (
            row(
                (
                    cards.card(other, f"{distance:.3g}", data.labels[bag], opens(view, other))
                    for other, distance in view.references(side, bag)[:SHOWN]
                ),
                SHOWN,
            )
            for side in view.sides
        )
        rows.append(cards.card(bag, action=opens(view, bag)) + "".join(groups))
    markup.show(cases(view, rows), "cases")
    st.caption(
        f"{visible.start + 1} to {visible.stop} of {len(found):,}. The number is the bag distance; "
        "a tick marks a label shared with the query. " + ("" if data.pictures else NO_PICTURES)
    )
    display.csv_button(
        "Neighbors of these bags", lambda: view.neighbor_table(found), "neighbors.csv"
    )
