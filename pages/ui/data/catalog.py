"""The catalog, with a button to open or download each set."""

import streamlit as st

from miml_core.catalog import CATALOG
from pages.ui import address, controls, selection, sets


def show() -> None:
    names = list(CATALOG)
    for start in range(0, len(names), 2):
        for column, name in zip(st.columns(2, border=True), names[start : start + 2], strict=False):
            with column:
                _card(name)


def _card(name: str) -> None:
    entry = CATALOG[name]
    st.markdown(f"**{name}.** {entry.description}")
    st.caption(f"{entry.credit} {entry.terms}")
    found = sets.load(name) if sets.was_asked_for(name) else sets.Availability()
    if entry.is_present and not (found.is_coming or found.fault):
        is_open = name == selection.current().name
        label = "This one is open" if is_open else f"Open {name}"
        controls.button(label, address.switch_dataset, name, disabled=is_open)
    else:
        sets.download_button(name, found)
