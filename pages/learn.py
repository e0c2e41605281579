"""The home page: what this is, a short lesson, and questions to go on with."""

import streamlit as st

from pages.ui import warmup
from pages.ui.panels import welcome

st.title("See how multi-instance multi-label learning works", anchor=False)
st.markdown(
    "One picture is a **bag** of patches and has **several labels**, and nobody says which patch "
    "earned which. Explore how nearest neighbors learn from that, and why they answer as they do."
)
welcome.picture_to_labels()
welcome.ways_in()

st.header("The idea in five steps", anchor=False)
warmup.wait()
from pages.ui.panels.lesson import show_lesson  # noqa: E402  (the first screen does not wait for it)

show_lesson()

st.header("Questions to try", anchor=False)
welcome.questions()
