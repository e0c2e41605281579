"""The Sweep page: the kNN paper's Figure 1, live, and the same for any parameters and settings."""

from miml_core.evaluation import Sweep
from miml_core.models import LEARNERS
from miml_core.reporting import sweep_command
from pages.ui import controls, display, gate, parameters, sidebar
from pages.ui.sweep import grid, results

display.heading(
    "Sweep", "How quality changes with one or two things. Lower is better in every panel."
)
experiment = sidebar.experiment()
algorithm = controls.chosen("algorithm", grid.algorithm_titles())
parameters.check_address(algorithm, *LEARNERS)
asked = grid.choose(experiment, algorithm)
sweep = Sweep.plan(experiment, asked.algorithm, asked.with_overlay, asked.parameters)
command = sweep_command(sidebar.command_words(), sweep)
jobs = gate.run("sweep", [results.request(sweep)] if sweep.missing_folds() else [], [command])
results.show(sweep, asked, command, jobs)
