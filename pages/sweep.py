"""The Sweep page: the kNN paper's Figure 1, live."""

import pandas as pd
import streamlit as st

from miml_core.datasets import C_GRID, R_GRID
from miml_core.evaluation import Sweep, sweep_seconds
from miml_core.reporting import sweep_command
from pages.ui import controls, display, parameters, sidebar
from pages.ui.gate import Gate
from pages.ui.sweep import results as sweep_results

display.heading(
    "Sweep",
    "How quality and time change with the references r and the citers c. Lower is better in all "
    "six panels.",
)
experiment = sidebar.experiment()
most = experiment.fewest_training_bags - 1

classifier, r_column, c_column, more = st.columns(
    [2.3, 2, 2, 1.2], gap="medium", vertical_alignment="center"
)
with classifier:
    algorithm = parameters.classifier_choice()
with r_column:
    r = controls.span(
        "References r", "r_range", (R_GRID[0], R_GRID[-1]), 1, min(parameters.MOST_R, most)
    )
with c_column:
    c = controls.span(
        "Citers c", "c_range", (C_GRID[0], C_GRID[-1]), 0, min(parameters.MOST_C, most)
    )
with more.popover("Steps", icon=":material/tune:"):
    r_step = controls.slider("Step of r", "r_step", 2, 1, 10)
    c_step = controls.slider("Step of c", "c_step", 2, 1, 10)
    if algorithm == "miml-knn":
        controls.toggle("Count a reference that cites twice", "miml-knn.count_twice")
with st.container(
    horizontal=True, vertical_alignment="center", gap="medium", height=44, border=False
):
    learned = controls.toggle("Overlay the learned metric", "learned")
    bands = controls.toggle("Show the spread over folds", "bands")
    status = st.container(width="stretch").empty()

grid = range(r[0], r[1] + 1, r_step), range(c[0], c[1] + 1, c_step)
overrides = parameters.overrides(experiment)
names = [algorithm, f"{algorithm}+metric"][: 1 + learned]
sweeps = [Sweep.plan(experiment, *grid, name, overrides) for name in names]
commands = "\n".join(sweep_command(sidebar.command_words(), sweep) for sweep in sweeps)
gate, overlay_gate = Gate(), Gate()
if not gate.allows(sweep_seconds(sweeps[0]), sweeps[0].key(0), "This sweep", commands):
    st.stop()
if learned and not overlay_gate.allows(sweep_seconds(sweeps[1]), sweeps[1].key(0), "The overlay"):
    del sweeps[1], names[1]

results = sweep_results.draw_as_they_come(sweeps, bands, status)
gate.finish()
overlay_gate.finish()
sweep_results.explain_time(results[0])
sweep_results.heat_map(sweeps, results)
rows = pd.concat(results, keys=names, names=["algorithm"]).reset_index(level=0)
display.csv_button("Every fold as CSV", lambda: rows, "sweep.csv")
st.code(commands, "bash", wrap_lines=True)
