"""A visitor's own photo: its predicted labels and its neighbors."""

import streamlit as st

from miml_core.datasets import stored_picture
from miml_core.explain import SideBySide
from pages.ui import controls, markup
from pages.ui.media import medium_of
from pages.ui.media.medium import row
from pages.ui.media.thumbnails import thumbnail
from pages.ui.neighbors.gallery import SHOWN, cases, opens


def show(view: SideBySide) -> None:
    if not view.takes_photos:
        st.info(
            "This set's bags cannot be made from a photo. Try outfits, scene, corel or your own "
            "photos."
        )
        return
    kinds = ["jpg", "jpeg", "png", "webp"]
    st.file_uploader(
        "A photo to label",
        kinds,
        key="photo-file",
        on_change=_receive,
        **controls.explained("A photo to label"),
    )
    if "_photo" not in st.session_state:
        st.caption("It is cut into instances as this set's pictures were, and stays in this tab.")
        return
    with st.spinner("Making its bag"):
        picture = stored_picture(st.session_state["_photo"])
        explanations = view.explain_photo(picture)

    medium, groups = medium_of(view.data, view.experiment.workspace), []
    for found in explanations.values():
        references = found.neighbors[found.neighbors["reference_rank"].notna()].head(2 * SHOWN)
        tiles = (
            medium.card(one.bag, f"{one.distance:.3g}", found.predicted, opens(view, one.bag))
            for one in references.itertuples()
        )
        groups.append(
            f'<div class="stack"><span class="chips">Predicted: {medium.chips(found.predicted)}'
            f"</span>{row(tiles, SHOWN)}</div>"
        )
    photo = f'<div class="card">{thumbnail(picture).tag("wide", "Your photo")}</div>'
    markup.show(cases(view, [photo + "".join(groups)]), "photo")


def _receive() -> None:
    """The uploader forgets its file when another view is opened, so the session keeps it."""
    if file := st.session_state["photo-file"]:
        st.session_state["_photo"] = file.getvalue()
    else:
        st.session_state.pop("_photo", None)
