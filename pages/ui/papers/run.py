"""Asking the server for a section's sets and runs."""

from collections.abc import Sequence

import streamlit as st

from miml_core._runtime import Job, Request, Workspace, key_of
from miml_core.papers import SECTIONS, Lab, Run
from pages.ui import gate, sets, work


def lab_so_far(key: str) -> Lab:
    section, datasets = SECTIONS[key], {}
    with st.container(key="missing-sets"):
        for name in section.datasets:
            found = sets.availability(name)
            if found.data is None:
                sets.offer(name, found)
            else:
                datasets[name] = found.data
    lab, untouched = Lab(datasets), Lab(datasets, Workspace())
    runs = [run for run in section.runs if run.dataset in datasets]
    slow = [run for run in runs if untouched.seconds(run) > work.INTERACTIVE_SECONDS]
    groups = [(section.title, [run for run in runs if run not in slow])]
    groups += [(run.title, [run]) for run in slow]
    requests = [_request(lab, *group) for group in groups if any(map(lab.is_pending, group[1]))]
    # A purpose for each section, so that looking at another does not end this one's work.
    gate.run(f"papers-{key}", requests, can_sample=False)
    return lab


def _request(lab: Lab, title: str, runs: Sequence[Run]) -> Request:
    def compute(job: Job) -> None:
        for _ in lab.compute(runs, job.report):
            job.publish()

    key = key_of("papers", runs, str(lab.workspace.folder))
    return work.request(key, title, compute, list(map(lab.seconds, runs)), lab.workspace)
