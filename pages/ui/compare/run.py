"""Running a comparison while its table fills in."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

import streamlit as st

from miml_core.evaluation import (
    Comparison,
    Entry,
    Failure,
    Outcome,
    comparison_seconds,
    outcome_rows,
)
from miml_core.models import title_of
from miml_core.reporting import compare_command, quality_table
from pages.ui import display, sidebar
from pages.ui.gate import INTERACTIVE_SECONDS, Gate, is_decided
from pages.ui.progress import Pace, progress_bar
from pages.ui.text import plain


def _allowed(comparison: Comparison, entries: Sequence[Entry], gate: Gate) -> list[Entry]:
    """The quick entries always; the slow ones once the visitor has seen their estimate."""
    quick: list[Entry] = []
    for entry in sorted(entries, key=lambda one: comparison_seconds(comparison, [one])):
        fits = comparison_seconds(comparison, [*quick, entry]) <= INTERACTIVE_SECONDS
        if not comparison.missing_folds(entry) or (
            fits and not is_decided((comparison.experiment.key, entry))
        ):
            quick.append(entry)
    slow = [entry for entry in entries if entry not in quick]
    if slow:
        command = compare_command(sidebar.command_words(), comparison.experiment, entries)
        what = " and ".join(title_of(entry.name) for entry in slow)
        work = [(comparison.experiment.key, entry) for entry in slow]
        if gate.ask(comparison_seconds(comparison, slow), work, what, command):
            return quick + slow
    return quick


def fill_table(
    comparison: Comparison, entries: Sequence[Entry], metrics: Sequence[str]
) -> list[Outcome]:
    """Returns the outcomes of the entries that have all their folds."""
    n_folds = len(comparison.experiment.splits)
    gate = Gate()
    allowed = _allowed(comparison, entries, gate)
    status, stage = st.empty(), st.empty()
    outcomes = [
        one for entry in entries if entry not in allowed for one in comparison.finished(entry)
    ]
    missing = sum(len(comparison.missing_folds(entry)) for entry in allowed)
    failures: dict[Entry, str] = {}

    def draw() -> None:
        if outcomes:
            with stage:
                display.table(
                    quality_table(outcome_rows(outcomes, entries), metrics, n_folds), "Quality"
                )

    total, pace = len(allowed) * n_folds, Pace(0.3)
    with progress_bar(status) as progress, closing(comparison.run(allowed)) as results:
        if missing:
            progress("Cross-validating", 1 - missing / total)
        for done, result in enumerate(results, 1):
            if isinstance(result, Failure):
                failures.setdefault(result.entry, result.message)
            else:
                outcomes.append(result)
            if missing and done >= total - missing:
                progress("Cross-validating", done / total)
                if pace.due():
                    draw()
    gate.finish()
    draw()
    for entry, message in failures.items():
        st.error(plain(f"{title_of(entry.name)} failed. {message}"), icon=":material/error:")
    folds = Counter(outcome.entry for outcome in outcomes)
    return [outcome for outcome in outcomes if folds[outcome.entry] == n_folds]
