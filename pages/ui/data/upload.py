"""Uploading one's own data: what was understood, and the means to correct it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from miml_core import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import describe_limits
from miml_core._runtime.workspace import Workspace
from miml_core.datasets import GENERATORS, Dataset, characteristics, first_bags
from miml_core.io import (
    OPTIONS,
    UPLOAD_SUFFIXES,
    Choice,
    Reading,
    ReadOptions,
    inspect_upload,
    template,
)
from miml_core.views.blocks import Table
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import row
from miml_core.views.cards.thumbnails import SMALL
from miml_core.views.writers.shells import reading_flags
from miml_core.visitors import StoredSet
from pages.server.jobs import LOADING, Task
from pages.server.web import new_secret
from pages.ui import controls, display, markup, session, sets, work
from pages.ui.text import plain, with_controls

_MOST_NAMES, _ROWS_OF_A_REFUSAL = 30, 3
_LEFT_OUT = "ignore_columns"
_UNITS = {"window": " s", "band": " Hz", "bag_seconds": " s"}
_TITLES = {
    "generator": GENERATORS,
    "missing": {"drop": "Drop them", "fill": "Fill in the median"},
    "unknown_labels": {
        "na": "na: empty means no label",
        "empty": "empty: empty means unknown",
        "none": "none: NA is a label",
    },
    "unknown_flags": {"absent": "The label is absent", "unlabelled": "The bag is unlabelled"},
    "unlisted": {"keep": "Keep them, unlabelled", "drop": "Leave them out"},
    "single_label": {"split": "Split it into two classes", "keep": "Keep it as one"},
}


@dataclass
class _Upload:
    """Kept with the tab, so that its roles can still be corrected after a look at other pages."""

    files: list[tuple[str, bytes]]
    reading: Reading | None = None
    id: str = field(default_factory=new_secret)
    corrections: dict[str, Any] = field(default_factory=dict)
    sets_made: list[str] = field(default_factory=list)
    workspace: Workspace = field(default_factory=Workspace)
    """One of its own, since nothing is to be kept of a set that is not taken."""

    def task(self, options: ReadOptions, like: Dataset | None) -> Task[Reading]:
        files = self.files
        return Task(
            key_of(self.id, options, like and like.digest),
            "Reading your files",
            lambda _: inspect_upload(files, options, like=like),
            LOADING,
            self.id,
        )


def forget_if_source_of(set_id: str) -> None:
    uploads = _uploads()
    for key in [
        key for key, one in uploads.items() if isinstance(one, _Upload) and set_id in one.sets_made
    ]:
        session.board().abandon(uploads.pop(key).id)


def _uploads() -> dict[str, _Upload]:
    return session.current().tab.uploads


def _receive(key: str, files: Sequence[UploadedFile]) -> None:
    _uploads().pop(key, None)
    if files:
        _uploads()[key] = _Upload([(file.name, file.getvalue()) for file in files])
    session.board().claim(session.browser(), session.current().tab.id, key, [])


def show() -> None:
    st.markdown(
        "A table (CSV, Excel, Parquet) with one row per instance or document, and its labels in it "
        "or in a second table. Your own vectors as .npy or .npz, with a table and any photos. A "
        "MATLAB, ARFF or .miml file. Or a zip of photos, sounds, "
        "texts, tile folders or feature files, with a label table, a folder for each label, or "
        "what Label Studio, CVAT, Roboflow, doccano, Raven or Audacity exports. Labels may be "
        "missing: add them on Predict."
    )
    files_for("upload", "Use this data set", sets.open_own)


def files_for(
    key: str, action: str, use: Callable[[StoredSet], None], like: Dataset | None = None
) -> None:
    """The uploader, what was understood, and the button that stores the set for `use`."""
    server = session.server()
    is_filled = controls.file_box(
        "Your files", key, UPLOAD_SUFFIXES, partial(_receive, key), several=True
    )
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(
            f"Only this browser sees them. It may keep {server.upload_quota_mb:,} MB of sets, "
            f"each {sets.kept_until()}. "
            f"Limits: {describe_limits()}."
        )
        if (form := template(like)) is not None:
            display.csv_button("A template", lambda: form, "template.csv")
    if (upload := _uploads().get(key)) is None:
        return
    names = list(dict(upload.files))
    if not is_filled:
        st.caption(plain(f"Your last upload: {', '.join(names[:_MOST_NAMES])}"))
    corrections = upload.corrections
    options = ReadOptions(**corrections)
    reading = work.result(key, upload.task(options, like), can_sample=False)
    upload.reading = reading

    display.set_origin("upload", ", ".join(names[:_MOST_NAMES]))
    offered = [choice.option for choice in reading.choices]
    if reading.error:
        st.error(with_controls(reading.error, offered), icon=":material/error:")
        _first_rows(reading)
    for notice in reading.notices:
        st.warning(with_controls(notice, offered))
    if reading.dataset is not None:
        words = (*names, *reading_flags(vars(options)))
        _understood(reading.dataset, upload.workspace)
        controls.button(action, _use, key, words, use, type="primary")
    if reading.choices:
        display.section("Roles", "Correct any that we got wrong, and the files are read again.")
        columns = st.columns(3)
        for number, choice in enumerate(reading.choices):
            with columns[number % 3]:
                _role(choice, corrections, key)
    if corrections:
        controls.button("Undo my corrections", corrections.clear)
    if not reading.error:
        _first_rows(reading)


def _first_rows(reading: Reading) -> None:
    if reading.preview is not None:
        display.section("First rows, as we split them")
        rows = reading.preview[: _ROWS_OF_A_REFUSAL if reading.error else None]
        display.table(
            Table(rows, "The start of the uploaded file", terms=["Your column"]), exports=False
        )


def _understood(data: Dataset, workspace: Workspace) -> None:
    display.section("What we understood")
    display.table(Table(characteristics(data), "The size of the uploaded set"))
    for title, names in (
        ("Labels", data.named_labels or ["none yet"]),
        ("Features", data.feature_names),
        ("Details", list(data.details)),
    ):
        if not names:
            continue
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        st.text(f"{title}: {', '.join(names[:_MOST_NAMES])}{more}")
    medium = medium_of(data, workspace, SMALL)
    markup.show(row(map(medium.card, range(min(8, len(data)))), 8), "upload-cards")
    display.table(Table(first_bags(data), "The first bags, as understood"), exports=False)


def _use(key: str, words: tuple[str, ...], use: Callable[[StoredSet], None]) -> None:
    # Looked up here, since a button's arguments would outlast the tab and hold on to the files.
    upload = _uploads().get(key)
    if not (upload and upload.reading and upload.reading.dataset):
        return
    try:
        stored = session.store().add(upload.reading.dataset, words, upload.reading.notices)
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

    key, candidates = (
        f"role-{choice.option}" if of == "upload" else f"role-{choice.option}-{of}",
        choice.candidates,
    )
    about = OPTIONS[choice.option]["help"]
    about = plain(f"{about[0].upper()}{about[1:]}.")
    unit = _UNITS.get(choice.option, "")
    titles = {one: _TITLES.get(choice.option, {}).get(one, one) + unit for one in candidates}
    if choice.multiple:
        several = [one for one in choice.value or () if one in candidates]
        controls.check_list(choice.title, key, titles, several, correct, help=about)
    else:
        value = choice.value if choice.value in candidates else None
        look = {"help": about, "accept_new_options": bool(unit)}
        controls.drop_down(choice.title, key, titles, value, correct, **look)
