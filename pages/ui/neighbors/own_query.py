"""A visitor's own photo, text or sound: its predicted labels and its neighbors."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from miml_core import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets import Dataset
from miml_core.explain import Explanation, SideBySide
from miml_core.io import inspect_upload
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import Medium, OwnQuery, beside, column_titles, row
from miml_core.views.gallery import SHOWN
from miml_core.views.neighbors import opens
from pages.ui import controls, markup, selection, session, work
from pages.ui.text import plain

_MOST_BAGS = 6


def show(sides: SideBySide) -> None:
    medium = medium_of(sides.data, sides.experiment.workspace)
    if (kind := medium.own_query) is None or not sides.takes_sources:
        st.info(
            "This set's bags cannot be made from a photo, a text or a sound. Try outfits, "
            "soundscapes or your own files."
        )
        return
    _inputs(kind)
    if not (kept := session.current().tab.uploads.get(kind.noun)):
        st.caption("It is cut into instances as this set's own were, and stays in this tab.")
        return
    file, workspace = kept
    keys = [(side.space.key, side.entry.key) for side in sides.sides.values()]
    key = selection.result_key(sides.experiment, keys, sides.fold, key_of(file))
    task = work.task(
        key, f"Reading your {kind.noun}", lambda _: _read(sides, file, workspace), workspace
    )
    new, explanations = work.result("own query", task, can_sample=False)
    html = column_titles(
        f"Your {kind.noun}", sides.sides, SHOWN, "the nearest bags, with their distances"
    )
    for bag, by_side in enumerate(explanations):
        columns = {side: _neighbors(medium, side, found) for side, found in by_side.items()}
        html += beside(
            f'<div class="card">{medium_of(new, workspace).face(bag)}</div>', columns, SHOWN
        )
    markup.show(html, "photo")
    if len(new) > 1:
        st.caption(f"It makes {len(new):,} bags, and the first {len(explanations)} are shown.")


def _inputs(kind: OwnQuery) -> None:
    def receive(files: Sequence[UploadedFile]) -> None:
        """The uploader forgets its file when another view is opened, so the tab keeps it."""
        kept = ((files[0].name, files[0].getvalue()), Workspace()) if files else None
        session.current().tab.uploads[kind.noun] = kept

    label = f"A {kind.noun} to label"
    is_filled = controls.file_box(label, f"{kind.noun}-file", kind.suffixes, receive)
    if not is_filled and (kept := session.current().tab.uploads.get(kind.noun)):
        controls.button(plain(f"Remove {kept[0][0]}"), receive, [], icon="close")
    if kind.can_record:
        controls.recorder("Or record one", "recording", receive)


def _read(
    sides: SideBySide, file: tuple[str, bytes], workspace: Workspace
) -> tuple[Dataset, list[dict[str, Explanation]]]:
    with workspace.active():  # What a model makes of the file is kept there, and goes with it.
        reading = inspect_upload([file], like=sides.data)
        if reading.dataset is None:
            raise MIMLError(str(reading.error))
        sources = (reading.dataset.media.sources or ())[:_MOST_BAGS]
        return reading.dataset, list(map(sides.explain_source, sources))


def _neighbors(medium: Medium, side: str, found: Explanation) -> str:
    cards = (
        medium.card(other.bag, f"{other.distance:.3g}", action=opens(medium.data, other.bag, side))
        for other in found.neighbors.dropna(subset="reference_rank")[: 2 * SHOWN].itertuples()
    )
    return (
        f'<span class="chips">Predicted: {medium.chips(found.predicted)}</span>{row(cards, SHOWN)}'
    )
