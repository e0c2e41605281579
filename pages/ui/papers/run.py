"""Asking the server for a section's sets and runs."""

import streamlit as st

from miml_core.papers import SECTIONS, Reproducer, Run
from miml_core.work import key_of
from pages.ui import gate, sets, work
from pages.ui.server.jobs import Request


def reproducer_so_far(key: str) -> Reproducer:
    section, datasets = SECTIONS[key], {}
    with st.container(key="missing-sets"):
        for name in section.datasets:
            found = sets.availability(name)
            if found.data is None:
                sets.offer(name, found)
            else:
                datasets[name] = found.data
    reproducer = Reproducer(datasets)
    requests = [_request(reproducer, run) for run in section.runs if reproducer.is_pending(run)]
    # A purpose for each section, so that looking at another does not end this one's work.
    gate.run(f"papers-{key}", requests, can_sample=False)
    return reproducer


def _request(reproducer: Reproducer, run: Run) -> Request:
    key = key_of("papers", run, str(reproducer.workspace.folder))
    return work.request(key, run.title, lambda _: reproducer.compute(run), reproducer.workspace)
