"""Who is looking: a browser, known by its cookie, and one of its tabs."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from miml_core.visitors import VisitorStore
from pages.ui.server.hosting import Server, Tab
from pages.ui.server.jobs import JobBoard
from pages.ui.server.web import COOKIE, is_secret, new_secret


def arrive(at: Server) -> None:
    """Call at the start of every run. Without the cookie, a tab counts as a browser of its own."""
    st.session_state.setdefault("_server", at)
    if "_tab" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        st.session_state["_tab"] = Tab(
            str(cookie) if is_secret(cookie) else new_secret(), new_secret()
        )
    _connect(tab().id)


# Streamlit releases a session's resources as soon as its connection drops.
@st.cache_resource(scope="session", show_spinner=False, on_release=lambda close: close())
def _connect(tab_id: str) -> Callable[[], None]:
    session = getattr(get_script_run_ctx(), "session_id", "")
    server().open_tab(session, tab())
    return partial(server().close_tab, session, tab())


def server() -> Server:
    return st.session_state["_server"]


def tab() -> Tab:
    return st.session_state["_tab"]


def board() -> JobBoard:
    return server().board


def store() -> VisitorStore:
    return VisitorStore.of(tab().browser, server().storage)


def has_unsaved_work() -> bool:
    """Tell whether the disk has refused something of this browser's, and still does."""
    server().storage.flush()
    return not (server().uploads_in_memory or store().is_saved)
