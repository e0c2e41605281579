"""The data sets that this visitor can open: the catalog, the server's own, and theirs."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import streamlit as st

from miml_core._runtime import (
    HOSTING,
    LOADING,
    Job,
    MIMLError,
    Progress,
    Request,
    Workspace,
    data_dir,
    key_of,
    process_workspace,
    silent,
)
from miml_core.datasets import CATALOG, DEFAULT_DATASET, Dataset, load_with_notice
from miml_core.io import StoredSet
from miml_core.reporting import counted
from pages.ui import display, state, visitor, work
from pages.ui.text import plain

_SERVED = "served"
FILE_PLACEHOLDER = "YOUR_FILE"
_supplements_fetched: Counter[str] = Counter()


@dataclass(frozen=True)
class Availability:
    """A set, or why it is not here. With none of these, it waits for a click."""

    data: Dataset | None = None
    fault: str = ""
    is_coming: bool = False
    lack: str = ""
    """Why the set is here without its supplement."""


def default_name() -> str:
    return _SERVED if isinstance(HOSTING.start, Dataset) else HOSTING.start or DEFAULT_DATASET


def titles() -> dict[str, str]:
    served = {_SERVED: HOSTING.start.name} if default_name() == _SERVED else {}
    catalog = {name: name + " (download)" * (not one.is_present) for name, one in CATALOG.items()}
    own = visitor.shelf().sets().values()
    uses = Counter(one.name for one in own)
    mine = {one.id: f"{one.name} ({one.id if uses[one.name] > 1 else 'yours'})" for one in own}
    return served | catalog | mine


def workspace_of(name: str) -> Workspace:
    if name in CATALOG:
        return process_workspace()
    if stored := visitor.shelf().sets().get(name):
        return stored.workspace
    return process_workspace(on_disk=not HOSTING.uploads_in_memory)


def command_words(name: str) -> tuple[str, ...]:
    if stored := visitor.shelf().sets().get(name):
        return tuple(stored.words)
    return (name if name in CATALOG else FILE_PLACEHOLDER,)


def open_own(stored: StoredSet) -> None:
    """From a callback, or just before `st.rerun`."""
    state.switch_dataset(stored.id)
    until = (
        f"until you delete it or leave it unused for {HOSTING.upload_days} days"
        if stored.on_disk
        else "until you delete it or the server stops"
    )
    display.announce(
        f"{stored.name} is open on every page: {counted(stored.n_bags, 'bag')}. "
        f"It is kept for this browser {until}."
    )


def catalog_set(name: str) -> Dataset:
    return _loaded(name)[0]


def _loaded(name: str, download: bool = False, progress: Progress = silent) -> tuple[Dataset, str]:
    load = partial(load_with_notice, name, download, progress)
    return process_workspace().cached(_key(name), load)


def _key(name: str) -> str:
    return key_of("catalog", name, str(data_dir()), _supplements_fetched[name])


def _request(name: str, download: bool = False) -> Request:
    return Request(
        _key(name), f"Getting {name}", lambda job: _loaded(name, download, job.report), LOADING
    )


def was_asked_for(name: str) -> bool:
    return work.is_approved(_request(name))


def availability(name: str) -> Availability:
    """A catalog set starts to load if its files are here, or if the visitor asked to download."""
    try:
        if name not in CATALOG:
            stored = visitor.shelf().sets().get(name)
            return Availability(stored.load() if stored else HOSTING.start)
        if process_workspace().is_cached(_key(name)):
            return _here(*_loaded(name))
        request = _request(name, was_asked_for(name))
        if work.hold_on(request) or not (CATALOG[name].is_present or was_asked_for(name)):
            return Availability()
        [job] = work.claim(f"get {name}", [request])
        return (
            _here(*job.future.result()) if work.is_finished(job) else Availability(is_coming=True)
        )
    except MIMLError as error:
        return Availability(fault=str(error))


def _here(data: Dataset, lack: str) -> Availability:
    return Availability(data, lack=lack)


def offer_supplement(name: str, lack: str) -> None:
    """The notice that a set lacks its supplement, with the button to get that."""
    extra = CATALOG[name].supplement
    assert extra is not None

    def fetch(job: Job) -> None:
        extra.file.ensure(job.report)
        _supplements_fetched[name] += 1

    tries = st.session_state.setdefault("_supplement_tries", Counter())
    request = Request(
        key_of(_key(name), "supplement", tries[name]), f"Getting {extra.title}", fetch, LOADING
    )
    if work.is_approved(request):
        [job] = work.claim(f"complete {name}", [request])
        if not work.is_finished(job):
            st.caption(f"Getting {extra.title}.")
            return
        tries[name] += 1
        if fault := job.future.exception():
            display.notify(str(fault), "error")
        state.outrank_url()
        st.rerun()
    st.caption(f":orange[:material/warning:] {plain(lack.partition(' To get')[0])}")
    label = f"Get {extra.title} ({extra.file.size / 1e6:.1f} MB)"
    st.button(label, help=plain(extra.file.address), on_click=work.approve, args=([request],))


def download_button(name: str, found: Availability, *, primary: bool = False) -> None:
    entry = CATALOG[name]
    if found.fault:
        st.error(plain(found.fault), icon=":material/cloud_off:")
    if found.is_coming:
        st.info(
            f"Getting {name}. It goes on if you look at other pages.", icon=":material/hourglass:"
        )
        return
    is_stopped = entry.is_present and not found.fault
    st.button(
        f"Continue with {name}" if is_stopped else f"Download {name} ({entry.megabytes:.1f} MB)",
        f"download-{name}-{primary}",
        "\n\n".join(plain(file.address) for file in entry.files) or None,
        on_click=work.approve,
        args=([_request(name)],),
        icon=":material/download:",
        type="primary" if primary else "secondary",
    )


def offer(name: str, found: Availability) -> None:
    """In place of a set that is not here: its source, size and terms, and the button to get it."""
    if name not in CATALOG:
        display.error(found.fault)
        return
    entry = CATALOG[name]
    with st.container(border=True):
        st.markdown(f"**{name}.** {entry.description}")
        st.caption(f"{entry.credit} {entry.terms}")
        if not entry.is_present:
            st.caption(plain("From " + " and ".join(file.address for file in entry.files)))
        download_button(name, found, primary=True)
