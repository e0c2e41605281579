"""Making other bags from a set's pictures, texts or sounds, and taking a set away."""

from functools import partial
from typing import Any

import streamlit as st

from miml_core import MIMLError
from miml_core.datasets import (
    DEFAULT_GENERATOR,
    GENERATORS,
    MEDIUM_OF_GENERATOR,
    Dataset,
)
from miml_core.io import FORMATS, OPTIONS, export_bytes, export_contents
from miml_core.media import generators_for, rebag
from miml_core.work import key_of
from pages.ui import controls, display, sets, sidebar, state, work
from pages.ui.server import visitor
from pages.ui.server.jobs import LOADING, Request
from pages.ui.text import plain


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
    options = {}
    for option in ("window", "band") if data.generator_options else ():
        options[option] = state.text(option, data.generator_options[option])
        about = OPTIONS[option]
        controls.typed(about["title"], option, options[option], help=f"T{about['help'][1:]}.")
    request, started = _request(data, generator, options), st.session_state.get("_rebagging")
    if started and not work.hold_on(started):
        _follow(started)
    else:
        what = MEDIUM_OF_GENERATOR[generator]
        st.button(f"Re-bag {len(data):,} {what}", type="primary", on_click=_start, args=(request,))


def _request(data: Dataset, generator: str, options: dict[str, Any]) -> Request:
    store, words = visitor.store(), (*sidebar.command_words(), "--generator", generator)
    words += tuple(f"--{option}={value}" for option, value in options.items())
    return Request(
        key_of("rebag", visitor.tab().browser, sidebar.dataset_name(), data.digest, words),
        f"New bags for {data.name}",
        # The job itself keeps the set, so that it is there whichever page is open by then.
        lambda _: store.add(rebag(data, generator, **options), words),
        LOADING,
        sidebar.workspace().scope,
    )


def _start(request: Request) -> None:
    st.session_state["_rebagging"] = request
    work.approve([request])


def _follow(request: Request) -> None:
    [job] = work.claim("rebag", [request])
    if not work.is_finished(job):
        st.info(
            "The new set will be under Your sets, even if you leave this page.",
            icon=":material/hourglass:",
        )
        return
    del st.session_state["_rebagging"]
    try:
        if job.future.result().id in visitor.store().sets():
            sets.open_own(job.future.result())
    except MIMLError as error:
        display.announce(str(error), is_fault=True)
    state.outrank_url()
    st.rerun()


def _export(data: Dataset) -> None:
    display.section("Export", plain(data.terms))
    key = controls.select("Format", "format", {key: form.title for key, form in FORMATS.items()})
    st.markdown(f"**{plain(data.name)}**")
    if refusal := FORMATS[key].refusal(data):
        display.error(refusal)
        return
    st.markdown(plain(export_contents(data, key)))
    make, name = partial(export_bytes, data, key), display.file_name(FORMATS[key].suffix)
    display.download("Download", make, name, "application/octet-stream")
