"""What surrounds every page: the address, the sidebar, notices, and what is running."""

from collections.abc import Callable

import streamlit as st

from miml_core import MIMLError
from miml_core.views.charts.figures import NARROW
from miml_core.views.glossary import meanings
from miml_core.views.options import OptionError
from pages.server.hosting import Server
from pages.ui import activity, address, display, markup, saving, selection, session, sets, sidebar


def run(server: Server, page: Callable[[], object], shows_set: bool = True) -> None:
    session.begin_run(server)
    address.begin_run()
    state = session.current()
    NARROW.set(state.is_narrow)
    scripts = st.container(key="shell")
    with scripts:
        told = {"arrivals": state.arrivals, "narrow": state.is_narrow, "terms": meanings()}
        markup.run_script("shell.js", told, "shell-script", display.set_narrow, ["player.js"])
        running = st.container(key="activity")
    notices = st.container(key="notices")
    sidebar.draw(shows_set)
    _draw_page(page)
    if state.wanted and not state.awaited:
        st.toast("This is saved once all its results are there, and some are paused or missing.")
    if fault := state.selection.workspace.disk_fault:
        display.notify(fault)
    if session.has_unsaved_work():
        display.notify(
            f"Your latest work is not saved, because the server's disk refuses it "
            f"({server.storage.fault}). It is written as soon as the disk takes it, and is lost if "
            "the server stops before then.",
            "error",
        )
    with st.sidebar:
        saving.study_link()
    with notices:
        display.show_notices()
    with scripts:
        display.send_downloads()
    with running:
        activity.show()


def _draw_page(page: Callable[[], object]) -> None:
    try:
        page()
    except MIMLError as error:
        if not (isinstance(error, OptionError) and address.text(key := error.option.key or "")):
            display.error(error)
            return
        if not error.option.goes_stale:
            address.drop_misspelled([key], error.reason)
        address.put({key: None})
        session.current().shown_notices = []
        address.rerun()
    except selection.MissingSet:
        sets.offer(selection.current().name, selection.current().availability)
    except selection.MissingLabels as missing:
        st.info(f"This needs labels. {missing}", icon=":material/label:")
        display.link(
            "predict", "Label them on Predict", address.with_changes({"predict_view": "label"})
        )
    except display.EndOfPage:
        pass
