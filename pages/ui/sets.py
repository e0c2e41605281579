"""The data sets that this visitor can open: the catalog, the server's own, and theirs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import cast

import streamlit as st

from miml_core import MIMLError
from miml_core._runtime.files import data_dir
from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import counted
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.catalog import CATALOG, DEFAULT_DATASET, load_with_notice
from miml_core.datasets import Dataset
from miml_core.views.names import numbered_apart
from miml_core.views.writers.shells import as_command_word
from miml_core.visitors import StoredSet
from pages.server.jobs import LOADING, Job, Task
from pages.ui import address, controls, display, paused, session, work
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
    start = session.server().start
    return _SERVED if isinstance(start, Dataset) else start or DEFAULT_DATASET


def titles() -> dict[str, str]:
    start = session.server().start
    served = {_SERVED: start.name} if isinstance(start, Dataset) else {}
    catalog = {
        name: name if entry.is_present else f"{name} (download)" for name, entry in CATALOG.items()
    }
    return numbered_apart(served | catalog | own_titles())


def own_titles() -> dict[str, str]:
    """Title the visitor's sets. Those that share a name go by the time when they were added."""
    own = session.store().sets().values()
    uses = Counter(one.name for one in own)
    return {
        one.id: f"{one.name} ({local_time(one.added) if uses[one.name] > 1 else 'yours'})"
        for one in own
    }


def local_time(timestamp: float) -> str:
    """Write a time as the visitor's own clock has it."""
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    return f"{datetime.fromtimestamp(timestamp, zone):%d %b, %H:%M:%S}".lstrip("0")


def corrections_id(name: str) -> str:
    """Give the name that corrections to a set are kept under. The served set may change."""
    start = session.server().start
    return f"{name}-{start.digest[:12]}" if name == _SERVED and isinstance(start, Dataset) else name


def workspace_of(name: str) -> Workspace:
    if name in CATALOG:
        return process_workspace()
    if stored := session.store().sets().get(name):
        return stored.workspace
    return process_workspace(on_disk=not session.server().uploads_in_memory)


def command_words(name: str) -> tuple[str, ...]:
    if stored := session.store().sets().get(name):
        return tuple(map(as_command_word, stored.words)) or (FILE_PLACEHOLDER,)
    return (name if name in CATALOG else FILE_PLACEHOLDER,)


def pick(name: str) -> None:
    """Open a set. The one in use stays open, with its settings, until a download is here."""
    if name in CATALOG and not CATALOG[name].is_present:
        address.put({"get": name})
    else:
        address.switch_dataset(name)


def open_if_fetched() -> None:
    """Switch to the set that was picked for download, once it has arrived."""
    if address.text("get") in CATALOG and load(address.text("get")).data is not None:
        address.switch_dataset(address.text("get"))


def offer_picked() -> None:
    """Offer to download the set that was picked."""
    if (name := address.text("get")) in CATALOG and name != address.text("dataset"):
        offer(name, load(name), can_cancel=True)


def kept_until() -> str:
    """Say how long this server keeps a visitor's set."""
    server, ends = session.server(), ["you delete it"]
    if server.upload_days:
        ends.append(f"leave it unused for {counted(server.upload_days, 'day')}")
    if server.uploads_in_memory:
        ends.append("the server stops")
    return f"until {', or '.join(ends)}"


def open_own(stored: StoredSet) -> None:
    """Open a set of the visitor's, from a callback or just before a rerun."""
    address.switch_dataset(stored.id)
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


def _task(name: str, download: bool = False) -> Task[tuple[Dataset, str]]:
    return Task(_key(name), f"Getting {name}", lambda _: _loaded(name, download), LOADING)


def was_asked_for(name: str) -> bool:
    return paused.is_approved(_task(name))


def load(name: str) -> Availability:
    """Give a set, or start to load it if its files are here or the visitor asked to download."""
    try:
        if name not in CATALOG:
            stored = session.store().sets().get(name)
            return Availability(stored.load() if stored else cast(Dataset, session.server().start))
        if process_workspace().is_cached(_key(name)):
            return _here(*_loaded(name))
        task = _task(name, was_asked_for(name))
        if work.hold_on(task) or not (CATALOG[name].is_present or was_asked_for(name)):
            return Availability()
        for job in filter(work.is_finished, work.ask(f"get {name}", [task])):
            return _here(*job.future.result())
        return Availability(is_coming=True)
    except MIMLError as error:
        return Availability(fault=str(error))


def load_or_offer(names: Iterable[str]) -> dict[str, Dataset]:
    """Give those of these sets that are here, and offer to get the others."""
    loaded = {}
    with st.container(key="missing-sets"):
        for name in names:
            availability = load(name)
            if availability.data is None:
                offer(name, availability)
            else:
                loaded[name] = availability.data
    return loaded


def _here(data: Dataset, lack: str) -> Availability:
    return Availability(data, lack=lack)


def offer_supplement(name: str, lack: str) -> None:
    """Say that a set lacks its supplement, with a button to get that."""
    extra = CATALOG[name].supplement
    assert extra is not None

    def fetch(_: Job) -> None:
        extra.file.ensure()
        _supplements_fetched[name] += 1

    tries, key = session.current().counts, f"supplement of {name}"
    task = Task(key_of(_key(name), key, tries[key]), f"Getting {extra.title}", fetch, LOADING)
    if paused.is_approved(task):
        try:
            if not any(map(work.is_finished, work.ask(key, [task]))):
                st.caption(f"Getting {extra.title}.")
                return
        except (MIMLError, OSError) as fault:
            display.notify(str(fault), "error")
        tries[key] += 1
        address.rerun()
    display.caution(lack.partition(" To get")[0])
    label = f"Get {extra.title} ({extra.file.size / 1e6:.1f} MB)"
    controls.button(label, paused.approve, [task], help=plain(extra.file.address))


def download_button(name: str, found: Availability, place: str = "catalog") -> None:
    """Draw a set's button. `place` tells apart those that one page has for one set."""
    entry = CATALOG[name]
    if found.fault:
        st.error(plain(found.fault), icon=":material/cloud_off:")
    if found.is_coming:
        st.info(
            f"Getting {name}. It goes on if you look at other pages.", icon=":material/hourglass:"
        )
        return
    is_stopped = entry.is_present and not found.fault
    controls.button(
        f"Continue with {name}" if is_stopped else f"Download {name} ({entry.megabytes:.1f} MB)",
        paused.approve,
        [_task(name)],
        key=f"download-{name}-{place}",
        help="\n\n".join(plain(file.address) for file in entry.files) or None,
        icon="download",
        type="secondary" if place == "catalog" else "primary",
    )


def offer(name: str, found: Availability, *, can_cancel: bool = False) -> None:
    """Show the source, size and terms of a set that is not here, and the button to get it."""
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
            controls.button("Not now", address.put, {"get": None}, type="tertiary")
