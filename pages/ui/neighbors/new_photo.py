"""A visitor's own photo: its predicted labels and its neighbors."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from miml_core.explain import SideBySide
from miml_core.media import stored_picture
from pages.ui import controls, markup
from pages.ui.media import medium_of
from pages.ui.media.medium import row
from pages.ui.media.thumbnails import thumbnail
from pages.ui.neighbors.gallery import SHOWN, cases, opens
from pages.ui.server import visitor

_PHOTO = "photo"


def show(view: SideBySide) -> None:
    if not view.takes_photos:
        st.info(
            "This set's bags cannot be made from a photo. Try outfits, scene, corel or your own "
            "photos."
        )
        return
    controls.file_box("A photo to label", "photo-file", ["jpg", "jpeg", "png", "webp"], _receive)
    if not (photo_bytes := visitor.tab().uploads.get(_PHOTO)):
        st.caption("It is cut into instances as this set's pictures were, and stays in this tab.")
        return
    with st.spinner("Making its bag"):
        picture = stored_picture(photo_bytes)
        explanations = view.explain_photo(picture)

    medium, groups = medium_of(view.data, view.experiment.workspace), []
    for side, found in explanations.items():
        references = found.neighbors[found.neighbors["reference_rank"].notna()].head(2 * SHOWN)
        tiles = (
            medium.card(one.bag, f"{one.distance:.3g}", found.predicted, opens(view, one.bag, side))
            for one in references.itertuples()
        )
        groups.append(
            f'<div class="stack"><span class="chips">Predicted: {medium.chips(found.predicted)}'
            f"</span>{row(tiles, SHOWN)}</div>"
        )
    photo = f'<div class="card">{thumbnail(picture).tag("wide", "Your photo")}</div>'
    markup.show(cases(view, [photo + "".join(groups)]), "photo")


def _receive(files: Sequence[UploadedFile]) -> None:
    """The uploader forgets its file when another view is opened, so the tab keeps it."""
    visitor.tab().uploads[_PHOTO] = files[0].getvalue() if files else b""
