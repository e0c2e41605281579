"""Listing what visitors keep, and writing it out as ordinary files."""

import re
from base64 import b64decode
from collections.abc import Iterator
from datetime import datetime

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.wording import counted
from miml_core.catalog.named_sets import load_dataset
from miml_core.datasets.dataset import PERSON
from miml_core.io.formats.all_labels import label_cell, label_table
from miml_core.io.tables.annotations import SOURCE_COLUMN
from miml_core.io.writing.exports import export_bytes
from miml_core.io.writing.spreadsheet import spreadsheet_csv
from miml_core.labelling.decisions import History, with_decisions
from miml_core.visitors.store import VisitorStore
from miml_core.visitors.stored_sets import StoredSet
from miml_core.visitors.studies import Study, StudyView

_BROWSER_DIGITS = 8
_LONGEST_STEM = 60


def browser_name(store: VisitorStore) -> str:
    """Name a browser by the start of its digest."""
    return store.owner[:_BROWSER_DIGITS]


def listing(store: VisitorStore) -> Iterator[dict[str, str]]:
    """Yield a row for each set that a browser has brought or labelled, and one for its study."""

    def row(what: str, holds: str, pattern: str) -> dict[str, str]:
        used = store.storage.last_used(store.storage.names(f"{store.owner}.{pattern}"))
        return {
            "Browser": browser_name(store),
            "What": what,
            "Holds": holds,
            "Last used": f"{datetime.fromtimestamp(used):%Y-%m-%d}",
        }

    for set_id, stored in _sets_in_use(store).items():
        given = History([], store.decisions(set_id).standing).given
        holds = f"{counted(len(given), 'bag')} labelled here"
        if stored:
            holds = f"{counted(stored.n_bags, 'bag')}, {holds}"
        yield row(stored.name if stored else set_id, holds, f"{set_id}.*")
    study = store.study()
    if study["pins"]:
        yield row(study["title"], counted(len(study["pins"]), "pinned view"), "*.kept")
    for name, file in _files_of_folds(store).items():
        yield row(file["name"], "folds", f"{name}.kept")


def exported(store: VisitorStore) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of each file that stands for what a browser keeps."""
    for set_id, stored in _sets_in_use(store).items():
        decisions = store.decisions(set_id).standing
        stem = f"{_stem(stored.name)}-{set_id[4:]}" if stored else set_id
        try:
            data = stored.load() if stored else load_dataset(set_id, download=False)
        except MIMLError:  # The set is damaged, not downloaded, or a server's own.
            history = History([], decisions)
            cells = [
                label_cell([history.names[label] for label in labels])
                for labels in history.given.values()
            ]
            table = pd.DataFrame(
                {"bag": list(history.given), "labels": cells, SOURCE_COLUMN: PERSON}
            )
        else:
            data = with_decisions(data, decisions)
            table = label_table(data)
            if stored:
                yield f"{stem}.miml", export_bytes(data, "miml")
        yield f"{stem}-labels.csv", spreadsheet_csv(table).encode("utf-8-sig")
    study = store.study()
    if study["pins"]:
        views = [StudyView(pin["note"], pin["command"]) for pin in study["pins"]]
        yield "study.toml", Study(study["title"], views).as_toml().encode()
    for name, file in _files_of_folds(store).items():
        yield f"{name}-{_stem(file['name'])}", b64decode(file["content"])


def _sets_in_use(store: VisitorStore) -> dict[str, StoredSet | None]:
    """List by id the browser's own sets, and then with None the others that it has labelled."""
    sets = store.sets()
    return {set_id: sets.get(set_id) for set_id in (*sets, *store.decided_sets())}


def _files_of_folds(store: VisitorStore) -> dict[str, dict[str, str]]:
    names = (file.split(".")[1] for file in store.storage.names(f"{store.owner}.file-*.kept"))
    return {name: file for name in names if (file := store.kept(name))}


def _stem(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-.")[-_LONGEST_STEM:]
