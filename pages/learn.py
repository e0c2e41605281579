"""The home page: what this is, a short lesson, and questions to go on with."""

import time
from importlib import import_module

import streamlit as st

from pages.ui import warmup
from pages.ui.learn import welcome

st.title("See how multi-instance multi-label learning works", anchor=False)
st.markdown(
    "One picture is a **bag** of patches and has **several labels**, and nobody says which patch "
    "earned which. Explore how nearest neighbors learn from that, and why they answer as they do."
)
just_arrived = "_welcomed" not in st.session_state
st.session_state["_welcomed"] = True
welcome.picture_to_labels(rerun_once_painted=just_arrived)
welcome.ways_in()

st.header("The idea in five steps", anchor=False)
if just_arrived:
    # Loading the lesson's chart library blocks the browser, so the first screen goes ahead. Once
    # that is painted the browser asks for a new run, which ends this wait.
    time.sleep(2)
warmup.everything()
import_module("pages.ui.learn.lesson").show_lesson()

st.header("Questions to try", anchor=False)
welcome.questions()
