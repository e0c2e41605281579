"""Making other bags from a set's pictures, texts or sounds, and taking a set away."""

from functools import partial

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core.datasets import DEFAULT_GENERATOR, GENERATORS, MEDIUM_OF_GENERATOR, Dataset
from miml_core.io import FORMATS, OPTIONS, export_bytes, export_contents
from miml_core.media import download_notice, generators_for, rebag
from miml_core.views.requests import ExperimentRequest
from miml_core.visitors import StoredSet
from pages.server.jobs import LOADING, Task
from pages.ui import address, controls, display, on_click, selection, session, sets
from pages.ui.data.upload import option_help
from pages.ui.text import plain


def show(data: Dataset) -> None:
    left, right = st.columns(2, border=True)
    with right:
        _export(data)
    with left:
        _rebag(data)


def _rebag(data: Dataset) -> None:
    display.section(
        "Make new bags",
        "Cut the same pictures, texts or sounds into instances in another way. The result is a new "
        "set, and this one stays as it is.",
    )
    generators = generators_for(data)
    if not generators:
        st.info("This set has no pictures, texts or sounds to make bags from.")
        return
    if data.generator:
        st.markdown(f"Its present bags come from “{GENERATORS[data.generator]}”.")
    usual = DEFAULT_GENERATOR if DEFAULT_GENERATOR in generators else None
    generator = controls.select("Bag generator", "generator", generators, usual)
    if notice := download_notice(generator):
        display.caption(notice)
    workspace = selection.current().workspace
    request = selection.request(ExperimentRequest)
    store = session.store()
    words = ExperimentRequest(data=request.data, sample=request.sample).words()[1:]
    words += ["--generator", generator]
    typed = {}
    for option in ("window", "band") if data.generator_options else ():
        typed[option] = address.text(option, data.generator_options[option])
        controls.typed(OPTIONS[option]["title"], option, typed[option], help=option_help(option))
        words.append(f"--{option}={typed[option]}")

    def make(_: object) -> StoredSet:
        # The job itself keeps the set, so that it is there whichever page is open by then.
        with workspace.active():
            made = rebag(data, generator, window=typed.get("window"), band=typed.get("band"))
        return store.add(made, words)

    key = key_of("rebag", session.browser(), selection.current().name, data.digest, words)
    on_click.button(
        f"Make new bags from {len(data):,} {MEDIUM_OF_GENERATOR[generator]}",
        "rebag",
        Task(key, f"New bags for {data.name}", make, LOADING, workspace.scope),
        _open_unless_deleted,
        "The new set will be under Your sets, even if you leave this page.",
        type="primary",
    )


def _open_unless_deleted(stored: StoredSet) -> None:
    if stored.id in session.store().sets():
        sets.open_own(stored)


def _export(data: Dataset) -> None:
    display.section("Export", plain(data.terms))
    key = controls.select("Format", "format", {key: form.title for key, form in FORMATS.items()})
    st.markdown(f"**{plain(data.name)}**")
    if refusal := FORMATS[key].refusal(data):
        display.error(refusal)
        return
    st.markdown(plain(export_contents(data, key)))
    display.download("Download", partial(export_bytes, data, key), FORMATS[key].suffix)
