"""MIML Explorer's entry point: navigation and the shared sidebar."""

from pathlib import Path

import streamlit as st

from pages.ui import server, warmup
from pages.ui.addresses import ICONS, script

UI = Path(__file__).parent / "pages" / "ui"


def main() -> None:
    st.set_page_config(layout="wide", initial_sidebar_state=250, page_icon=str(UI / "icon.svg"))
    pages = [
        st.Page(script(name), title=name.capitalize(), icon=icon, default=name == "learn")
        for name, icon in ICONS.items()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · MIML Explorer")
    for sheet in ("style.css", "neighbors/style.css", "learn/style.css"):
        st.html(UI / sheet)
    if page is pages[0]:
        warmup.first_screen()
    else:
        warmup.everything()
    from pages.ui import shell

    shell.run(page.run)


warmup.start()
# A callable, because with a script a deep link to a fresh server would run its page without this.
app = st.App(main, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
