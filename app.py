"""MIML Explorer's entry point: the navigation, and the web server around it."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from miml_core.views.assets import STYLES, source
from pages.server import warmup, web
from pages.server.hosting import Server
from pages.ui.navigation import ICONS, UNLISTED, script

UI = Path(__file__).parent / "pages" / "ui"


def main(server: Server) -> None:
    st.set_page_config(layout="wide", initial_sidebar_state=250, page_icon=str(UI / "icon.svg"))
    pages = [
        st.Page(
            script(name),
            title=name.capitalize(),
            icon=icon,
            default=name == "learn",
            visibility="hidden" if name in UNLISTED else "visible",
        )
        for name, icon in ICONS.items()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · MIML Explorer")
    own_styles = UI / "style.css", *sorted(UI.glob("*/style.css"))
    st.html(f"<style>{source(*STYLES, *own_styles)}</style>")
    warmup.everything()
    from pages.ui import shell

    shell.run(server, page.run, shows_set=page.title != "Papers")


def _app_arguments(server: Server) -> dict[str, Any]:
    # A function, because with a script a deep link to a fresh server would skip `main`.
    def run() -> None:
        main(server)

    return {
        "script_path": run,
        "routes": web.ROUTES,
        "middleware": web.MIDDLEWARE,
        "lifespan": partial(web.lifespan, server),
    }


def serve(config: dict[str, Any], **settings: Any) -> None:
    """Serve for `miml app`, with Streamlit's options in `config` and a Server's in `settings`."""
    sys.argv = [__file__]  # Streamlit looks for its own configuration beside the script
    st.App(**_app_arguments(Server(**settings))).run(config=config)


warmup.start()
app = st.App(**_app_arguments(Server()))  # for `streamlit run app.py`
