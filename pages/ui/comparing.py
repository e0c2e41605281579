"""Asking the server to cross-validate."""

from collections.abc import Sequence

import streamlit as st

from miml_core._runtime import Job, Request, Workspace, key_of
from miml_core.evaluation import Comparison, Entry, Failure, comparison_seconds
from miml_core.models import own_packages, title_of
from pages.ui import display, work


def comparison_requests(comparison: Comparison, entries: Sequence[Entry]) -> list[Request]:
    """For what is missing. Quick entries run together, to share work; slow ones each alone."""
    # Judged as if nothing were computed yet, so that the jobs stay the same as results come in.
    untouched = Comparison(comparison.experiment.changed(workspace=Workspace()))
    apart = [
        entry
        for entry in entries
        # Nobody knows how long a user's own algorithm takes.
        if own_packages(entry.estimator)
        or comparison_seconds(untouched, [entry]) > work.INTERACTIVE_SECONDS
    ]
    groups = [("The comparison", [entry for entry in entries if entry not in apart])]
    groups += [(title_of(entry.name), [entry]) for entry in apart]
    return [
        comparison_request(comparison, own, f"{what} on {comparison.experiment.data.name}")
        for what, own in groups
        if any(map(comparison.missing_folds, own))
    ]


def comparison_request(comparison: Comparison, entries: Sequence[Entry], title: str) -> Request:
    """Its job publishes, by algorithm, the messages of those that have failed."""
    experiment = comparison.experiment
    seconds = {entry: comparison_seconds(comparison, [entry]) for entry in entries}

    def run(job: Job) -> None:
        failures: dict[str, str] = {}
        for result in comparison.run(sorted(entries, key=seconds.__getitem__), progress=job.report):
            if isinstance(result, Failure):
                what = f"{title_of(result.entry.name)} failed on {experiment.data.name}."
                failures.setdefault(result.entry.name, f"{what} {result.message}")
            job.publish(dict(failures))

    key = key_of(experiment.key, "comparison", title, [(e.name, e.key) for e in entries])
    return work.request(key, title, run, list(seconds.values()), experiment.workspace)


def show_failures(jobs: Sequence[Job], key: str) -> None:
    with st.container(key=key):
        for job in jobs:
            for message in (job.so_far or {}).values():
                display.error(message)
