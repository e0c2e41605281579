"""The Sweep page: the kNN paper's Figure 1, live, and the same for any parameters and settings."""

from functools import partial

import streamlit as st

from miml_core.views.sweep import SweepView
from pages.server.jobs import Job
from pages.ui import blocks, display, saving, sidebar, work
from pages.ui.sweep import grid, picking

display.heading("Sweep", "Try many settings on the same folds, and see which of them matter.")
sidebar.draw_protocol()
experiment = sidebar.open_experiment()
view = SweepView(grid.choose(experiment), experiment)
display.set_origin(experiment.data.name, view.origin)
sweep = view.sweep


def run(job: Job) -> None:
    list(sweep.folds(on_part=job.publish))


task = work.task(sweep.key, f"The sweep of {view.subject}", run, experiment.workspace)
work.ask("sweep", [task] if sweep.missing_folds() else [])
answer, below = st.container(), st.container(horizontal=True, vertical_alignment="center")
if len(view.summary):
    with answer:
        blocks.draw(view.answer(), None if sweep.has_curves else partial(picking.choose, view))
        if held_fixed := view.parameters(experiment):
            display.caption(f"These stay fixed, and can be changed under More. {held_fixed}")
    if sweep.has_a_best:
        picking.show(view)
with below:
    saving.buttons(
        "sweep", view, {"Every fold as CSV": saving.rows_with_origin(view)}, view.is_complete
    )
