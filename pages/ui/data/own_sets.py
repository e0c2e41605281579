"""The sets that this browser has brought, and the way to delete them."""

from datetime import date

import streamlit as st

from miml_core._runtime import HOSTING
from miml_core.io import StoredSet
from miml_core.reporting import counted
from pages.ui import display, sets, sidebar, state, visitor
from pages.ui.data import upload
from pages.ui.text import plain
from pages.ui.visitor import BOARD


def show() -> None:
    own = visitor.shelf().sets().values()
    place = st.container(key="own-sets")
    if not own:
        return
    used = sum(stored.size for stored in own) / 1e6
    with place.container(border=True):
        display.section("Your sets", f"{used:,.1f} of {HOSTING.upload_quota_mb:,} MB used.")
        for stored in own:
            _row(stored)


def _row(stored: StoredSet) -> None:
    expiry = f"deleted on {date.fromtimestamp(stored.expires)} if unused"
    kept = expiry if stored.on_disk else f"{expiry}, or when the server stops"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{plain(stored.name)}**: {counted(stored.n_bags, 'bag')}, {stored.size / 1e6:,.1f} "
            f"MB; {kept}"
        )
        is_open = stored.id == sidebar.dataset_name()
        label = "Is open" if is_open else "Open"
        st.button(
            label,
            f"open-{stored.id}",
            disabled=is_open,
            on_click=state.switch_dataset,
            args=(stored.id,),
        )
        with st.popover("Delete", icon=":material/delete:", key=f"ask-{stored.id}"):
            st.caption("Its thumbnails and results go too.")
            st.button(
                "Delete for good",
                f"delete-{stored.id}",
                type="primary",
                on_click=_delete,
                args=(stored,),
            )


def _delete(stored: StoredSet) -> None:
    BOARD.abandon(stored.id)
    stored.delete()
    upload.forget_if_source_of(stored.id)
    if stored.id == state.text("dataset"):
        state.switch_dataset(sets.default_name())
    state.put({"data_view": "upload"})
    display.announce(f"{stored.name} is deleted, with its thumbnails and results.")
