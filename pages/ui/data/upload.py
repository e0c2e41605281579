"""Uploading one's own data: what was understood, and the means to correct it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from miml_core._runtime import (
    HOSTING,
    LOADING,
    MIMLError,
    Request,
    Workspace,
    describe_limits,
    key_of,
)
from miml_core.datasets import GENERATORS, Dataset, characteristics
from miml_core.io import UPLOAD_SUFFIXES, Choice, Reading, ReadOptions, inspect_upload, option_name
from miml_core.reporting import command_flags
from pages.ui import controls, display, gate, markup, sets, visitor, work
from pages.ui.media import medium_of
from pages.ui.media.medium import row
from pages.ui.media.thumbnails import SMALL
from pages.ui.server import new_secret
from pages.ui.text import plain
from pages.ui.visitor import BOARD

_MOST_NAMES = 30
_LEFT_OUT = "ignore_columns"


@dataclass
class _Upload:
    """Kept in the session, so that its roles can still be corrected after a look at other pages."""

    files: list[tuple[str, bytes]]
    id: str = field(default_factory=new_secret)
    corrections: dict[str, Any] = field(default_factory=dict)
    sets_made: list[str] = field(default_factory=list)

    def request(self, options: ReadOptions) -> Request:
        files = self.files
        return Request(
            key_of(self.id, options),
            "Reading your files",
            lambda job: inspect_upload(files, options, job.report),
            LOADING,
            self.id,
        )


def forget_if_source_of(set_id: str) -> None:
    upload: _Upload | None = st.session_state.get("_upload")
    if upload and set_id in upload.sets_made:
        BOARD.abandon(upload.id)
        del st.session_state["_upload"]


def _receive() -> None:
    files = [(file.name, file.getvalue()) for file in st.session_state["upload"] or ()]
    st.session_state["_upload"] = _Upload(files) if files else None
    work.claim("upload", [])


def show() -> None:
    st.markdown(
        "A MATLAB file, relational ARFF (with its XML, if any), a .miml file, or a table with one "
        "row per instance or per document. Or photos or text files: a zip with a label table, or "
        "with a folder for each label."
    )
    st.file_uploader("Your files", UPLOAD_SUFFIXES, True, key="upload", on_change=_receive)
    st.caption(
        f"Only this browser sees them. It may keep {HOSTING.upload_quota_mb:,} MB of sets, each "
        f"until it has gone unused for {HOSTING.upload_days} days. Limits: {describe_limits()}."
    )
    upload: _Upload | None = st.session_state.get("_upload")
    if upload is None:
        return
    names = list(dict(upload.files))
    if not st.session_state["upload"]:
        st.caption(plain(f"Your last upload: {', '.join(names[:_MOST_NAMES])}"))
    corrections = upload.corrections
    options = ReadOptions(**corrections)
    reading: Reading = gate.result("upload", upload.request(options), can_sample=False)

    display.set_origin("upload", ", ".join(names[:_MOST_NAMES]))
    if reading.error:
        st.error(_for_this_page(reading.error, reading.choices), icon=":material/error:")
    for notice in reading.notices:
        st.warning(_for_this_page(notice, reading.choices))
    if reading.dataset is not None:
        words = (*names, *command_flags(options))
        _understood(upload, reading.dataset, words)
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
        display.table(reading.preview, "The start of the uploaded file", exports=False)


def _for_this_page(message: str, choices: Sequence[Choice]) -> str:
    """Name the controls below, where the library names its options."""
    for choice in choices:
        message = message.replace(option_name(choice.option), f"“{choice.title}” below")
    return plain(message)


def _understood(upload: _Upload, data: Dataset, words: tuple[str, ...]) -> None:
    display.section("What we understood")
    display.table(characteristics(data), "The size of the uploaded set")
    for title, names in (("Labels", data.label_names), ("Features", data.feature_names)):
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        st.text(f"{title}: {', '.join(names[:_MOST_NAMES])}{more}")
    # A workspace of its own, since nothing is to be kept of a set that is not taken.
    medium = medium_of(data, Workspace(), SMALL)
    markup.show(row(map(medium.card, range(min(8, len(data)))), 8), "upload-cards")
    st.button("Use this data set", type="primary", on_click=_use, args=(upload, data, words))


def _use(upload: _Upload, data: Dataset, words: tuple[str, ...]) -> None:
    try:
        stored = visitor.shelf().add(data, words)
    except MIMLError as error:
        display.announce(str(error), is_fault=True)
    else:
        upload.sets_made.append(stored.id)
        sets.open_own(stored)


def _role(choice: Choice, corrections: dict[str, Any]) -> None:
    def correct(picked: Any) -> None:
        corrections[choice.option] = picked
        # Being left out beats every other role, so a column that is given one is taken back in.
        if choice.option != _LEFT_OUT and _LEFT_OUT in corrections:
            given = picked if choice.multiple else [picked]
            corrections[_LEFT_OUT] = [one for one in corrections[_LEFT_OUT] if one not in given]

    key, candidates = f"role-{choice.option}", choice.candidates
    if choice.multiple:
        several = [one for one in choice.value or () if one in candidates]
        st.multiselect(choice.title, candidates, several, **controls.showing(key, several, correct))
    else:
        index = candidates.index(choice.value) if choice.value in candidates else None
        titles = GENERATORS if choice.option == "generator" else {}
        binding = controls.showing(key, None if index is None else choice.value, correct)
        st.selectbox(choice.title, candidates, index, lambda one: titles.get(one, one), **binding)
