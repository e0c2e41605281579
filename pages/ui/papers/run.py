"""Asking the server for a section's sets and runs."""

import streamlit as st

from miml_core.papers import SECTIONS, Lab, Run
from miml_core.work import key_of
from pages.ui import gate, sets, work
from pages.ui.server.jobs import Request


def lab_so_far(key: str) -> Lab:
    section, datasets = SECTIONS[key], {}
    with st.container(key="missing-sets"):
        for name in section.datasets:
            found = sets.availability(name)
            if found.data is None:
                sets.offer(name, found)
            else:
                datasets[name] = found.data
    lab = Lab(datasets)
    requests = [_request(lab, run) for run in section.runs if lab.is_pending(run)]
    # A purpose for each section, so that looking at another does not end this one's work.
    gate.run(f"papers-{key}", requests, can_sample=False)
    return lab


def _request(lab: Lab, run: Run) -> Request:
    key = key_of("papers", run, str(lab.workspace.folder))
    return work.request(key, run.title, lambda _: lab.compute(run), lab.workspace)
