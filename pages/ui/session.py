"""All that the server remembers of one browser tab, as one typed object in Streamlit's state."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from miml_core.visitors import VisitorStore
from pages.server.hosting import Server, Tab
from pages.server.jobs import Job, JobBoard
from pages.server.web import COOKIE, is_secret, new_secret

if TYPE_CHECKING:
    from miml_core.views.cards.attachments import Attachment
    from pages.ui.controls import OnScreen
    from pages.ui.display import Notice
    from pages.ui.selection import Selection

T = TypeVar("T")


@dataclass
class Session:
    """A tab's state.

    Attributes
    ----------
    choices : dict
        The address as it is to be. The URL alone will not do: a link in the navigation empties it,
        and a quick second click still brings the one from before the first.
    outdated_url : dict or None
        The URL that came with a click or a timer, until `choices` have been written over it.
    wanted : str
        The key of the button for a file or a pin that was clicked, until that has been made.
    downloads : deque
        The latest files that the browser was told to fetch, each after its name.
    arrivals : int
        Goes up whenever the page should scroll to its top.
    origin : tuple
        A name and a description of what the page's figures are of, for its downloads.
    awaited : dict
        The running jobs that this page waits for, with the updates that it has drawn of each.
    elsewhere : list
        The running jobs of other pages, whose failure is announced.
    """

    server: Server
    tab: Tab
    choices: dict[str, str] = field(default_factory=dict)
    outdated_url: dict[str, str] | None = None
    widgets: dict[str, "OnScreen"] = field(default_factory=dict)
    uploaded: dict[str, list[str]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    wanted: str = ""
    downloads: deque[tuple[str, "Attachment"]] = field(default_factory=partial(deque, maxlen=4))
    new_notices: list["Notice"] = field(default_factory=list)
    shown_notices: list["Notice"] = field(default_factory=list)
    arrivals: int = 0
    is_narrow: bool = False
    origin: tuple[str, str] = ("", "")
    selection: "Selection" = field(init=False)
    awaited: dict[Job, int] = field(default_factory=dict)
    elsewhere: list[Job] = field(default_factory=list)
    began: float = 0.0
    panels: dict[type, Any] = field(default_factory=dict)


def begin_run(server: Server) -> None:
    """Call at the start of every run. Without the cookie, a tab counts as a browser of its own."""
    if "session" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        browser = str(cookie) if is_secret(cookie) else new_secret()
        st.session_state["session"] = Session(server, Tab(browser, new_secret()))
    current().awaited, current().began = {}, monotonic()
    _connect(current().tab.id)


# Streamlit releases a session's resources as soon as its connection drops.
@st.cache_resource(scope="session", show_spinner=False, on_release=lambda close: close())
def _connect(tab_id: str) -> Callable[[], None]:
    session_id, tab = getattr(get_script_run_ctx(), "session_id", ""), current().tab
    server().open_tab(session_id, tab)
    return partial(server().close_tab, session_id, tab)


def current() -> Session:
    return st.session_state["session"]


def panel(kind: type[T]) -> T:
    """Give this tab's one object of a class in which a single panel keeps its own state."""
    return current().panels.setdefault(kind, kind())


def server() -> Server:
    return current().server


def browser() -> str:
    return current().tab.browser


def board() -> JobBoard:
    return server().board


def store() -> VisitorStore:
    return VisitorStore.of(browser(), server().storage)


def has_unsaved_work() -> bool:
    """Tell whether the disk has refused something of this browser's, and still does."""
    server().storage.flush()
    return not (server().uploads_in_memory or store().is_saved)
