"""The visitor's study: the views that they have pinned, kept for their browser."""

import secrets
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import streamlit as st

from miml_core import MIMLError
from miml_core.reporting import MOST_VIEWS, counted
from miml_core.visitors import UNTITLED, Pin, PinnedStudy
from pages.ui import display, sidebar, state
from pages.ui.server import visitor

if TYPE_CHECKING:
    from pages.ui.report.blocks import SavedView


def study() -> PinnedStudy:
    try:
        return visitor.store().study()
    except MIMLError as error:
        display.notify(str(error), "error")
        return PinnedStudy(title=UNTITLED, pins=[])


def change(edit: Callable[[PinnedStudy], object]) -> None:
    """From a callback. `edit` changes the study in place."""
    try:
        visitor.store().change_study(edit)
    except MIMLError as error:
        display.announce(str(error), is_fault=True)
    state.outrank_url()


def link() -> None:
    if count := len(study()["pins"]):
        display.link("study", f"Your study: {counted(count, 'view')}")


def buttons(
    page: str, command: Sequence[str], draw: Callable[[], "SavedView"] | None, other_set: str = ""
) -> None:
    """Save the view that `command` makes, or pin it. Without `draw`, it is not complete yet.

    `other_set` names one whose bags it shows besides the open set's.
    """
    words, choices, store = list(command[1:]), state.with_changes({}), visitor.store()
    # Under the sets' names, so that its pictures go when one of them is deleted.
    file = f"pin-{secrets.token_hex(6)}.{sidebar.dataset_name()}.{other_set}".rstrip(".")

    def web_page() -> str:
        from pages.ui.report import document

        assert draw is not None
        return document.web_page("", [document.Part("", words, draw())])

    def pin() -> None:
        state.outrank_url()
        try:
            if draw is None or len(study()["pins"]) >= MOST_VIEWS:
                raise MIMLError(f"A study holds {MOST_VIEWS} views at most. Remove one first.")
            store.keep(file, view := draw())
        except MIMLError as error:
            display.announce(str(error), is_fault=True)
            return
        new = Pin(
            file=file, title=view["title"], note="", command=words, page=page, choices=choices
        )
        change(lambda kept: kept["pins"].append(new))

    name, waits = display.file_name(f"{page}.html"), draw is None
    display.download("Web page", web_page, name, "text/html", disabled=waits)
    if any(one["command"] == words for one in study()["pins"]):
        display.link("study", "Pinned: open your study")
    else:
        st.button("Pin", icon=":material/push_pin:", disabled=waits, on_click=pin)
