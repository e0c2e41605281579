"""The data sets that this visitor can open: the catalog, the server's own, and theirs."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import partial

import streamlit as st

from miml_core import MIMLError
from miml_core.catalog import CATALOG, DEFAULT_DATASET, load_with_notice
from miml_core.datasets import Dataset
from miml_core.reporting import as_command_word, counted
from miml_core.visitors import StoredSet
from miml_core.work import Workspace, data_dir, key_of, process_workspace
from pages.ui import display, state, work
from pages.ui.server import visitor
from pages.ui.server.jobs import LOADING, Job, Request
from pages.ui.text import numbered_apart, plain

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
    start = visitor.server().start
    return _SERVED if isinstance(start, Dataset) else start or DEFAULT_DATASET


def titles() -> dict[str, str]:
    served = {_SERVED: visitor.server().start.name} if default_name() == _SERVED else {}
    catalog = {name: name + " (download)" * (not one.is_present) for name, one in CATALOG.items()}
    return numbered_apart(served | catalog | own_titles())


def own_titles() -> dict[str, str]:
    """Sets that share a name go by the time at which they were added."""
    own = visitor.store().sets().values()
    uses = Counter(one.name for one in own)
    return {
        one.id: f"{one.name} ({local_time(one.added) if uses[one.name] > 1 else 'yours'})"
        for one in own
    }


def local_time(timestamp: float) -> str:
    """On the visitor's own clock."""
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    return f"{datetime.fromtimestamp(timestamp, zone):%d %b, %H:%M:%S}".lstrip("0")


def corrections_id(name: str) -> str:
    """The name that corrections to a set are kept under. The served set may change."""
    return f"{name}-{visitor.server().start.digest[:12]}" if name == _SERVED else name


def workspace_of(name: str) -> Workspace:
    if name in CATALOG:
        return process_workspace()
    if stored := visitor.store().sets().get(name):
        return stored.workspace
    return process_workspace(on_disk=not visitor.server().uploads_in_memory)


def command_words(name: str) -> tuple[str, ...]:
    if stored := visitor.store().sets().get(name):
        return tuple(map(as_command_word, stored.words)) or (FILE_PLACEHOLDER,)
    return (name if name in CATALOG else FILE_PLACEHOLDER,)


def pick(name: str) -> None:
    """From a callback. The set in use stays open, with its settings, until a download is here."""
    if name in CATALOG and not CATALOG[name].is_present:
        state.put({"get": name})
    else:
        state.switch_dataset(name)


def open_if_fetched() -> None:
    """Switch to the set that was picked for download, once it has arrived."""
    if state.text("get") in CATALOG and availability(state.text("get")).data is not None:
        state.switch_dataset(state.text("get"))


def offer_picked() -> None:
    """Above the page: the offer to download the set that was picked."""
    if (name := state.text("get")) in CATALOG and name != state.text("dataset"):
        offer(name, availability(name), can_cancel=True)


def kept_until() -> str:
    """Say how long this server keeps a visitor's set."""
    server, ends = visitor.server(), ["you delete it"]
    if server.upload_days:
        ends.append(f"leave it unused for {counted(server.upload_days, 'day')}")
    if server.uploads_in_memory:
        ends.append("the server stops")
    return f"until {', or '.join(ends)}"


def open_own(stored: StoredSet) -> None:
    """From a callback, or just before `st.rerun`."""
    state.switch_dataset(stored.id)
    display.announce(
        f"{stored.name} is open on every page: {counted(stored.n_bags, 'bag')}. "
        f"It is kept for this browser {kept_until()}."
    )


def catalog_set(name: str) -> Dataset:
    return _loaded(name)[0]


def _loaded(name: str, download: bool = False) -> tuple[Dataset, str]:
    return process_workspace().cached(_key(name), partial(load_with_notice, name, download))


def _key(name: str) -> str:
    return key_of("catalog", name, str(data_dir()), _supplements_fetched[name])


def _request(name: str, download: bool = False) -> Request:
    return Request(_key(name), f"Getting {name}", lambda _: _loaded(name, download), LOADING)


def was_asked_for(name: str) -> bool:
    return work.is_approved(_request(name))


def availability(name: str) -> Availability:
    """A catalog set starts to load if its files are here, or if the visitor asked to download."""
    try:
        if name not in CATALOG:
            stored = visitor.store().sets().get(name)
            return Availability(stored.load() if stored else visitor.server().start)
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

    def fetch(_: Job) -> None:
        extra.file.ensure()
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


def download_button(name: str, found: Availability, place: str = "catalog") -> None:
    """`place` tells apart the buttons that one page has for one set."""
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
        f"download-{name}-{place}",
        "\n\n".join(plain(file.address) for file in entry.files) or None,
        on_click=work.approve,
        args=([_request(name)],),
        icon=":material/download:",
        type="secondary" if place == "catalog" else "primary",
    )


def offer(name: str, found: Availability, *, can_cancel: bool = False) -> None:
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
        download_button(name, found, "picked" if can_cancel else "needed")
        if can_cancel:
            st.button("Not now", type="tertiary", on_click=state.put, args=({"get": None},))
