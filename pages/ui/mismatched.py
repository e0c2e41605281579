"""Scene's bags that carry another picture's labels."""

from math import ceil

import streamlit as st

from miml_core.papers import Reproducer
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import row
from miml_core.views.cards.thumbnails import SMALL
from pages.ui import controls, display, markup

_PAGE = 12


def show(reproducer: Reproducer) -> None:
    scene, repaired = reproducer.datasets["scene"], reproducer.datasets["scene-repaired"]
    display.section(
        f"The {len(scene.bag_notes)} mismatched bags",
        "Each with the labels that the distributed file gives it. A tick marks one that is right.",
    )
    medium, marked = medium_of(scene, reproducer.workspace, SMALL), list(scene.bag_notes)
    # Bags that follow each other are mismatched alike, so each page takes from the whole range.
    n_pages = ceil(len(marked) / _PAGE)
    mixed = [bag for start in range(n_pages) for bag in marked[start::n_pages]]
    place = st.container()
    with controls.row_under("mismatched-cards"):
        visible = controls.pager("mismatched", len(mixed), _PAGE)
        st.caption(f"{visible.start + 1} to {visible.stop} of {len(mixed)}", width="content")
    tiles = (
        medium.card(
            bag,
            shared_with=repaired.labels[bag],
            footer=f"<small>It shows: {', '.join(repaired.labels_of(bag))}</small>",
        )
        for bag in mixed[visible]
    )
    with place:
        markup.show(row(tiles, _PAGE // 2, 96), "mismatched-cards")
