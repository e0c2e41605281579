"""Asking the server to cross-validate."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core.evaluation import Comparison, Entry, Failure
from miml_core.models import MEASURES, REFERENCE, title_of
from pages.server.jobs import Job
from pages.ui import controls, display, work


def cross_validate(
    purpose: str, runs: Iterable[tuple[Comparison, Entry]], what: str = "", can_sample: bool = True
) -> list[Job]:
    """Ask for the folds that are missing, and show what has failed.

    Each entry is a task of its own, so that a slow one holds up no other. `what` is their title,
    in place of the algorithm's.
    """
    tasks = []
    # The label prior takes no time, and each suffix multiplies it.
    for comparison, entry in sorted(
        runs, key=lambda run: (run[1].name != REFERENCE, run[1].name.count("+"))
    ):
        experiment = comparison.experiment
        if comparison.missing_folds(entry):
            title = f"{what or title_of(entry.name)} on {experiment.data.name}"
            key = key_of(experiment.key, "comparison", title, entry.name, entry.key)
            tasks.append(
                work.task(key, title, partial(_run, comparison, entry), experiment.workspace)
            )
    jobs = work.ask(purpose, tasks, can_sample=can_sample)
    with st.container(key=f"failures-{purpose}"):
        for job in jobs:
            if job.so_far:
                display.error(job.so_far)
    return jobs


def measure_choice(measure: str) -> None:
    headings = {name: about.heading for name, about in MEASURES.items()}
    controls.select("Measure", "measure", headings, measure, width=220)


def _run(comparison: Comparison, entry: Entry, job: Job) -> None:
    """Publish each fold, and why the entry has failed, if it has."""
    for result in comparison.run([entry]):
        failure = None
        if isinstance(result, Failure):
            name = comparison.experiment.data.name
            failure = f"{title_of(entry.name)} failed on {name}. {result.message}"
        job.publish(job.so_far or failure)
