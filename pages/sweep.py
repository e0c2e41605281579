"""The Sweep page: the kNN paper's Figure 1, live."""

import streamlit as st

from miml_core.datasets import C_GRID, R_GRID
from miml_core.evaluation import NEIGHBOR_COUNTS, Sweep
from miml_core.reporting import sweep_command, with_origin
from pages.ui import controls, display, gate, parameters, sidebar
from pages.ui.sweep import results

display.heading(
    "Sweep",
    "How quality and time change with the references r and the citers c. Lower is better in all "
    "six panels.",
)
experiment = sidebar.experiment()
parameters.check_address(parameters.chosen_classifier(), "metric")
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
    parameters.editor(experiment, algorithm, skipped=NEIGHBOR_COUNTS)
with st.container(
    horizontal=True, vertical_alignment="center", gap="medium", height=44, border=False
):
    learned = controls.toggle("Overlay the learned metric", "learned")
    bands = controls.toggle("Show the spread over folds", "bands")
    status = st.container(width="stretch")

grid = range(r[0], r[1] + 1, r_step), range(c[0], c[1] + 1, c_step)
overrides = parameters.overrides(algorithm, "metric")
names = [algorithm, f"{algorithm}+metric"][: 1 + learned]
sweeps = [Sweep.plan(experiment, *grid, name, overrides) for name in names]
commands = [sweep_command(sidebar.command_words(), sweep) for sweep in sweeps]
gate.run("sweep", [results.request(sweep) for sweep in sweeps if sweep.missing_folds()], commands)

rows = results.finished_rows(sweeps)
if not rows:
    raise display.EndOfPage
status.caption(results.folds_in_words(experiment, rows))
results.curves(rows, bands)
results.heat_map(experiment, algorithm, rows)
display.csv_button(
    "Every fold as CSV",
    lambda: with_origin(
        results.stacked(rows), experiment, [sweep.entry for sweep in sweeps], NEIGHBOR_COUNTS
    ),
    display.file_name(experiment.data, "-sweep.csv"),
)
display.commands(commands)
