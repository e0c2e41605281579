"""The data sets that this visitor can open. Their own are kept in their session alone."""

import os
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from miml_core._runtime import MIMLError, Progress, data_dir
from miml_core.datasets import CATALOG, DEFAULT_DATASET, Dataset, load_dataset, needed_downloads
from miml_core.io import read_native
from pages.ui import state
from pages.ui.progress import progress_bar
from pages.ui.text import plain

START_DATA = "MIML_APP_DATA"
_SERVED = "served"
_MOST_OWN_SETS = 3
FILE_PLACEHOLDER = "YOUR_FILE"


@dataclass(frozen=True)
class OwnSet:
    """`words` name the set on the command line."""

    data: Dataset
    words: tuple[str, ...]


def _own() -> dict[str, OwnSet]:
    return st.session_state.setdefault("_own_sets", {})


def _served() -> Dataset | None:
    """The file that `miml app` was started with."""
    path = os.environ.get(START_DATA)
    if not path or path in CATALOG:
        return None
    return process_cache().get(
        (_SERVED, path), lambda: read_native(Path(path), check_pictures=False)
    )


def default_name() -> str:
    return _SERVED if _served() else os.environ.get(START_DATA) or DEFAULT_DATASET


def titles() -> dict[str, str]:
    served = _served()
    return (
        ({_SERVED: served.name} if served else {})
        | {
            name: name + ("" if entry.is_present else " (download)")
            for name, entry in CATALOG.items()
        }
        | {name: f"{own.data.name} ({name})" for name, own in _own().items()}
    )


def command_words(name: str) -> tuple[str, ...]:
    if name in _own():
        return _own()[name].words
    return (name if name in CATALOG else FILE_PLACEHOLDER,)


def add_and_open(data: Dataset, words: tuple[str, ...]) -> None:
    number = st.session_state["_own_count"] = st.session_state.get("_own_count", 0) + 1
    own = _own()
    own[f"own-{number}"] = OwnSet(data, words)
    for oldest in list(own)[:-_MOST_OWN_SETS]:
        del own[oldest]
    state.switch_dataset(f"own-{number}")


def open_set(name: str, progress: Progress) -> Dataset:
    if name in _own():
        return _own()[name].data
    if name == _SERVED and (served := _served()):
        return served
    return process_cache().get(
        ("catalog", name, data_dir()), lambda: load_dataset(name, download=False, progress=progress)
    )


def download_button(name: str, *, then_open: bool = False, primary: bool = False) -> None:
    entry = CATALOG[name]
    label = f"Download {name} ({entry.megabytes:.1f} MB)"
    sources = "\n\n".join(plain(source.address) for source in entry.downloads)
    if st.button(
        label,
        f"download-{name}-{primary}",
        sources,
        icon=":material/download:",
        type="primary" if primary else "secondary",
    ):
        try:
            with progress_bar() as progress:
                for source in needed_downloads(name):
                    source.fetch(progress)
                open_set(name, progress)
        except MIMLError as error:
            st.error(plain(str(error)), icon=":material/cloud_off:")
            return
        if then_open:
            state.switch_dataset(name)
        st.rerun()


def offer_download(name: str) -> None:
    """Source, size and terms, and the button that starts the download."""
    entry = CATALOG[name]
    with st.container(border=True):
        st.markdown(f"**{name}** is one click away. {entry.description}")
        st.caption(f"{entry.credit} {entry.terms}")
        st.caption(plain("From " + " and ".join(source.address for source in entry.downloads)))
        download_button(name, primary=True)
