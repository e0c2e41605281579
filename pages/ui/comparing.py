"""Asking the server to cross-validate."""

from collections.abc import Sequence

import streamlit as st

from miml_core.evaluation import Comparison, Entry, Failure
from miml_core.models import REFERENCE, title_of
from miml_core.work import key_of
from pages.ui import display, work
from pages.ui.server.jobs import Job, Request


def comparison_requests(comparison: Comparison, entries: Sequence[Entry]) -> list[Request]:
    """One for each entry that has folds missing, so that a slow one holds up no other."""
    name = comparison.experiment.data.name
    # The label prior takes no time, and each suffix multiplies it.
    ordered = sorted(entries, key=lambda entry: (entry.name != REFERENCE, entry.name.count("+")))
    return [
        comparison_request(comparison, entry, f"{title_of(entry.name)} on {name}")
        for entry in ordered
        if comparison.missing_folds(entry)
    ]


def comparison_request(comparison: Comparison, entry: Entry, title: str) -> Request:
    """Its job publishes why the entry has failed, if it has."""
    experiment = comparison.experiment

    def run(job: Job) -> None:
        for result in comparison.run([entry]):
            if isinstance(result, Failure):
                what = f"{title_of(entry.name)} failed on {experiment.data.name}."
                job.publish(job.so_far or f"{what} {result.message}")
            else:
                job.publish(job.so_far)

    key = key_of(experiment.key, "comparison", title, entry.name, entry.key)
    return work.request(key, title, run, experiment.workspace)


def show_failures(jobs: Sequence[Job], key: str) -> None:
    with st.container(key=key):
        for job in jobs:
            if job.so_far:
                display.error(job.so_far)
