"""What surrounds every page: the address, the sidebar, notices, and what is running."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from miml_core import MIMLError
from miml_core.views.charts.figures import NARROW
from miml_core.views.glossary import meanings
from miml_core.views.options import OptionError
from pages.server import warmup, web
from pages.server.hosting import Server
from pages.ui import activity, address, display, markup, saving, selection, session, sets, sidebar
from pages.ui.learn import lab


def run(server: Server, page: Callable[[], object], is_home: bool = False) -> None:
    session.begin_run(server)
    address.begin_run()
    state = session.current()
    NARROW.set(state.is_narrow)
    scripts = st.container(key="shell")
    with scripts:
        told = {
            "arrivals": state.arrivals,
            "narrow": state.is_narrow,
            "terms": meanings(),
            "scripts": web.late_scripts(),
        }
        markup.run_script("shell.js", told, "shell-script", display.set_narrow, ["player.js"])
        running = st.container(key="activity")
    notices = st.container(key="notices")
    if not is_home:  # Only now, so that the browser loads its scripts meanwhile.
        warmup.everything()
    sidebar.draw()
    _draw_page(page)
    _measure_ahead(state)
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
        with st.container(key="picked-set"):
            sets.offer_picked()
        lab.reminder()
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


def _measure_ahead(state: session.Session) -> None:
    about = [address.text(key) for key in ("dataset", "scaling", "distance")]
    is_idle = not state.awaited and state.selection.data is not None
    if is_idle and state.measured_ahead != about and not state.server.distance:
        state.measured_ahead = about
        warmup.start(
            partial(
                warmup.measure_ahead, selection.dataset(), state.selection.workspace, state.choices
            )
        )
