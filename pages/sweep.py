"""The Sweep page: the kNN paper's Figure 1, live, and the same for any parameters and settings."""

import streamlit as st

from miml_core.views.sweep import SweepView
from pages.server.jobs import Job
from pages.ui import blocks, display, saving, sidebar, work
from pages.ui.sweep import grid, picking

display.heading(
    "Sweep", "How quality changes with one or two things. Lower is better in every panel."
)
sidebar.draw_protocol()
experiment = sidebar.open_experiment()
view = SweepView(grid.choose(experiment), experiment)
display.set_origin(experiment.data.name, view.origin)
sweep = view.sweep


def run(job: Job) -> None:
    list(sweep.folds(on_part=job.publish))


task = work.task(sweep.key, f"The sweep of {view.subject}", run, experiment.workspace)
jobs = work.ask("sweep", [task] if sweep.missing_folds() else [])
curves, below = st.container(), st.container(horizontal=True, vertical_alignment="center")
if view.result:
    with curves:
        blocks.draw(view.curves(view.result))
        if held_fixed := view.parameters(experiment):
            display.caption(f"Held fixed, and set under More: {held_fixed}")
    # Most sweeps end in a moment, and sooner if the browser draws their heat map only once.
    if sweep.has_a_best and not any(job.is_young and not work.is_finished(job) for job in jobs):
        picking.show(view, view.result)
with below:
    saving.buttons(
        "sweep", view, {"Every fold as CSV": saving.rows_with_origin(view)}, view.is_complete
    )
