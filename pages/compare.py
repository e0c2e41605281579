"""The Compare page."""

import streamlit as st

from miml_core.evaluation import MEASURES, PAPER_MEASURES, Comparison, make_entries, outcome_rows
from miml_core.models import ALGORITHMS, DEFAULT_COMPARISON, title_of
from miml_core.reporting import (
    BEST_MARK,
    compare_command,
    latex_table,
    quality_table,
    unranked_note,
)
from pages.ui import controls, display, parameters, sidebar
from pages.ui.compare import details as comparison_details
from pages.ui.compare import run as comparison_run
from pages.ui.text import plain

display.heading("Compare", "Algorithms on the same folds, each with or without the learned metric.")
experiment = sidebar.experiment()

picker, editor = st.columns([5, 1], vertical_alignment="bottom")
with picker:
    titles = {
        n + suffix: title_of(n + suffix) for n in ALGORITHMS for suffix in ("", METRIC_SUFFIX)
    }
    names = controls.several("Algorithms", "algorithms", titles, DEFAULT_COMPARISON, wrap=True)
if not names:
    st.info("Pick at least one algorithm.")
    st.stop()
owners = [*dict.fromkeys(split_name(name)[0] for name in names)]
owners += ["metric"] * any(split_name(name)[1] for name in names)
with editor.popover("Parameters", icon=":material/tune:", width="stretch"):
    owner = controls.select("Of", "editing", {one: configurable(one).title for one in owners})
    st.caption(configurable(owner).summary, width=300)
    parameters.editor(experiment, owner)

entries = make_entries(experiment, names, parameters.overrides(experiment))
metrics = tuple(MEASURES) if controls.flag("more") else PAPER_MEASURES
outcomes = comparison_run.fill_table(Comparison(experiment), entries, metrics)
if not outcomes:
    st.stop()
rows = outcome_rows(outcomes, entries)

in_force = " ".join(parameters.in_words(one, parameters.chosen(experiment, one)) for one in owners)
spread = "Mean ± deviation over the folds." if len(experiment.splits) > 1 else "One split."
notes = [f"{spread} {BEST_MARK} marks the best; ↑ higher is better, ↓ lower.", plain(in_force)]
if unranked := rows.drop_duplicates("fold")["unranked_bags"].sum():
    notes.append(unranked_note(unranked))
if "mimlboost" in owners:
    notes.append("MIMLBoost here boosts a least-squares SVM, not the original's full SVM.")
st.caption(" ".join(notes))
with st.container(horizontal=True, vertical_alignment="center"):
    controls.toggle("More metrics", "more")
    display.csv_button("CSV", lambda: rows, "comparison.csv")
    caption = f"{experiment.data.name}: {experiment.describe()}. {in_force}"
    display.download(
        "LaTeX",
        lambda: latex_table(quality_table(rows, metrics), caption),
        "comparison.tex",
        "text/plain",
    )
    with st.popover("Command", icon=":material/terminal:"):
        st.code(
            compare_command(sidebar.command_words(), experiment, entries), "bash", wrap_lines=True
        )

comparison_details.show(experiment, outcomes, rows)
