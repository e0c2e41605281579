"""What surrounds every page: the address, the sidebar, notices, and what is running."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from miml_core import MIMLError
from miml_core.reporting import meanings
from pages.ui import activity, display, figures, markup, sets, sidebar, state, work
from pages.ui.learn import lab
from pages.ui.report import pins
from pages.ui.server import visitor, warmup, web
from pages.ui.server.hosting import Server


def run(server: Server, page: Callable[[], object], is_home: bool = False) -> None:
    visitor.arrive(server)
    state.begin_run()
    work.begin_run()
    figures.NARROW.set(display.is_narrow())
    with st.container(key="shell"):
        told = {"arrivals": display.arrivals(), "narrow": display.is_narrow(), "terms": meanings()}
        told["scripts"] = web.late_scripts()
        markup.run_script("media/player.js shell.js", told, "shell-script", display.set_narrow)
        running = st.container(key="activity")
    notices = st.container(key="notices")
    if not is_home:  # only now, so that the browser loads its scripts meanwhile
        warmup.everything()
    sidebar.draw()
    try:
        with st.container(key="picked-set"):
            sets.offer_picked()
        lab.reminder()
        page()
    except MIMLError as error:
        display.error(error)
    except display.EndOfPage:
        pass
    if not work.drawn() and (data := sidebar.dataset_if_ready()) is not None:
        choices = state.with_changes({})
        about = [choices.get(key) for key in ("dataset", "scaling", "distance")]
        if st.session_state.get("_measured_ahead") != about and not server.distance:
            st.session_state["_measured_ahead"] = about
            warmup.start(partial(warmup.measure_ahead, data, sidebar.workspace(), choices))
    if fault := sidebar.workspace().disk_fault:
        display.notify(fault)
    if visitor.has_unsaved_work():
        display.notify(
            f"Your latest work is not saved, because the server's disk refuses it "
            f"({server.storage.fault}). It is written as soon as the disk takes it, and is lost if "
            "the server stops before then.",
            "error",
        )
    with st.sidebar:
        pins.link()
    with notices:
        display.show_notices()
    with running:
        activity.show()
