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
from miml_core.datasets import COLOR_GENERATOR, Dataset
from miml_core.views.names import numbered_apart
from miml_core.views.writers.shells import as_command_word
from miml_core.visitors import StoredSet
from pages.server.jobs import LOADING, Job, Task
from pages.ui import address, controls, display, on_click, paused, session, work
from pages.ui.text import plain

_SERVED = "served"
FILE_PLACEHOLDER = "YOUR_FILE"
_supplements_fetched: Counter[str] = Counter()


@dataclass(frozen=True)
class Availability:
    """A set, or why it is not here. With neither, it waits for a click to be downloaded.

    `lack` says why a set is here without its supplement.
    """

    data: Dataset | None = None
    lack: str = ""
    fault: str = ""
    is_coming: bool = False


def default_name() -> str:
    start = session.server().start
    return _SERVED if isinstance(start, Dataset) else start or DEFAULT_DATASET


def titles() -> dict[str, str]:
    """Title all sets that the visitor can pick, by their names in an address."""
    start = session.server().start
    served = {_SERVED: start.name} if isinstance(start, Dataset) else {}
    catalog = {
        name: name if entry.is_present else f"{name} (download)" for name, entry in CATALOG.items()
    }
    own = {key: f"{title} (yours)" for key, title in own_titles().items()}
    return numbered_apart(served | catalog | own)


def own_titles() -> dict[str, str]:
    """Title the visitor's sets. Those that share a name are numbered in the order of their age."""
    return numbered_apart({key: stored.name for key, stored in session.store().sets().items()})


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
    """Give the words that name a set on a command line."""
    if stored := session.store().sets().get(name):
        words = tuple(map(as_command_word, stored.words)) or (FILE_PLACEHOLDER,)
        # Photos that release 0.3 stored have no such flag, since color was its default.
        if stored.load().generator == COLOR_GENERATOR and "--generator" not in " ".join(words):
            return *words, f"--generator={COLOR_GENERATOR}"
        return words
    return (name if name in CATALOG else FILE_PLACEHOLDER,)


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


def _catalog_set(name: str, download: bool = False) -> tuple[Dataset, str]:
    """Load a set of the catalog, once for all visitors, and say if it lacks its supplement."""
    return process_workspace().cached(_key(name), partial(load_with_notice, name, download))


def _key(name: str) -> str:
    return key_of("catalog", name, str(data_dir()), _supplements_fetched[name])


def _task(name: str, download: bool = False) -> Task[tuple[Dataset, str]]:
    return Task(_key(name), f"Getting {name}", lambda _: _catalog_set(name, download), LOADING)


def load(name: str) -> Availability:
    """Give a set, or start to load it if its files are here or the visitor asked to download."""
    try:
        if name not in CATALOG:
            stored = session.store().sets().get(name)
            return Availability(stored.load() if stored else cast(Dataset, session.server().start))
        if process_workspace().is_cached(_key(name)):
            return Availability(*_catalog_set(name))
        was_asked_for = paused.is_approved(_task(name))
        task = _task(name, was_asked_for)
        if work.hold_on(task) or not (CATALOG[name].is_present or was_asked_for):
            return Availability()
        for job in filter(work.is_finished, work.ask(f"get {name}", [task])):
            return Availability(*job.future.result())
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


def offer_supplement(name: str, lack: str) -> None:
    """Say that a set lacks its supplement, with a button to get that."""
    extra = CATALOG[name].supplement
    assert extra is not None

    def fetch(_: Job) -> None:
        extra.file.ensure()
        _supplements_fetched[name] += 1

    display.caution(lack.partition(" To get")[0])
    title = f"Getting {extra.title}"
    on_click.button(
        f"Get {extra.title} ({extra.file.size / 1e6:.1f} MB)",
        f"supplement of {name}",
        Task(key_of(_key(name), title), title, fetch, LOADING),
        lambda _: None,
        f"{title}.",
        help=plain(extra.file.address),
    )


def offer(name: str, availability: Availability) -> None:
    """Show the source, size and terms of a set that is not here, and the button to get it."""
    if name in CATALOG:
        with st.container(border=True):
            _card(name, availability)
    else:
        display.error(availability.fault)


def show_catalog() -> None:
    """Describe every named set, with a button to open or download it."""
    for number, (name, entry) in enumerate(CATALOG.items()):
        if number % 2 == 0:
            columns = st.columns(2, border=True)
        with columns[number % 2]:
            availability = load(name) if paused.is_approved(_task(name)) else Availability()
            _card(name, availability, can_open=entry.is_present)


def _card(name: str, availability: Availability, can_open: bool = False) -> None:
    entry = CATALOG[name]
    st.markdown(f"**{name}.** {entry.description}")
    st.caption(f"{entry.credit} {entry.terms}")
    if availability.fault:
        display.error(availability.fault)
    if availability.is_coming:
        display.waiting(f"Getting {name}")
    elif can_open and not availability.fault:
        is_open = name == address.text("dataset")
        label = "This one is open" if is_open else f"Open {name}"
        controls.button(label, address.switch_dataset, name, disabled=is_open)
    else:
        is_stopped = entry.is_present and not availability.fault
        controls.button(
            f"Continue with {name}"
            if is_stopped
            else f"Download {name} ({entry.megabytes:.1f} MB)",
            paused.approve,
            [_task(name)],
            help="\n\n".join(plain(file.address) for file in entry.files) or None,
            icon="download",
        )
