"""Who is looking: a browser, known by its cookie, and one of its tabs."""

from dataclasses import dataclass

import streamlit as st

from miml_core._runtime import JobBoard
from miml_core.io import Shelf
from pages.ui.server import COOKIE, is_secret, new_secret

BOARD = JobBoard()


@dataclass(frozen=True)
class Tab:
    browser: str
    id: str


def _browser() -> str:
    """Without the cookie, a tab counts as a browser of its own."""
    if "_browser" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        st.session_state["_browser"] = cookie if is_secret(cookie) else new_secret()
    return st.session_state["_browser"]


# Streamlit releases a session's resources as soon as its connection drops.
@st.cache_resource(
    scope="session", show_spinner=False, on_release=lambda tab: BOARD.close_tab(tab.browser, tab.id)
)
def _open_tab(browser: str, tab_id: str) -> Tab:
    BOARD.open_tab(browser, tab_id)
    return Tab(browser, tab_id)


def tab() -> Tab:
    return _open_tab(_browser(), st.session_state.setdefault("_tab", new_secret()))


def shelf() -> Shelf:
    return Shelf(_browser())
