"""Asking the server for a comparison."""

from collections.abc import Sequence

import streamlit as st

from miml_core._runtime import Job, Request, Workspace, key_of
from miml_core.evaluation import Comparison, Entry, Failure, Outcome, comparison_seconds
from miml_core.models import title_of
from pages.ui import display, gate, work


def outcomes_so_far(
    comparison: Comparison, entries: Sequence[Entry], command: Sequence[str]
) -> list[Outcome]:
    """Quick entries run together, to share their work. Each slow one is a job of its own."""
    # Judged as if nothing were computed yet, so that the jobs stay the same as results come in.
    untouched = Comparison(comparison.experiment.changed(workspace=Workspace()))
    slow = [e for e in entries if comparison_seconds(untouched, [e]) > work.INTERACTIVE_SECONDS]
    groups = [[entry for entry in entries if entry not in slow], *([entry] for entry in slow)]
    requests = [
        _request(comparison, own) for own in groups if any(map(comparison.missing_folds, own))
    ]
    jobs = gate.run("compare", requests, [command])
    with st.container(key="failures"):
        for job in jobs:
            for name, message in (job.so_far or {}).items():
                display.error(f"{title_of(name)} failed. {message}")
    return [outcome for entry in entries for outcome in comparison.finished(entry)]


def _request(comparison: Comparison, entries: Sequence[Entry]) -> Request:
    def run(job: Job) -> None:
        failures: dict[str, str] = {}
        for result in comparison.run(entries, progress=job.report):
            if isinstance(result, Failure):
                failures.setdefault(result.entry.name, result.message)
            job.publish(dict(failures))

    experiment = comparison.experiment
    what = title_of(entries[0].name) if len(entries) == 1 else "The comparison"
    return work.request(
        key_of(experiment.key, "comparison", [(entry.name, entry.key) for entry in entries]),
        f"{what} on {experiment.data.name}",
        run,
        max(comparison_seconds(comparison, [entry]) for entry in entries),
        experiment.workspace,
    )
