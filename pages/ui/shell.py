"""What surrounds every page: the address, the sidebar, notices, and what is running."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from miml_core._runtime import MIMLError
from pages.ui import activity, display, sidebar, state, work

_SCRIPT = Path(__file__).with_name("shell.js").read_text("utf-8")


def run(page: Callable[[], object]) -> None:
    state.begin_run()
    work.begin_run()
    with st.container(key="shell"):
        component = st.components.v2.component("miml_shell", js=_SCRIPT)
        component(key="shell-script", data={"arrivals": display.arrivals()})
        running = st.container(key="activity")
    notices = st.container(key="notices")
    sidebar.draw()
    try:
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
