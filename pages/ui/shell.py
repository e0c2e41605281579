"""What surrounds every page: the address, the sidebar, notices, and what is running."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import streamlit as st

from miml_core import MIMLError
from miml_core.reporting import meanings
from pages.ui import activity, display, figures, markup, sidebar, state, work
from pages.ui.learn import lab
from pages.ui.report import pins
from pages.ui.server import visitor
from pages.ui.server.hosting import Server


@cache
def _chart_library() -> str | None:
    """The address of Streamlit's Plotly, which it would only fetch once a chart is waiting."""
    static = Path(st.__file__).with_name("static")
    found = next(static.glob("static/js/PlotlyChart.*.js"), None)
    return found.relative_to(static).as_posix() if found else None


def run(server: Server, page: Callable[[], object]) -> None:
    visitor.arrive(server)
    state.begin_run()
    work.begin_run()
    figures.NARROW.set(display.is_narrow())
    with st.container(key="shell"):
        told = {"arrivals": display.arrivals(), "narrow": display.is_narrow(), "terms": meanings()}
        told["plotly"] = _chart_library()
        markup.run_script("media/player.js shell.js", told, "shell-script", display.set_narrow)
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
    with st.sidebar:
        pins.link()
    with notices:
        display.show_notices()
    with running:
        activity.show()
