"""The glossary."""

from html import escape

import streamlit as st

from miml_core.views.glossary import look_up
from pages.ui import address, controls, markup


def show() -> None:
    controls.typed(
        "Find a word", "word", address.text("word"), placeholder="Such as citer", width=320
    )
    if not (found := look_up(address.text("word"))):
        st.info("No entry has that word.")
    parts = (
        f'<h4>{heading}</h4><dl class="glossary">'
        + "".join(f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in part.items())
        + "</dl>"
        for heading, part in found.items()
    )
    markup.show("".join(parts), "glossary")
