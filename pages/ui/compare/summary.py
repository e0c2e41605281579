"""A comparison's table, as far as it has come, and the ways to take it away."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from miml_core.evaluation import (
    MEASURES,
    PAPER_MEASURES,
    Entry,
    Experiment,
    FoldResult,
    fold_table,
    no_better_than_prior,
    outcome_rows,
)
from miml_core.models import title_of
from miml_core.reporting import (
    BEST_MARK,
    describe_experiment,
    describe_parameters,
    in_a_row,
    latex_table,
    prior_note,
    quality_table,
    unranked_note,
    with_origin,
)
from pages.ui import controls, display
from pages.ui.report import pins
from pages.ui.text import plain

_LONGEST_CAPTION = 260


def about_table(entries: Sequence[Entry], rows: pd.DataFrame, n_folds: int) -> str:
    spread = "Mean ± deviation over the folds." if n_folds > 1 else "One split."
    notes = [f"{spread} {BEST_MARK} marks the best; ↑ higher is better, ↓ lower."]
    notes.append("The label prior ignores the bags, and is always shown as the mark to beat.")
    notes.append(unranked_note(rows))
    if any("mimlboost" in entry.values for entry in entries):
        notes.append("MIMLBoost here boosts a least-squares SVM, not the original's full SVM.")
    return " ".join(filter(None, notes))


def against_the_prior(rows: pd.DataFrame, measures: Sequence[str]) -> str:
    return prior_note(no_better_than_prior(rows, measures))


def show(
    experiment: Experiment,
    entries: Sequence[Entry],
    outcomes: Sequence[FoldResult],
    command: Sequence[str],
    draw: Callable[[], Any],
) -> list[FoldResult]:
    """Returns the outcomes of the entries that have all their folds."""
    if not outcomes:
        return []
    n_folds, done = len(experiment.splits), Counter(outcome.entry for outcome in outcomes)
    complete = [outcome for outcome in outcomes if done[outcome.entry] == n_folds]
    measures = tuple(MEASURES) if controls.flag("more") else PAPER_MEASURES
    rows = outcome_rows(outcomes, entries)
    table = quality_table(rows, measures, n_folds)
    display.table(table, "Quality", exports=False)

    absent = [title_of(entry.name) for entry in entries if not done[entry]]
    without = f"Without a result so far: {in_a_row(absent)}." if absent else ""
    settings = describe_parameters(entries)
    with st.container(key="against-the-prior"):
        if failed := complete and against_the_prior(outcome_rows(complete, entries), measures):
            st.info(plain(failed), icon=":material/info:")
    notes = [about_table(entries, rows, n_folds), without]
    st.caption(plain(" ".join([*notes, settings * (len(settings) <= _LONGEST_CAPTION)])))

    caption = f"{describe_experiment(experiment)}. {settings} {without}"
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.toggle("More measures", "more")
        is_whole = len(complete) == n_folds * len(entries)
        pins.buttons("compare", command, draw if is_whole else None)
        display.csv_button(
            "CSV",
            lambda: with_origin(rows, experiment, entries),
            display.file_name("comparison.csv"),
        )
        display.download(
            "LaTeX",
            lambda: latex_table(table, caption),
            display.file_name("comparison.tex"),
            "text/plain",
        )
        display.csv_button(
            "The folds", lambda: fold_table(experiment), display.file_name("folds.csv")
        )
        with st.popover("Command", icon=":material/terminal:"):
            display.commands([command])
        if len(settings) > _LONGEST_CAPTION:
            st.popover("Parameters in use").caption(plain(settings), width=480)
    return complete
