"""Shows our HTML and SVG as one element, and turns clicks in it into choices."""

import json
from collections.abc import Mapping
from html import escape
from typing import Any

import streamlit as st

from pages.ui import state

_SCRIPT = """
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  if (root.shown !== data.html) root.innerHTML = root.shown = data.html
  root.onclick = event => {
    const target = event.target.closest("[data-pick]")
    if (!target) return
    setTriggerValue("pick", target.dataset.pick)
    if ("top" in target.dataset) root.closest("section")?.scrollTo({ top: 0 })
  }
}
"""


def picks(choices: Mapping[str, Any], *, scroll_to_top: bool = False) -> str:
    """The attributes that make an element store `choices` when it is clicked."""
    return f'data-pick="{escape(json.dumps(choices))}"' + (" data-top" if scroll_to_top else "")


def show(html: str, key: str) -> None:
    """Whoever builds `html` must have escaped all users' text in it."""

    def store() -> None:
        if picked := st.session_state[key].get("pick"):
            state.put(json.loads(picked))

    component = st.components.v2.component(
        "miml_markup", html='<div class="miml"></div>', js=_SCRIPT, isolate_styles=False
    )
    component(key=key, data={"html": html}, on_pick_change=store)
