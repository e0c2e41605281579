"""The ways to take a view away: as a web page, a pin, its rows, or its command."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from miml_core import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import counted
from miml_core.views.base import View
from miml_core.views.writers import document
from miml_core.views.writers.html import saved_view
from miml_core.visitors import UNTITLED, Pin, PinnedStudy
from miml_core.visitors.studies import MOST_VIEWS
from pages.ui import address, controls, display, selection, session


def study() -> PinnedStudy:
    try:
        return session.store().study()
    except MIMLError as error:
        display.notify(str(error), "error")
        return PinnedStudy(title=UNTITLED, pins=[])


def study_link() -> None:
    if count := len(study()["pins"]):
        display.link("study", f"Your study: {counted(count, 'view')}")


def buttons(
    page: str,
    view: View[Any],
    tables: Mapping[str, Callable[[], pd.DataFrame]],
    is_ready: bool = True,
    other_set: str = "",
) -> None:
    """Draw the buttons into the row that is open. `tables` are further CSV files, by their labels.

    A click is answered once the view `is_ready`. `other_set` is one whose bags it also shows.
    """
    words = view.request.words()

    def web_page() -> str:
        return document.web_page("", [document.Part("", words, saved_view(view))])

    display.download("Web page", web_page, f"{page}.html", is_ready=is_ready)
    # Named for the results, so that new ones are not taken for pinned; and for the sets, so that
    # its pictures go when one of them is deleted.
    file = f"pin-{key_of(words, view.facts())[:12]}.{selection.current().name}.{other_set}".rstrip(
        "."
    )
    if is_ready and controls.take_wish("Pin"):
        _pin(page, view, file)
    if any(pin["file"] == file for pin in study()["pins"]):
        display.link("study", "Pinned: open your study")
    else:
        controls.wish_button("Pin", "Pin", icon="push_pin")
    for label, make in tables.items():
        ending = f"{label.removesuffix(' as CSV').lower()}.csv"
        display.csv_button(label, make, ending, is_ready=not session.current().awaited)
    with st.popover("Command", icon=":material/terminal:"):
        display.command(["miml", *words])


def _pin(page: str, view: View[Any], file: str) -> None:
    store = session.store()
    pin = Pin(
        file=file,
        title=view.title,
        note="",
        command=view.request.words(),
        page=page,
        choices=address.with_changes({}),
    )

    def add(study: PinnedStudy) -> None:
        if all(other["file"] != file for other in study["pins"]):
            study["pins"].append(pin)

    try:
        if len(store.study()["pins"]) >= MOST_VIEWS:
            raise MIMLError(f"A study holds {MOST_VIEWS} views at most. Remove one first.")
        store.keep(file, saved_view(view))
        store.change_study(add)
    except MIMLError as error:
        display.announce(str(error), is_fault=True)


def rows_with_origin(view: View[Any]) -> Callable[[], pd.DataFrame]:
    """Make the view's rows into a file that says by itself what they are of."""

    def make() -> pd.DataFrame:
        rows = view.rows().copy()
        rows.insert(rows.shape[1], "origin", f"{view.title}. {view.origin}", allow_duplicates=True)
        return rows

    return make
