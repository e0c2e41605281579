"""The Papers page."""

import streamlit as st

from miml_core._runtime import MIMLError
from miml_core.datasets import CATALOG
from miml_core.models import title_of
from miml_core.papers import SECTIONS, Lab
from pages.ui import controls, display, markup, shelf
from pages.ui.gate import INTERACTIVE_SECONDS, Gate, is_decided
from pages.ui.media.cards import Cards, row
from pages.ui.progress import progress_bar
from pages.ui.text import plain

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
st.caption(f"Published figures: {section.paper}.  \n{' '.join(section.notes)}")
if key == "figure-1":
    display.link("sweep", "Draw Figure 1 on Scene", {"dataset": "scene"})

datasets = {}
for name in section.datasets:
    try:
        with progress_bar() as progress:
            datasets[name] = shelf.open_set(name, progress)
    except MIMLError as error:
        if CATALOG[name].is_present:
            st.error(plain(str(error)))
        shelf.offer_download(name)

lab = Lab(datasets, process_cache())
pending = [job for job in section.jobs if lab.missing_folds(job)]
slow = [job for job in pending if lab.seconds(job) > INTERACTIVE_SECONDS or is_decided(job)]
gate = Gate(can_sample=False)
what = " and ".join(f"{title_of(job.algorithm)} on {job.dataset}" for job in slow)
command = f"miml reproduce --only {key}"
if slow and not gate.ask(sum(map(lab.seconds, slow)), slow, what, command):
    pending = [job for job in pending if job not in slow]

status, stage = st.empty(), st.empty()


def draw() -> None:
    with stage:
        display.table(section.table(lab), section.title)


with st.spinner("Computing"):
    draw()
with progress_bar(status) as progress:
    for job, share in lab.run(pending):
        progress(f"{title_of(job.algorithm)} on {job.dataset}", share)
        if not lab.missing_folds(job):
            draw()
gate.finish()
st.caption(f"Results are kept on disk, and an interrupted run resumes. In a terminal: `{command}`")

if key == "repair" and "scene-repaired" in datasets and "scene" in datasets:
    scene, repaired = datasets["scene"], datasets["scene-repaired"]
    display.section(
        f"Some of the {len(scene.bag_notes)} mismatched bags",
        "Each with its labels in the distributed file, and a tick where the picture truly has one.",
    )
    cards, marked = Cards(scene), list(scene.bag_notes)
    tiles = (
        cards.card(
            bag,
            shared_with=repaired.labels[bag],
            footer=f"<small>Truly: {', '.join(repaired.labels_of(bag))}</small>",
        )
        for bag in marked[:: -(-len(marked) // 6)]
    )
    markup.show(row(tiles, 6), "mismatched")
