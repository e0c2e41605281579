"""Making other bags from a set's pictures, texts or sounds, and taking a set away."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from miml_core import MIMLError
from miml_core._runtime.keys import key_of
from miml_core.datasets import (
    DEFAULT_GENERATOR,
    GENERATORS,
    MEDIUM_OF_GENERATOR,
    Dataset,
)
from miml_core.io import FORMATS, OPTIONS, export_bytes, export_contents
from miml_core.media import generators_for, rebag
from miml_core.views.requests import ExperimentRequest
from miml_core.visitors import StoredSet
from pages.server.jobs import LOADING, Task
from pages.ui import address, controls, display, paused, selection, session, sets, work
from pages.ui.text import plain


@dataclass
class _Rebagging:
    task: Task[StoredSet] | None = None


def show(data: Dataset) -> None:
    left, right = st.columns(2, border=True)
    with right:
        _export(data)
    with left:
        _rebag(data)


def _rebag(data: Dataset) -> None:
    display.section("Make other bags", "The same pictures, texts or sounds, described another way.")
    if not (generators := generators_for(data)):
        st.info("This set has no pictures, texts or sounds to make bags from.")
        return
    if data.generator:
        st.markdown(f"Now: {GENERATORS[data.generator]}.")
    usual = DEFAULT_GENERATOR if DEFAULT_GENERATOR in generators else None
    generator = controls.select("Bag generator", "generator", generators, usual)
    options: dict[str, Any] = {}
    for option in ("window", "band") if data.generator_options else ():
        options[option] = address.text(option, data.generator_options[option])
        about = OPTIONS[option]
        controls.typed(about["title"], option, options[option], help=f"T{about['help'][1:]}.")
    started = session.panel(_Rebagging).task
    if started and not work.hold_on(started):
        _follow(started)
    else:
        what = MEDIUM_OF_GENERATOR[generator]
        controls.button(
            f"Re-bag {len(data):,} {what}", _start, _task(data, generator, options), type="primary"
        )


def _task(data: Dataset, generator: str, options: dict[str, Any]) -> Task[StoredSet]:
    request, store = selection.request(ExperimentRequest), session.store()
    words = (
        *ExperimentRequest(data=request.data, sample=request.sample).words()[1:],
        "--generator",
        generator,
    )
    words += tuple(f"--{option}={value}" for option, value in options.items())
    return Task(
        key_of("rebag", session.browser(), selection.current().name, data.digest, words),
        f"New bags for {data.name}",
        # The job itself keeps the set, so that it is there whichever page is open by then.
        lambda _: store.add(rebag(data, generator, **options), words),
        LOADING,
        selection.current().workspace.scope,
    )


def _start(task: Task[StoredSet]) -> None:
    session.panel(_Rebagging).task = task
    paused.approve([task])


def _follow(task: Task[StoredSet]) -> None:
    try:
        jobs = work.ask("rebag", [task], can_sample=False)
        if not any(map(work.is_finished, jobs)):
            st.info(
                "The new set will be under Your sets, even if you leave this page.",
                icon=":material/hourglass:",
            )
            return
        if jobs[0].future.result().id in session.store().sets():
            sets.open_own(jobs[0].future.result())
    except MIMLError as error:
        display.announce(str(error), is_fault=True)
    session.panel(_Rebagging).task = None
    address.rerun()


def _export(data: Dataset) -> None:
    display.section("Export", plain(data.terms))
    key = controls.select("Format", "format", {key: form.title for key, form in FORMATS.items()})
    st.markdown(f"**{plain(data.name)}**")
    if refusal := FORMATS[key].refusal(data):
        display.error(refusal)
        return
    st.markdown(plain(export_contents(data, key)))
    display.download("Download", partial(export_bytes, data, key), FORMATS[key].suffix)
