"""The sets that this browser has brought, and the ways to open, rename and delete them."""

from contextlib import suppress
from functools import partial
from textwrap import shorten

import streamlit as st

from miml_core import MIMLError
from miml_core._runtime.wording import counted
from miml_core.labelling import History
from miml_core.visitors import StoredSet
from pages.ui import address, controls, display, session, sets
from pages.ui.data import upload
from pages.ui.text import plain

_LONGEST_NAME = _LONGEST_SOURCE = 120


def show() -> None:
    stored_sets = session.store().sets().values()
    place = st.container(key="own-sets")
    if not stored_sets:
        return
    used = sum(stored.size for stored in stored_sets) / 1e6
    with place.container(border=True):
        display.section(
            "Your sets",
            f"{used:,.1f} of {session.server().upload_quota_mb:,} MB used. "
            f"Each is kept {sets.kept_until()}.",
        )
        for stored in stored_sets:
            _row(stored)


def _row(stored: StoredSet) -> None:
    # Its words are the files that it came from, and then the flags that they were read with.
    source = ", ".join(stored.words).partition(", --")[0]
    source = source.replace(sets.FILE_PLACEHOLDER, "another set")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            size = f"{counted(stored.n_bags, 'bag')}, {stored.size / 1e6:,.1f} MB"
            st.markdown(f"**{plain(stored.name)}**: {size}")
            origin = f" from {shorten(source, _LONGEST_SOURCE)}" if source else ""
            st.caption(plain(f"Added {sets.local_time(stored.added)}{origin}."))
        is_open = stored.id == address.text("dataset")
        label = "In use" if is_open else "Open"
        controls.button(
            label, address.switch_dataset, stored.id, key=f"open-{stored.id}", disabled=is_open
        )
        with st.popover("Rename", icon=":material/edit:", key=f"rename-{stored.id}"):
            rename = partial(_rename, stored)
            controls.text_box(
                "Name", f"name-{stored.id}", stored.name, rename, max_chars=_LONGEST_NAME
            )
        with st.popover("Delete", icon=":material/delete:", key=f"ask-{stored.id}"):
            st.markdown(_what_goes_with(stored))
            controls.button(
                "Delete for good", _delete, stored, key=f"delete-{stored.id}", type="primary"
            )


def _what_goes_with(stored: StoredSet) -> str:
    labels = "any labels that you gave it"
    with suppress(MIMLError):
        if given := History([], session.store().decisions(stored.id).standing).given:
            labels = f"**the labels that you gave to {counted(len(given), 'bag')}**"
    return f"This also deletes {labels}, and the figures that you pinned from it."


def _rename(stored: StoredSet, typed: str) -> None:
    if name := " ".join(typed.split()):
        stored.rename(name)


def _delete(stored: StoredSet) -> None:
    session.board().abandon(stored.id)
    session.current().downloads.clear()
    stored.delete()
    upload.forget_if_source_of(stored.id)
    if stored.id == address.text("dataset"):
        address.switch_dataset(sets.default_name())
    address.put({"data_view": "upload"})
    display.announce(f"{stored.name} is deleted, with your labels and pinned figures.")
