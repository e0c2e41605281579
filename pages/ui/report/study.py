"""The Study page's panels: each pinned view as it was saved, with its note and its buttons."""

from base64 import b64decode
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from miml_core.reporting import Study, StudyView
from miml_core.visitors import UNTITLED, Pin, PinnedStudy
from pages.ui import controls, display, markup
from pages.ui.report import document, pins
from pages.ui.report.blocks import SavedView
from pages.ui.server import visitor
from pages.ui.server.attachments import Attachment
from pages.ui.text import plain

_LONGEST_TITLE, _LONGEST_NOTE = 200, 5000


def top_row(kept: PinnedStudy) -> None:
    def retitle(title: str) -> None:
        pins.change(lambda own: own.update({"title": title.strip() or UNTITLED}))

    report = partial(document.study_page, visitor.store())
    binding = controls.showing("study-title", kept["title"], retitle) | controls.explained("Title")
    st.text_input("Title", kept["title"], _LONGEST_TITLE, **binding)
    study = Study(kept["title"], [StudyView(one["note"], one["command"]) for one in kept["pins"]])
    display.download("Report", report, "report.html", "text/html", type="primary")
    display.download("TOML", study.as_toml, "study.toml", "application/toml")


def _edit(file: str, step: int = 0, note: str | None = None, remove: bool = False) -> None:
    def edit(kept: PinnedStudy) -> None:
        own = kept["pins"]
        for place in [n for n, one in enumerate(own) if one["file"] == file]:
            pin = own.pop(place)
            pin["note"] = pin["note"] if note is None else note
            if not remove:
                own.insert(max(0, place + step), pin)

    pins.change(edit)
    if remove:
        visitor.store().forget(file)


def show(pin: Pin, place: int, count: int, is_half_wide: bool) -> None:
    file, key = pin["file"], pin["file"].partition(".")[0]
    st.subheader(f"{place + 1}. {plain(pin['title'])}", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        display.link(pin["page"], "Reopen", pin["choices"])
        buttons: tuple[tuple[str, str, bool, dict[str, Any]], ...] = (
            ("Earlier", "arrow_upward", place > 0, {"step": -1}),
            ("Later", "arrow_downward", place < count - 1, {"step": 1}),
            ("Unpin", "close", True, {"remove": True}),
        )
        for label, icon, is_possible, edit in buttons:
            st.button(
                label,
                f"{label}-{key}",
                on_click=partial(_edit, file, **edit),
                type="tertiary",
                icon=f":material/{icon}:",
                disabled=not is_possible,
            )
    binding = controls.showing(f"note-{key}", pin["note"], lambda typed: _edit(file, note=typed))
    st.text_area(
        "Note", pin["note"], "content", _LONGEST_NOTE, **binding, **controls.explained("Note")
    )
    _draw(document.pinned_view(visitor.store(), pin), key, is_half_wide or display.is_narrow())


def _draw(view: SavedView, key: str, is_narrow: bool) -> None:
    st.session_state[f"_sounds-{key}"] = [
        Attachment(address, mime, partial(b64decode, content))
        for address, (mime, content) in view["sounds"].items()
    ]
    runs = groupby(enumerate(view["blocks"]), lambda pair: pair[0] if "wide" in pair[1] else -1)
    for number, (_, run) in enumerate(runs):
        first, *rest = (block for _, block in run)
        if "wide" in first:
            figure = Figure(first["narrow"] if is_narrow else first["wide"])
            display.chart(figure, f"{key}-{number}", first["alt"] or "A pinned chart")
        elif html := "".join(block["html"] for block in (first, *rest)):
            markup.show(
                f'<div class="pinned">{html}</div>'.replace("data-pick=", "data-was="),
                f"{key}-{number}",
            )
