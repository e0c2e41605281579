"""The Papers page."""

from dataclasses import replace
from math import inf

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import in_a_row
from miml_core.papers import SECTIONS, Reproducer, Run
from miml_core.views.papers import PapersView
from miml_core.views.requests import PapersRequest
from pages.server.jobs import Task
from pages.ui import blocks, controls, display, sets, work

display.heading(
    "Papers",
    "Do Zhang's MIML-kNN (2010) and Jin, Wang and Zhou's learned distance (2009) do here what "
    "their papers claim?",
)
titles = {name: section.title for name, section in SECTIONS.items()}
key = controls.segments("Result", "result", titles, label_visibility="collapsed")
section = SECTIONS[key]
display.set_origin("papers", f"Published figures: {section.paper}.")
st.sidebar.caption(
    f"This result is computed on {in_a_row(section.datasets)}, with the paper's settings. The set "
    "that you chose stays open on the other pages."
)
reproducer = Reproducer(sets.load_or_offer(section.datasets))


def task(run: Run) -> Task[None]:
    digest = key_of("papers", run, str(reproducer.workspace.folder))
    task = work.task(digest, run.title, lambda _: reproducer.compute(run), reproducer.workspace)
    # The page's first view never waits for a click. Its rows are stored, for all visitors.
    return replace(task, patience=inf) if key == next(iter(SECTIONS)) else task


# A purpose for each section, so that looking at another does not end this one's work.
work.ask(
    f"papers-{key}", list(map(task, filter(reproducer.is_pending, section.runs))), can_sample=False
)
view = PapersView(PapersRequest(only=(key,)), reproducer)
blocks.draw(view.blocks())
if key == "figure-1":
    display.link("sweep", "Change r and c on Sweep", {"dataset": "scene"})
if key == "repair":
    display.link("data", "See Scene's mismatched bags", {"dataset": "scene", "marked": "only"})
display.caption("The same in a terminal:")
display.command(["miml", *view.request.words()])
