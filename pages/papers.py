"""The Papers page."""

import streamlit as st

from miml_core.papers import SECTIONS
from pages.ui import controls, display
from pages.ui.papers import mismatched, run

display.heading(
    "Papers",
    "Each published result beside ours, computed here. These runs follow the papers' protocols, "
    "not the sidebar.",
)
key = controls.segments(
    "Result",
    "result",
    {name: one.title for name, one in SECTIONS.items()},
    label_visibility="collapsed",
    wrap=True,
)
section = SECTIONS[key]
display.set_origin("papers", f"Published figures: {section.paper}")
st.caption(f"Published figures: {section.paper}.  \n{' '.join(section.notes)}")
if key == "figure-1":
    display.link("sweep", "Draw Figure 1 on Scene", {"dataset": "scene"})

command = ["miml", "reproduce", "--only", key]
lab = run.lab_so_far(key, command)
if section.context:
    sentence, table = section.context(lab)
    st.markdown(sentence)
    display.table(table, "The same under other conditions")
    display.section(section.title)
display.table(section.table(lab), section.title)
st.caption(f"An interrupted run resumes. In a terminal: `{' '.join(command)}`")
if key == "repair" and len(lab.datasets) == len(section.datasets):
    mismatched.show(lab)
