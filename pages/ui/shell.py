"""What surrounds every page: the address, the sidebar, notices, and what is running."""

from collections.abc import Callable

import streamlit as st

from miml_core._runtime import MIMLError
from miml_core.reporting import meanings
from pages.ui import activity, display, markup, sidebar, state, work
from pages.ui.learn import lab


def run(page: Callable[[], object]) -> None:
    state.begin_run()
    work.begin_run()
    with st.container(key="shell"):
        told = {"arrivals": display.arrivals(), "narrow": display.is_narrow(), "terms": meanings()}
        markup.run_script("shell.js", told, "shell-script", display.set_narrow)
        running = st.container(key="activity")
    notices = st.container(key="notices")
    sidebar.draw()
    try:
        lab.reminder()
        page()
    except MIMLError as error:
        display.error(error)
    except display.EndOfPage:
        pass
    if fault := sidebar.workspace().disk_fault:
        display.notify(fault)
    with notices:
        display.show_notices()
    with running:
        activity.show()
