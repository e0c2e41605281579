"""The Compare page."""

from miml_core.evaluation import Comparison, make_entries
from miml_core.models import REFERENCE
from miml_core.reporting import compare_command, describe_parameters
from pages.ui import display, gate, sidebar, work
from pages.ui.compare import across_sets, chooser, details, summary
from pages.ui.comparing import comparison_requests, show_failures

display.heading("Compare", "Algorithms on the same folds, on this set or across several.")
experiment = sidebar.experiment()
names, overrides, is_across_sets = chooser.choose(experiment)
if is_across_sets:
    across_sets.show(experiment.settings.seed, names, overrides)
    raise display.EndOfPage

comparison = Comparison(experiment)
entries = make_entries(experiment, [*names, REFERENCE], overrides)
display.add_to_origin(describe_parameters(entries))
command = compare_command(sidebar.command_words(), experiment, entries)
jobs = gate.run("compare", comparison_requests(comparison, entries), [command])
show_failures(jobs, "failures")
outcomes = [outcome for entry in entries for outcome in comparison.finished(entry)]
complete = summary.show(experiment, entries, outcomes, command)
# Redrawing the charts for each new row would take a core from work that is nearly done.
if complete and not work.is_about_to_finish(jobs):
    details.show(experiment, complete)
