"""Uploading one's own data: what was understood, and the means to correct it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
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
from miml_core.datasets import GENERATORS, Dataset, characteristics, first_bags
from miml_core.io import (
    UPLOAD_SUFFIXES,
    Choice,
    Reading,
    ReadOptions,
    StoredSet,
    inspect_upload,
    option_name,
    template,
)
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
_TITLES = {
    "generator": GENERATORS,
    "missing": {"drop": "Drop them", "fill": "Fill in the median"},
    "unknown_labels": {
        "na": "NA, ? and the like",
        "empty": "Those, and empty cells",
        "none": "None",
    },
    "unlisted": {"keep": "Keep them, unlabelled", "drop": "Leave them out"},
    "single_label": {"split": "Split it into two classes", "keep": "Keep it as one"},
}


@dataclass
class _Upload:
    """Kept in the session, so that its roles can still be corrected after a look at other pages."""

    files: list[tuple[str, bytes]]
    id: str = field(default_factory=new_secret)
    corrections: dict[str, Any] = field(default_factory=dict)
    sets_made: list[str] = field(default_factory=list)

    def request(self, options: ReadOptions, like: Dataset | None) -> Request:
        files = self.files
        return Request(
            key_of(self.id, options, like and like.digest),
            "Reading your files",
            lambda job: inspect_upload(files, options, job.report, like),
            LOADING,
            self.id,
        )


def forget_if_source_of(set_id: str) -> None:
    uploads = _uploads()
    for key in [key for key, upload in uploads.items() if set_id in upload.sets_made]:
        BOARD.abandon(uploads.pop(key).id)


def _uploads() -> dict[str, _Upload]:
    return st.session_state.setdefault("_uploads", {})


def _receive(key: str) -> None:
    _uploads().pop(key, None)
    if files := [(file.name, file.getvalue()) for file in st.session_state[key] or ()]:
        _uploads()[key] = _Upload(files)
    work.claim(key, [])


def show() -> None:
    st.markdown(
        "A table (CSV, Excel, Parquet) with one row per instance or document, and its labels in it "
        "or in a second table. A MATLAB, ARFF or .miml file. Or a zip of photos, tile folders, "
        "text files or .npy and .h5 files, with a label table or a folder for each label."
    )
    files_for("upload", "Use this data set", sets.open_own)


def files_for(
    key: str, action: str, use: Callable[[StoredSet], None], like: Dataset | None = None
) -> None:
    """The uploader, what was understood, and the button that stores the set for `use`."""
    st.file_uploader(
        "Your files",
        UPLOAD_SUFFIXES,
        True,
        key=key,
        on_change=_receive,
        args=(key,),
        **controls.explained("Your files"),
    )
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(
            f"Only this browser sees them. It may keep {HOSTING.upload_quota_mb:,} MB of sets, "
            f"each until it has gone unused for {HOSTING.upload_days} days. "
            f"Limits: {describe_limits()}."
        )
        if (form := template(like)) is not None:
            display.csv_button("A template", lambda: form, "template.csv")
    if (upload := _uploads().get(key)) is None:
        return
    names = list(dict(upload.files))
    if not st.session_state[key]:
        st.caption(plain(f"Your last upload: {', '.join(names[:_MOST_NAMES])}"))
    corrections = upload.corrections
    options = ReadOptions(**corrections)
    reading: Reading = gate.result(key, upload.request(options, like), can_sample=False)

    display.set_origin("upload", ", ".join(names[:_MOST_NAMES]))
    if reading.error:
        st.error(_for_this_page(reading.error, reading.choices), icon=":material/error:")
    for notice in reading.notices:
        st.warning(_for_this_page(notice, reading.choices))
    if reading.dataset is not None:
        words = (*names, *command_flags(options))
        _understood(reading.dataset)
        st.button(action, type="primary", on_click=_use, args=(upload, reading.dataset, words, use))
    if reading.choices:
        display.section("Roles", "Correct any that we got wrong, and the files are read again.")
        columns = st.columns(3)
        for number, choice in enumerate(reading.choices):
            with columns[number % 3]:
                _role(choice, corrections, key)
    if corrections:
        st.button("Undo my corrections", on_click=corrections.clear)
    if reading.preview is not None:
        display.section("First rows")
        display.table(
            reading.preview, "The start of the uploaded file", terms=["Your column"], exports=False
        )


def _for_this_page(message: str, choices: Sequence[Choice]) -> str:
    """Name the controls below, where the library names its options."""
    for choice in choices:
        message = message.replace(option_name(choice.option), f"“{choice.title}” below")
    return plain(message)


def _understood(data: Dataset) -> None:
    display.section("What we understood")
    display.table(characteristics(data), "The size of the uploaded set")
    for title, names in (("Labels", data.label_names), ("Features", data.feature_names)):
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        st.text(f"{title}: {', '.join(names[:_MOST_NAMES])}{more}")
    # A workspace of its own, since nothing is to be kept of a set that is not taken.
    medium = medium_of(data, Workspace(), SMALL)
    markup.show(row(map(medium.card, range(min(8, len(data)))), 8), "upload-cards")
    display.table(first_bags(data), "The first bags, as understood", exports=False)


def _use(
    upload: _Upload, data: Dataset, words: tuple[str, ...], use: Callable[[StoredSet], None]
) -> None:
    try:
        stored = visitor.shelf().add(data, words)
    except MIMLError as error:
        display.announce(str(error), is_fault=True)
    else:
        upload.sets_made.append(stored.id)
        use(stored)


def _role(choice: Choice, corrections: dict[str, Any], of: str) -> None:
    def correct(picked: Any) -> None:
        corrections[choice.option] = picked
        # Being left out beats every other role, so a column that is given one is taken back in.
        if choice.option != _LEFT_OUT and _LEFT_OUT in corrections:
            given = picked if choice.multiple else [picked]
            corrections[_LEFT_OUT] = [one for one in corrections[_LEFT_OUT] if one not in given]

    key, candidates = f"role-{choice.option}" + f"-{of}" * (of != "upload"), choice.candidates
    [about] = (one.metadata["help"] for one in fields(ReadOptions) if one.name == choice.option)
    about = plain(f"{about[0].upper()}{about[1:]}.")
    if choice.multiple:
        several = [one for one in choice.value or () if one in candidates]
        st.multiselect(
            choice.title, candidates, several, help=about, **controls.showing(key, several, correct)
        )
    else:
        index = candidates.index(choice.value) if choice.value in candidates else None
        titles = _TITLES.get(choice.option, {})
        binding = controls.showing(key, None if index is None else choice.value, correct)
        st.selectbox(
            choice.title, candidates, index, lambda one: titles.get(one, one), help=about, **binding
        )
