"""A visitor's own photo, text or sound: its predicted labels and its neighbors."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from miml_core import MIMLError
from miml_core.datasets import Dataset
from miml_core.explain import Explanation, SideBySide
from miml_core.io import inspect_upload
from miml_core.work import Workspace, key_of
from pages.ui import controls, gate, markup, sidebar, work
from pages.ui.media import medium_of
from pages.ui.media.medium import Medium, OwnQuery, row
from pages.ui.neighbors.gallery import SHOWN, cases, opens
from pages.ui.server import visitor
from pages.ui.text import plain

_MOST_BAGS = 6


def show(view: SideBySide) -> None:
    medium = medium_of(view.data, view.experiment.workspace)
    if (kind := medium.own_query) is None or not view.takes_sources:
        st.info(
            "This set's bags cannot be made from a photo, a text or a sound. Try outfits, "
            "soundscapes or your own files."
        )
        return
    _inputs(kind)
    if not (kept := visitor.tab().uploads.get(kind.noun)):
        st.caption("It is cut into instances as this set's own were, and stays in this tab.")
        return
    file, workspace = kept
    sides = [(one.space.key, one.entry.key) for one in view.sides.values()]
    key = sidebar.result_key(view.experiment, sides, view.fold, key_of(file))
    request = work.request(key, f"Reading your {kind.noun}", lambda _: _read(view, file), workspace)
    new, explanations = gate.result("own query", request, can_sample=False)
    own = medium_of(new, workspace)
    rows = [
        f'<div class="card">{own.face(bag)}</div>{_neighbors(view, medium, found)}'
        for bag, found in enumerate(explanations)
    ]
    markup.show(cases(view, rows), "photo")
    if len(new) > 1:
        st.caption(f"It makes {len(new):,} bags, and the first {len(rows)} are shown.")


def _inputs(kind: OwnQuery) -> None:
    def receive(files: Sequence[UploadedFile]) -> None:
        """The uploader forgets its file when another view is opened, so the tab keeps it."""
        kept = ((files[0].name, files[0].getvalue()), Workspace()) if files else None
        visitor.tab().uploads[kind.noun] = kept

    left, right = st.columns(2) if kind.can_record else (st.container(), None)
    with left:
        is_filled = controls.file_box(
            f"A {kind.noun} to label", f"{kind.noun}-file", kind.suffixes, receive
        )
        if not is_filled and (kept := visitor.tab().uploads.get(kind.noun)):
            st.button(
                plain(f"Remove {kept[0][0]}"), icon=":material/close:", on_click=receive, args=([],)
            )
    if right:
        with right:
            controls.recorder("Or record one", "recording", receive)


def _read(view: SideBySide, file: Any) -> tuple[Dataset, list[dict[str, Explanation]]]:
    reading = inspect_upload([file], like=view.data)
    if reading.dataset is None:
        raise MIMLError(str(reading.error))
    sources = (reading.dataset.media.sources or ())[:_MOST_BAGS]
    return reading.dataset, list(map(view.explain_source, sources))


def _neighbors(view: SideBySide, medium: Medium, explanations: dict[str, Explanation]) -> str:
    groups = []
    for side, found in explanations.items():
        references = found.neighbors[found.neighbors["reference_rank"].notna()].head(2 * SHOWN)
        tiles = (
            medium.card(one.bag, f"{one.distance:.3g}", action=opens(view, one.bag, side))
            for one in references.itertuples()
        )
        groups.append(
            f'<div class="stack"><span class="chips">Predicted: {medium.chips(found.predicted)}'
            f"</span>{row(tiles, SHOWN)}</div>"
        )
    return "".join(groups)
