"""The Study page's panels: each pinned view as it was saved, with its note and its buttons."""

from base64 import b64decode
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

import streamlit as st
from plotly.graph_objects import Figure

from miml_core.views.cards.attachments import Attachment
from miml_core.views.writers import document
from miml_core.views.writers.html import SavedView
from miml_core.visitors import UNTITLED, Pin, PinnedStudy
from miml_core.visitors.studies import Study, StudyView
from pages.ui import controls, display, markup, session
from pages.ui.text import plain

_LONGEST_TITLE, _LONGEST_NOTE = 200, 5000


@dataclass
class _Attachments:
    """The sounds and pictures of the pins in view, which can be fetched while they are kept."""

    by_pin: dict[str, list[Attachment]] = field(default_factory=dict)


def top_row(kept: PinnedStudy) -> None:
    def retitle(title: str) -> None:
        session.store().change_study(
            lambda study: study.update({"title": title.strip() or UNTITLED})
        )

    controls.text_box("Title", "study-title", kept["title"], retitle, max_chars=_LONGEST_TITLE)
    study = Study(kept["title"], [StudyView(pin["note"], pin["command"]) for pin in kept["pins"]])
    display.download(
        "Report", partial(document.study_page, session.store()), "report.html", type="primary"
    )
    display.download("Commands as TOML", study.as_toml, "study.toml")


def _edit(file: str, step: int | None, note: str | None = None) -> None:
    """Move a pin by `step`, or with None remove it."""

    def edit(study: PinnedStudy) -> None:
        pins = study["pins"]
        for place in [place for place, pin in enumerate(pins) if pin["file"] == file]:
            pin = pins.pop(place)
            pin["note"] = pin["note"] if note is None else note
            if step is not None:
                pins.insert(max(0, place + step), pin)

    session.store().change_study(edit)
    if step is None:
        session.store().forget(file)


def show(pin: Pin, place: int, count: int, is_half_wide: bool) -> None:
    file, key = pin["file"], pin["file"].partition(".")[0]
    st.subheader(f"{place + 1}. {plain(pin['title'])}", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        display.link(pin["page"], "Reopen", pin["choices"])
        for label, icon, step in (
            ("Move up", "arrow_upward", -1),
            ("Move down", "arrow_downward", 1),
            ("Unpin", "close", None),
        ):
            is_possible = 0 <= place + (step or 0) < count
            controls.button(
                label,
                _edit,
                file,
                step,
                key=f"{label}-{key}",
                icon=icon,
                type="tertiary",
                disabled=not is_possible,
            )
    binding = controls.showing("Note", f"note-{key}", pin["note"], partial(_edit, file, 0))
    st.text_area(value=pin["note"], height="content", max_chars=_LONGEST_NOTE, **binding)
    _draw(
        document.pinned_view(session.store(), pin), key, is_half_wide or session.current().is_narrow
    )


def _draw(view: SavedView, key: str, is_narrow: bool) -> None:
    session.panel(_Attachments).by_pin[key] = [
        Attachment(address, mime, partial(b64decode, content))
        for address, (mime, content) in view["sounds"].items()
    ]
    for run_number, (is_html, run) in enumerate(
        groupby(view["blocks"], lambda block: not {"wide", "atlas"} & set(block))
    ):
        if is_html:
            html = "".join(block["html"] for block in run).replace("data-pick=", "data-was=")
            markup.show(f'<div class="pinned">{html}</div>', f"{key}-{run_number}")
            continue
        for number, block in enumerate(run):
            if "atlas" in block:
                markup.show_atlas(block["atlas"], f"{key}-atlas", lambda _: None)
            else:
                figure = Figure(block["narrow"] if is_narrow else block["wide"])
                display.chart(
                    figure, f"{key}-{run_number}-{number}", block["alt"] or "A pinned chart"
                )
