"""Shows our HTML and SVG as one element, and turns clicks in it into choices."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import streamlit as st

from pages.ui import state


@cache
def source(names: str) -> str:
    """The text of one or more of our scripts or style sheets, whose names spaces separate."""
    return "\n".join((Path(__file__).parent / name).read_text("utf-8") for name in names.split())


def picks(choices: Mapping[str, Any], *, scroll_to_top: bool = False) -> str:
    """The attributes that make an element store `choices` when it is clicked."""
    return f'data-pick="{escape(json.dumps(choices))}"' + (" data-top" if scroll_to_top else "")


def switches(key: str, prefix: str, off: Sequence[int], count: int) -> str:
    """Give the attribute of an element that holds `count` switches, each with a data-switch number.

    A click stores under `key` the prefix and the numbers that are off. One always stays on.
    """
    about = {"key": key, "prefix": prefix, "off": list(off), "count": count}
    return f'data-switches="{escape(json.dumps(about))}"'


def show(html: str, key: str) -> None:
    """Whoever builds `html` must have escaped all users' text in it."""
    # As bytes, since Streamlit would make JSON of all its pictures twice.
    run_script("lights.js markup.js", html.encode(errors="replace"), key)


def run_script(
    name: str, data: Mapping[str, Any] | bytes, key: str, receive: Callable[[Any], None] = state.put
) -> None:
    """One of our scripts draws `data`. What it sends back as "pick" goes to `receive`."""

    def store() -> None:
        if picked := st.session_state[key].get("pick"):
            receive(json.loads(picked))

    component = st.components.v2.component(
        f"miml_{Path(name).stem}",
        html='<div class="miml"></div>',
        js=source(name),
        isolate_styles=False,
    )
    component(key=key, data=data, on_pick_change=store)
