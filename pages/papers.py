"""The Papers page."""

import streamlit as st

from miml_core.papers import SECTIONS
from pages.ui import controls, display
from pages.ui.papers import mismatched, run, story

display.heading("Papers", "What two papers claim, and whether it holds when it is computed here.")
titles = {name: one.title.removesuffix(" improved") for name, one in SECTIONS.items()}
key = controls.segments("Result", "result", titles, label_visibility="collapsed")
section, command = SECTIONS[key], ["miml", "reproduce", "--only", key]
display.set_origin("papers", f"Published figures: {section.paper}")

lead = st.container()
reproducer = run.reproducer_so_far(key)
with lead:
    story.verdict(section, reproducer)
display.chart(
    story.chart(section.points(reproducer)), "beside", "The published figures against ours"
)
st.caption(
    "A line reaches one deviation over the folds to each side, where there is one. Published "
    f"figures: {section.paper}. These runs follow its protocol, not the sidebar."
)
if key == "figure-1":
    display.link("sweep", "Draw all of Figure 1 on Scene", {"dataset": "scene"})
if key == "repair" and len(reproducer.datasets) == len(section.datasets):
    mismatched.show(reproducer)
if section.context:
    sentence, table = section.context(reproducer)
    display.section("Where the gain comes from")
    st.markdown(sentence)
    display.table(table, "The same under other conditions")
display.section("The figures")
display.table(section.table(reproducer), section.title)
if section.notes:
    display.section("How ours were made")
    st.markdown("\n".join(f"- {note}" for note in section.notes))
st.caption(f"An interrupted run resumes. In a terminal: `{' '.join(command)}`")
