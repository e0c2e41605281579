"""The Compare page."""

import streamlit as st

from miml_core.evaluation import Comparison, make_entries
from miml_core.models import (
    ALGORITHMS,
    DEFAULT_COMPARISON,
    REFERENCE,
    estimator_class,
    owners_in,
    summary_of,
    title_of,
)
from miml_core.reporting import compare_command
from pages.ui import controls, display, parameters, sidebar
from pages.ui.compare import details, run, summary

display.heading("Compare", "Algorithms on the same folds, each with or without the learned metric.")
experiment = sidebar.experiment()

picker, editor = st.columns([5, 1], vertical_alignment="bottom")
with picker:
    titles = {n + suffix: title_of(n + suffix) for n in ALGORITHMS for suffix in ("", "+metric")}
    names = controls.several("Algorithms", "algorithms", titles, DEFAULT_COMPARISON, wrap=True)
if not names:
    st.info("Pick at least one algorithm.")
    raise display.EndOfPage
owners = list(dict.fromkeys(owner for name in names for owner in owners_in(name)))
parameters.check_address(*owners)
with editor.popover("Parameters", icon=":material/tune:", width="stretch"):
    owner = controls.select("Of", "editing", {one: estimator_class(one).title for one in owners})
    st.caption(summary_of(owner), width=300)
    parameters.editor(experiment, owner)

entries = make_entries(experiment, [*names, REFERENCE], parameters.overrides(*owners))
command = compare_command(sidebar.command_words(), experiment, entries)
outcomes = run.outcomes_so_far(Comparison(experiment), entries, command)
complete = summary.show(experiment, entries, outcomes, command)
if complete:
    details.show(experiment, complete)
