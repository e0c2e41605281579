"""Shows our HTML and SVG as one element, and turns clicks in it into choices."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from miml_core.views.assets import source
from pages.ui import address


def show(html: str, key: str) -> None:
    """Show HTML in which all users' text has been escaped."""
    # As bytes, since Streamlit would make JSON of all its pictures twice.
    run_script("markup.js", html.encode(errors="replace"), key, assets=["lights.js"])


def show_atlas(
    drawing: Mapping[str, object], key: str, receive: Callable[[Any], None] = address.put
) -> None:
    run_script("neighbors/atlas.js", drawing, key, receive, ["atlas.js"])


def run_script(
    name: str,
    data: Mapping[str, object] | bytes,
    key: str,
    receive: Callable[[Any], None] = address.put,
    assets: Sequence[str] = (),
) -> None:
    """Let a script of the pages, after those `assets` of the library, draw `data`.

    What it sends back as "pick" goes to `receive`.
    """

    def store() -> None:
        if picked := st.session_state[key].get("pick"):
            address.handle(receive, json.loads(picked))

    component = st.components.v2.component(
        f"miml_{Path(name).stem}",
        html='<div class="miml"></div>',
        js=source(*assets, Path(__file__).parent / name),
        isolate_styles=False,
    )
    component(key=key, data=data, on_pick_change=store)
