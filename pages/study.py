"""The Study page: the views that this visitor has pinned."""

import streamlit as st

from pages.ui import controls, display, saving, study

_PAGE = 6

display.heading(
    "Study", "The views that you have pinned, as they were. They are kept for this browser."
)
kept = saving.study()
if not (count := len(kept["pins"])):
    st.info("Nothing is pinned yet. Sweep, Compare, Neighbors and Predict each have a Pin button.")
    display.link("sweep", "Start with a sweep")
    raise display.EndOfPage

with st.container(horizontal=True, vertical_alignment="bottom"):
    study.top_row(kept)
    abreast = 1 + (count > 1 and controls.toggle("Side by side", "abreast"))
shown = st.container(key="pins")
with controls.row_under("pins"):
    places = range(count)[
        controls.pager("study_page", count, _PAGE) if count > _PAGE else slice(None)
    ]
for start in range(0, len(places), abreast):
    for column, place in zip(shown.columns(abreast, border=True), places[start:], strict=False):
        with column:
            study.show(kept["pins"][place], place, count, abreast > 1)
