"""The Sweep page: the kNN paper's Figure 1, live, and the same for any other parameters."""

import streamlit as st

from miml_core.evaluation import Sweep, owner_of
from miml_core.models import LEARNERS, parameter_of, summary_of, title_of
from miml_core.reporting import meaning, sweep_command, sweeps_with_origin
from pages.ui import controls, display, gate, parameters, sidebar
from pages.ui.sweep import grid, results
from pages.ui.text import plain

display.heading(
    "Sweep",
    "How quality and time change with one or two parameters. Lower is better in all six panels.",
)
experiment = sidebar.experiment()
algorithm = controls.chosen("algorithm", grid.algorithm_titles())
parameters.check_address(algorithm, *LEARNERS)

columns = st.columns([2, 3, 3], gap="medium", vertical_alignment="center")
with columns[0]:
    about = summary_of(algorithm) or meaning("Algorithm")
    controls.select(
        "Algorithm", "algorithm", grid.algorithm_titles(), resets=grid.AXIS_KEYS, help=about
    )
with st.container(horizontal=True, vertical_alignment="center"):
    values = grid.choose(experiment, algorithm, columns[1:])
    swept_learners = [
        owner for name in values if (owner := owner_of(name, algorithm)[0]) in LEARNERS
    ]
    overlay = "" if swept_learners else grid.overlay_choice()
    bands = controls.toggle("Show the spread over folds", "bands")
    status = st.container(width="stretch", gap=None)

names = ["+".join(dict.fromkeys([algorithm, *swept_learners]))]
if swept_learners:
    status.caption(plain(f"{title_of(names[0])}: the algorithm after the learned metric."))
names += [f"{algorithm}+{overlay}"] * bool(overlay)
overrides = parameters.overrides(algorithm, *LEARNERS)
sweeps = [Sweep.plan(experiment, name, values, overrides) for name in names]
commands = [sweep_command(sidebar.command_words(), sweep) for sweep in sweeps]
gate.run("sweep", [results.request(sweep) for sweep in sweeps if sweep.missing_folds()], commands)

rows = results.finished_rows(sweeps)
if not rows:
    raise display.EndOfPage
status.caption(results.folds_in_words(experiment, rows))
titles = {name: parameter_of(*owner_of(name, algorithm)).title for name in sweeps[0].grid}
results.curves(rows, titles, bands)
results.heat_map(sweeps, rows, titles)
display.csv_button(
    "Every fold as CSV",
    lambda: sweeps_with_origin(rows, sweeps),
    display.file_name("sweep.csv"),
)
display.commands(commands)
