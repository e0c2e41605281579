"""The Compare page."""

from miml_core.evaluation import MEASURES, Comparison, make_entries
from miml_core.models import REFERENCE
from miml_core.reporting import compare_command, describe_parameters
from miml_core.work import drawing
from pages.ui import controls, display, gate, sidebar, state, work
from pages.ui.compare import across_sets, chooser, details, summary
from pages.ui.comparing import comparison_requests, show_failures

display.heading("Compare", "Algorithms on the same folds, on this set or across several.")
if state.text("scope") == "sets":  # where each set runs under its own presets
    sidebar.settings(measuring=False, folds=False)
experiment = sidebar.experiment()
names, overrides, is_across_sets = chooser.choose(experiment)
if is_across_sets:
    across_sets.show(experiment.settings.seed, names, overrides)
    raise display.EndOfPage

comparison = Comparison(experiment)
entries = make_entries(experiment, [*names, REFERENCE], overrides)
display.add_to_origin(describe_parameters(entries))
measure = controls.chosen("measure", MEASURES, "average_precision")
against = controls.chosen("baseline", ["", *names, REFERENCE]) or None
shown = {"measure": None if measure == "average_precision" else measure, "against": against}
command = compare_command(sidebar.command_words(), experiment, entries, **shown)
jobs = gate.run("compare", comparison_requests(comparison, entries), [command])
show_failures(jobs, "failures")
outcomes = [outcome for entry in entries for outcome in comparison.finished(entry)]
draw = drawing("results", "of_comparison", experiment, entries, measure, against)
complete = summary.show(experiment, entries, outcomes, command, draw)
# Redrawing the charts for each new row would take a core from work that is nearly done.
if complete and not work.is_about_to_finish(jobs):
    details.show(experiment, complete)
