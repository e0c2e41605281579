"""The Compare page."""

import streamlit as st

from miml_core.evaluation import Comparison, fold_table
from miml_core.models import title_of
from miml_core.views.compare import CompareView
from miml_core.views.requests import CompareRequest
from pages.server.jobs import SLOW
from pages.ui import (
    across_sets,
    address,
    blocks,
    chooser,
    controls,
    display,
    saving,
    selection,
    sidebar,
    work,
)
from pages.ui.comparing import cross_validate, measure_choice

display.heading("Compare", "Which algorithm is better? All are tested on the same folds.")
is_across_sets = address.text("scope") == "sets"  # There, each set runs under its own presets.
sidebar.draw_protocol(measuring=not is_across_sets, folds=not is_across_sets)
experiment = sidebar.open_experiment()
request = selection.request(CompareRequest, **chooser.choose(experiment))
if is_across_sets:
    across_sets.show(request)
    raise display.EndOfPage

view = CompareView(request, experiment)
display.set_origin(experiment.data.name, view.origin)
jobs = cross_validate("compare", ((Comparison(experiment), entry) for entry in view.entries))
with st.container():
    blocks.draw(view.quality())
    display.caption(view.parameters(experiment))
with st.container(horizontal=True, vertical_alignment="center"):
    controls.toggle("More measures", request.key("more"))
    tables = {
        "Every fold as CSV": saving.rows_with_origin(view),
        "The folds": lambda: fold_table(experiment),
    }
    saving.buttons("compare", view, tables, len(view.results) == len(view.entries))

# Redrawing the charts for each new row would take a core from work that is nearly done.
if view.results and all(job.lane == SLOW or work.is_finished(job) for job in jobs):
    sections, names = view.sections(), {name: title_of(name) for name in view.results}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tab = controls.tabs("compare_view", {key: title for key, (title, _) in sections.items()})
        if tab == "label":
            controls.label_choice("Label", request.key("label"), experiment.data, width=180)
        if tab in ("folds", "time"):
            measure_choice(request.measure)
        if tab == "folds":
            controls.select(
                "Test against",
                request.key("against"),
                {"": "A simpler version of each", **names},
                width=240,
            )
    blocks.draw(sections[tab][1]())
