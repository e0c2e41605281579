"""Who is looking: a browser, known by its cookie, and one of its tabs."""

from dataclasses import dataclass
from time import monotonic

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from miml_core._runtime import JobBoard
from miml_core.io import Shelf
from pages.ui.server import COOKIE, DISCONNECTED, is_secret, new_secret

BOARD = JobBoard()


@dataclass(frozen=True)
class Tab:
    browser: str
    id: str
    session: str


def _browser() -> str:
    """Without the cookie, a tab counts as a browser of its own."""
    if "_browser" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        st.session_state["_browser"] = cookie if is_secret(cookie) else new_secret()
    return st.session_state["_browser"]


def _close_tab(tab: Tab) -> None:
    BOARD.close_tab(tab.browser, tab.id)
    DISCONNECTED[tab.session] = monotonic()


# Streamlit releases a session's resources as soon as its connection drops.
@st.cache_resource(scope="session", show_spinner=False, on_release=_close_tab)
def _open_tab(browser: str, tab_id: str) -> Tab:
    session = getattr(get_script_run_ctx(), "session_id", "")
    BOARD.open_tab(browser, tab_id)
    DISCONNECTED.pop(session, None)
    return Tab(browser, tab_id, session)


def tab() -> Tab:
    return _open_tab(_browser(), st.session_state.setdefault("_tab", new_secret()))


def shelf() -> Shelf:
    return Shelf(_browser())
