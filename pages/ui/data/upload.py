"""Uploading one's own data: what was understood, and the means to correct it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from textwrap import shorten
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from miml_core import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import describe_limits
from miml_core._runtime.workspace import Workspace
from miml_core.datasets import (
    COLOR_GENERATOR,
    DEFAULT_GENERATOR,
    GENERATORS,
    Dataset,
    characteristics,
    first_bags,
)
from miml_core.io import (
    OPTIONS,
    UPLOAD_SUFFIXES,
    Choice,
    ReadOptions,
    ReadReport,
    inspect_upload,
    template,
)
from miml_core.media import ModelError, download_notice, rebag
from miml_core.views.blocks import Table
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import row
from miml_core.views.cards.thumbnails import SMALL
from miml_core.views.writers.shells import reading_flags
from miml_core.visitors import StoredSet
from pages.server.jobs import LOADING, Task
from pages.server.web import new_secret
from pages.ui import controls, display, markup, on_click, session, sets, work
from pages.ui.text import plain, with_controls

_LONGEST_LIST = 400
_LEFT_OUT = "ignore_columns"
_UNITS = {"window": " s", "band": " Hz", "bag_seconds": " s"}
_WAYS = {DEFAULT_GENERATOR: "By content", COLOR_GENERATOR: "By color"}
_OF_THE_BAGS = ["Instances", "Features", "Smallest bag", "Largest bag", "Mean bag"]
_TITLES = {
    "missing": {"drop": "Drop them", "fill": "Fill in the median"},
    "unknown_labels": {
        "na": "Only NA (na)",
        "empty": "NA and empty cells (empty)",
        "none": "No cells; NA is a label (none)",
    },
    "unknown_flags": {"absent": "The label is absent", "unlabelled": "The bag is unlabelled"},
    "unlisted": {"keep": "Keep them, unlabelled", "drop": "Leave them out"},
    "single_label": {"split": "Split it into two classes", "keep": "Keep it as one"},
}
_WHAT_TO_UPLOAD = (
    "Upload any of these. Labels are optional, since you can add them on Predict.\n"
    "- **Photos, sounds or texts** in a zip, with a table of their labels, a folder for each "
    "label, or an export from Label Studio, CVAT, Roboflow, doccano, Raven or Audacity.\n"
    "- **A table** (CSV, Excel, Parquet) with a row for each instance or document, and the "
    "labels in it or in a second table.\n"
    "- **Your own vectors** as .npy, .npz or .h5, with a table of labels and any photos.\n"
    "- **A whole set** as a MATLAB, ARFF or .miml file."
)


@dataclass
class _Upload:
    """Files that are not yet a set. The tab keeps them, so that their roles can be corrected later.

    The workspace is their own, since nothing is to be kept of a set that is not taken.
    """

    files: list[tuple[str, bytes]]
    reading: ReadReport | None = None
    id: str = field(default_factory=new_secret)
    corrections: dict[str, Any] = field(default_factory=dict)
    sets_made: list[str] = field(default_factory=list)
    workspace: Workspace = field(default_factory=Workspace)
    photo_generator: str = DEFAULT_GENERATOR


def forget_if_source_of(set_id: str) -> None:
    """Drop the uploaded files that a set was made from."""
    for key, upload in list(_uploads().items()):
        if isinstance(upload, _Upload) and set_id in upload.sets_made:
            session.board().abandon(_uploads().pop(key).id)


def option_help(option: str) -> str:
    """Give the help of a reading option as a sentence."""
    words = OPTIONS[option]["help"]
    return plain(f"{words[0].upper()}{words[1:]}.")


def _uploads() -> dict[str, _Upload]:
    return session.current().tab.uploads


def _receive(key: str, files: Sequence[UploadedFile]) -> None:
    earlier = _uploads().pop(key, None)
    on_click.cancel(f"{key}-photos")
    if files:
        # Photos that are encoded already stay so when a file is added.
        _uploads()[key] = _Upload(
            [(file.name, file.getvalue()) for file in files],
            workspace=earlier.workspace if earlier else Workspace(),
        )
    session.board().claim(session.browser(), session.current().tab.id, key, [])


def show() -> None:
    if "upload" not in _uploads():
        st.markdown(_WHAT_TO_UPLOAD)
    files_for("upload", "Use this data set", sets.open_own)


def files_for(
    key: str, action: str, use: Callable[[StoredSet], None], like: Dataset | None = None
) -> None:
    """Draw the uploader, what was understood, and the button that stores the set for `use`."""
    is_filled = controls.file_box(
        "Your files", key, UPLOAD_SUFFIXES, partial(_receive, key), several=True
    )
    upload = _uploads().get(key)
    if upload is None:
        _before_an_upload(like)
    if like and (notice := download_notice(like.generator)):
        display.caption(notice)
    if upload is None:
        return
    files = upload.files
    corrections = upload.corrections
    workspace = upload.workspace
    names = list(dict(files))
    if not is_filled:
        display.caption(f"Your last upload: {_first_of(names)}")
    options = ReadOptions(**corrections)

    def read(_: object) -> ReadReport:
        with workspace.active():
            return inspect_upload(files, options, like=like)

    task_key = key_of(upload.id, options, like and like.digest)
    task = Task(task_key, "Reading your files", read, LOADING, upload.id)
    reading = work.result(key, task, can_sample=False)
    if reading is not upload.reading:
        upload.reading = reading
        on_click.cancel(f"{key}-photos")
    display.set_origin("upload", _first_of(names))
    choices = dict(reading.choices)
    if reading.error:
        st.error(with_controls(reading.error, choices), icon=":material/error:")
        _first_rows(reading)
    for notice in reading.notices:
        st.warning(with_controls(notice, choices))
    data = reading.dataset
    if data is not None:
        words = (*names, *reading_flags(vars(options)))
        are_photos = "generator" in choices and data.generator == COLOR_GENERATOR
        are_photos &= options.generator is None
        _understood(data, are_photos)
        if are_photos:
            _use_photos(key, data, action, words, use)
            # The list of generators is still needed where the photos may be tiles.
            generators = choices.pop("generator").candidates
            if "tiles" in generators:
                choices["generator"] = Choice(generators, None)
        else:
            controls.button(action, _use, key, words, use, type="primary")
        medium = medium_of(data, workspace, SMALL)
        markup.show(row(map(medium.card, range(min(8, len(data)))), 8), "upload-cards")
        if not are_photos:
            display.table(Table(first_bags(data), "The first bags, as understood"), exports=False)
    if choices:
        display.section(
            "How we read your files", "Correct whatever we got wrong, and they are read again."
        )
        columns = st.columns(3)
        for number, option in enumerate(filter(choices.get, OPTIONS)):
            with columns[number % 3]:
                _role(option, choices[option], corrections, key)
    if corrections:
        controls.button("Undo my corrections", corrections.clear)
    if not reading.error:
        _first_rows(reading)


def _before_an_upload(like: Dataset | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(
            f"Only this browser sees your files. It may keep {session.server().upload_quota_mb:,} "
            f"MB of sets, each {sets.kept_until()}. One upload may hold {describe_limits()}."
        )
        form = template(like)
        if form is not None:
            display.csv_button("A template", lambda: form, "template.csv")


def _first_of(names: Sequence[str]) -> str:
    return shorten(", ".join(names), _LONGEST_LIST, placeholder=f" … ({len(names):,} in all)")


def _first_rows(reading: ReadReport) -> None:
    if reading.preview is not None:
        display.section("First rows, as we split them")
        rows = reading.preview[: 3 if reading.error else None]
        display.table(
            Table(rows, "The start of the uploaded file", terms=["Your column"]), exports=False
        )


def _understood(data: Dataset, are_photos: bool) -> None:
    """Show the set. Photos' instances and features are yet to be chosen, and are left out."""
    display.section("What we understood")
    sizes = characteristics(data).drop(columns=_OF_THE_BAGS if are_photos else [])
    display.table(Table(sizes, "The size of the uploaded set"), exports=False)
    for title, names in (
        ("Labels", data.named_labels or ["none yet"]),
        ("Features", [] if are_photos else data.feature_names),
        ("Details", list(data.details)),
    ):
        if names:
            st.text(f"{title}: {_first_of(names)}")


def _use_photos(
    key: str, data: Dataset, action: str, words: tuple[str, ...], use: Callable[[StoredSet], None]
) -> None:
    """Draw the choice of how to see photos, which were read by color, and then the button."""
    upload = _uploads()[key]
    store = session.store()
    purpose = f"{key}-photos"
    # The job must not hold on to the upload, with all its files.
    workspace = upload.workspace
    sets_made = upload.sets_made
    notices = upload.reading.notices if upload.reading else ()

    def pick(generator: str) -> None:
        _uploads()[key].photo_generator = generator
        on_click.cancel(purpose)

    def make(_: object) -> StoredSet:
        try:
            with workspace.active():
                made = rebag(data, DEFAULT_GENERATOR)
        except ModelError as error:
            raise MIMLError(f"{error.reason} Try again, or compare the photos by color.") from error
        stored = store.add(
            replace(made, name=data.name, description=data.description), words, notices
        )
        sets_made.append(stored.id)
        return stored

    chosen = upload.photo_generator
    st.segmented_control(
        options=list(_WAYS),
        default=chosen,
        format_func=_WAYS.__getitem__,
        required=True,
        **controls.showing("Compare photos", purpose, chosen, pick),
    )
    if chosen == COLOR_GENERATOR:
        display.caption("Photos are alike if their colors and edges are. This is ready now.")
        controls.button(
            action, _use, key, (*words, f"--generator={COLOR_GENERATOR}"), use, type="primary"
        )
        return
    about = "A pretrained model finds the things in each photo, at about ten photos a second."
    display.caption(f"{about} {download_notice(chosen)}")
    task = Task(new_secret(), "Looking at your photos", make, LOADING, upload.id)
    waiting = "The set will be under Your sets, even if you leave this page."
    on_click.button(action, purpose, task, use, waiting, type="primary")


def _use(key: str, words: tuple[str, ...], use: Callable[[StoredSet], None]) -> None:
    # Looked up here, since a button's arguments would outlast the tab and hold on to the files.
    upload = _uploads().get(key)
    if upload and upload.reading and upload.reading.dataset:
        stored = session.store().add(upload.reading.dataset, words, upload.reading.notices)
        upload.sets_made.append(stored.id)
        use(stored)


def _role(option: str, choice: Choice, corrections: dict[str, Any], upload_key: str) -> None:
    title = OPTIONS[option]["title"]
    is_list = OPTIONS[option]["multiple"]

    def correct(picked: str | list[str]) -> None:
        corrections[option] = picked
        # Being left out beats every other role, so a column that is given one is taken back in.
        if option != _LEFT_OUT and _LEFT_OUT in corrections:
            given = picked if is_list else [picked]
            corrections[_LEFT_OUT] = [name for name in corrections[_LEFT_OUT] if name not in given]

    key = f"role-{option}-{upload_key}"
    about = option_help(option)
    unit = _UNITS.get(option, "")
    longer = _TITLES.get(option, {})
    if option == "generator":
        longer = {
            name: f"{GENERATORS[name]} {download_notice(name)}".strip() for name in GENERATORS
        }
    titles = {name: longer.get(name, name) + unit for name in choice.candidates}
    if is_list:
        values = [name for name in choice.value or () if name in titles]
        controls.check_list(title, key, titles, values, correct, help=about)
    else:
        value = choice.value if choice.value in titles else None
        controls.drop_down(
            title,
            key,
            titles,
            value,
            correct,
            help=about,
            accept_new_options=bool(unit),
        )
