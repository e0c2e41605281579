"""A visitor's own photo: its predicted labels and its neighbors."""

import streamlit as st

from miml_core.datasets import stored_picture
from miml_core.explain import SideBySide
from pages.ui import markup
from pages.ui.media.cards import Cards, row
from pages.ui.neighbors.gallery import SHOWN, cases, opens


def show(view: SideBySide) -> None:
    if view.data.generator is None:
        st.info(
            "This set came as features, without the recipe that made them, so its bags cannot be "
            "made from a photo. Try outfits, scene, corel or your own photos."
        )
        return
    file = st.file_uploader("A photo to label", ["jpg", "jpeg", "png", "webp"])
    if file is None:
        st.caption("It is cut into instances as this set's pictures were, and stays in this tab.")
        return
    with st.spinner("Making its bag"):
        picture = stored_picture(file.getvalue())
        explanations = view.explain_photo(picture)

    cards, groups = Cards(view.data), []
    for found in explanations.values():
        references = found.neighbors[found.neighbors["reference_rank"].notna()].head(2 * SHOWN)
        tiles = (
            cards.card(one.bag, f"{one.distance:.3g}", found.predicted, opens(view, one.bag))
            for one in references.itertuples()
        )
        groups.append(
            f'<div class="stack"><span class="chips">Predicted: {cards.chips(found.predicted)}'
            f"</span>{row(tiles, SHOWN)}</div>"
        )
    photo = f'<div class="card">{cards.picture(picture, "Your photo")}</div>'
    markup.show(cases(view, [photo + "".join(groups)]), "photo")
