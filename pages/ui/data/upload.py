"""Uploading one's own data: what was understood, and the means to correct it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from miml_core._runtime import limits
from miml_core.datasets import GENERATORS, Dataset, characteristics
from miml_core.io import UPLOAD_SUFFIXES, Choice, Reading, ReadOptions, inspect_upload, option_name
from miml_core.reporting import command_flags
from pages.ui import display, markup, shelf
from pages.ui.media.cards import Cards, row
from pages.ui.progress import progress_bar
from pages.ui.text import plain

_MOST_NAMES = 30


@dataclass
class _Upload:
    """Kept in the session, so that its roles can still be corrected after a look at other pages."""

    files: list[tuple[str, bytes]]
    corrections: dict[str, Any] = field(default_factory=dict)
    latest: tuple[ReadOptions, Reading] | None = None

    def read(self, options: ReadOptions) -> Reading:
        if self.latest is None or self.latest[0] != options:
            with st.spinner("Reading"), progress_bar() as progress:
                self.latest = options, inspect_upload(self.files, options, progress)
        return self.latest[1]


def _receive() -> None:
    files = [(file.name, file.getvalue()) for file in st.session_state["upload"] or ()]
    st.session_state["_upload"] = _Upload(files) if files else None


def show() -> None:
    st.markdown(
        "A MATLAB file, relational ARFF (with its XML, if any), a table with a row an instance, a "
        ".miml file, or photos: a zip with a label table, or with a folder for each label."
    )
    st.file_uploader("Your files", UPLOAD_SUFFIXES, True, key="upload", on_change=_receive)
    st.caption(
        f"Only this browser tab sees them. Limits: {limits.MAX_UPLOAD_BYTES >> 20} MB, "
        f"{limits.MAX_UNPACKED_BYTES >> 30} GB unpacked, {limits.MAX_BAGS:,} bags, "
        f"{limits.MAX_INSTANCES:,} instances, {limits.MAX_LABELS:,} labels."
    )
    upload: _Upload | None = st.session_state.get("_upload")
    if upload is None:
        return
    names = [name for name, _ in upload.files]
    if not st.session_state["upload"]:
        st.caption(plain(f"Your last upload: {', '.join(names[:_MOST_NAMES])}"))
    corrections = upload.corrections
    options = ReadOptions(**corrections)
    reading = upload.read(options)

    if reading.error:
        st.error(_for_this_page(reading.error, reading.choices), icon=":material/error:")
    for notice in reading.notices:
        st.warning(_for_this_page(notice, reading.choices))
    if reading.dataset is not None:
        words = (*names, *command_flags(options))
        _understood(reading.dataset, words)
    if reading.choices:
        display.section("Roles", "Correct any that we got wrong, and the files are read again.")
        columns = st.columns(3)
        for number, choice in enumerate(reading.choices):
            with columns[number % 3]:
                _role(choice, corrections)
    if corrections:
        st.button("Undo my corrections", on_click=corrections.clear)
    if reading.preview is not None:
        display.section("First rows")
        display.table(reading.preview, "The start of the uploaded file")


def _for_this_page(message: str, choices: Sequence[Choice]) -> str:
    """Name the controls below, where the library names its options."""
    for choice in choices:
        message = message.replace(option_name(choice.option), f"“{choice.title}” below")
    return plain(message)


def _understood(data: Dataset, words: tuple[str, ...]) -> None:
    display.section("What we understood")
    display.table(characteristics(data), "The size of the uploaded set")
    for title, names in (("Labels", data.label_names), ("Features", data.feature_names)):
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        st.text(f"{title}: {', '.join(names[:_MOST_NAMES])}{more}")
    if data.pictures is not None:
        cards = Cards(data)
        markup.show(row(map(cards.card, range(min(8, len(data)))), 8), "upload-cards")
    st.button("Use this data set", type="primary", on_click=shelf.add_and_open, args=(data, words))


def _role(choice: Choice, corrections: dict[str, Any]) -> None:
    key = f"role-{choice.option}"

    def correct() -> None:
        corrections[choice.option] = st.session_state[key]

    if choice.multiple:
        st.session_state[key] = [one for one in choice.value or () if one in choice.candidates]
        st.multiselect(choice.title, choice.candidates, key=key, on_change=correct)
    else:
        st.session_state[key] = choice.value if choice.value in choice.candidates else None
        titles = GENERATORS if choice.option == "generator" else {}
        st.selectbox(
            choice.title,
            choice.candidates,
            format_func=lambda one: titles.get(one, one),
            key=key,
            on_change=correct,
        )
