"""Making other bags from a set's pictures, and taking a set away."""

import re
from functools import partial

import streamlit as st

from miml_core.datasets import DEFAULT_GENERATOR, GENERATORS, Dataset, rebag
from miml_core.io import FORMATS, export_bytes
from pages.ui import controls, display, shelf, sidebar
from pages.ui.progress import progress_bar
from pages.ui.text import plain


def show(data: Dataset) -> None:
    left, right = st.columns(2, border=True)
    with right:
        _export(data)
    with left:
        _rebag(data)


def _rebag(data: Dataset) -> None:
    display.section("Make other bags", "The same pictures and labels, described another way.")
    if data.pictures is None:
        st.info("This set has no pictures to make bags from.")
        return
    if data.generator:
        st.markdown(f"Now: {GENERATORS[data.generator]}.")
    generator = controls.select("Bag generator", "generator", GENERATORS, DEFAULT_GENERATOR)
    if st.button(f"Re-bag {len(data):,} pictures", type="primary"):
        with progress_bar() as progress:
            made = rebag(data, generator, progress)
        shelf.add_and_open(made, (*sidebar.command_words(), "--generator", generator))
        st.rerun()


def _export(data: Dataset) -> None:
    display.section("Export", plain(data.terms))
    key = controls.select("Format", "format", {key: form.title for key, form in FORMATS.items()})
    st.markdown(plain(FORMATS[key].keeps))
    stem = re.sub(r"\W+", "-", data.name).strip("-") or "data"
    make = partial(export_bytes, data, key)
    display.download("Download", make, stem + FORMATS[key].suffix, "application/octet-stream")
