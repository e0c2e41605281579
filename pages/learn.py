"""The home page: what this is, a short lesson, and questions to go on with."""

from importlib import import_module

import streamlit as st

from pages.ui import display, warmup
from pages.ui.learn import welcome

st.title("See how multi-instance multi-label learning works", anchor=False)
st.markdown(
    "One picture is a **bag** of patches and has **several labels**, and nobody says which patch "
    "earned which. Explore how nearest neighbors learn from that, and why they answer as they do."
)
welcome.picture_to_labels()
welcome.ways_in()

st.header("The idea in five steps", anchor=False)
display.set_origin("lesson", "Made-up bags")
# Imported only now, so that the screen above does not wait for scikit-learn.
warmup.everything()
import_module("pages.ui.learn.lesson").show_lesson()

st.header("Questions to try", anchor=False)
welcome.questions()
