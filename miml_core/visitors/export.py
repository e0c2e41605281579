"""Listing what visitors keep, and writing it out as ordinary files."""

import re
from base64 import b64decode
from collections.abc import Iterator
from datetime import datetime

import pandas as pd

from miml_core._runtime.dashboard import dashboard_module
from miml_core._runtime.errors import MIMLError
from miml_core.catalog.named_sets import CATALOG, load_dataset
from miml_core.datasets.dataset import PERSON, Dataset
from miml_core.io.formats.all_labels import label_cell, label_table
from miml_core.io.tables.annotations import SOURCE_COLUMN
from miml_core.io.writing.exports import export_bytes
from miml_core.io.writing.spreadsheet import spreadsheet_csv
from miml_core.labelling.decisions import History, with_decisions
from miml_core.reporting.numbers import counted
from miml_core.reporting.studies import Study, StudyView
from miml_core.visitors.store import VisitorStore

_BROWSER_DIGITS = 8
_LONGEST_STEM = 60


def browser_name(store: VisitorStore) -> str:
    return store.owner[:_BROWSER_DIGITS]


def listing(store: VisitorStore) -> Iterator[dict[str, str]]:
    """Yield a row for each set that a browser has brought or labelled, and one for its study."""

    def row(what: str, holds: list[str], pattern: str) -> dict[str, str]:
        files = store.storage.names(f"{store.owner}.{pattern}")
        used = datetime.fromtimestamp(max(store.storage.size_and_time(one)[1] for one in files))
        about = {"Browser": browser_name(store), "What": what, "Holds": ", ".join(holds)}
        return about | {"Last used": f"{used:%Y-%m-%d}"}

    sets = store.sets()
    for set_id in dict.fromkeys([*sets, *store.decided_sets()]):
        decisions = store.decisions(set_id).standing
        holds = [f"{counted(len(History([], decisions).given), 'bag')} labelled here"]
        if verdicts := sum("verdict" in one for one in decisions):
            holds.append(f"{counted(verdicts, 'answer')} checked")
        if set_id in sets:
            holds.insert(0, counted(sets[set_id].n_bags, "bag"))
        yield row(sets[set_id].name if set_id in sets else set_id, holds, f"{set_id}.*")
    if pins := store.study()["pins"]:
        yield row(store.study()["title"], [counted(len(pins), "pinned view")], "*.kept")
    for name, kept in _files_of_folds(store).items():
        yield row(kept["name"], ["folds"], f"{name}.kept")


def exported(store: VisitorStore) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of each file that stands for what a browser keeps."""
    sets = store.sets()
    for set_id in dict.fromkeys([*sets, *store.decided_sets()]):
        decisions = store.decisions(set_id).standing
        stem = f"{_stem(sets[set_id].name)}-{set_id[4:]}" if set_id in sets else set_id
        if (data := _whole_set(store, set_id)) is None:
            history = History([], decisions)
            cells = [label_cell([history.names[n] for n in own]) for own in history.given.values()]
            table = pd.DataFrame(
                {"bag": list(history.given), "labels": cells, SOURCE_COLUMN: PERSON}
            )
        else:
            table = label_table(data := with_decisions(data, decisions))
            if set_id in sets:
                yield f"{stem}.miml", export_bytes(data, "miml")
        yield f"{stem}-labels.csv", spreadsheet_csv(table).encode("utf-8-sig")
    study = store.study()
    if study["pins"]:
        views = [StudyView(one["note"], one["command"]) for one in study["pins"]]
        yield "study.toml", Study(study["title"], views).as_toml().encode()
        yield "study.html", dashboard_module("report.document").study_page(store).encode()
    for name, kept in _files_of_folds(store).items():
        yield f"{name}-{_stem(kept['name'])}", b64decode(kept["content"])


def _whole_set(store: VisitorStore, set_id: str) -> Dataset | None:
    """Give None for a set that is damaged, not downloaded, or a server's own."""
    try:
        if set_id in CATALOG:
            return load_dataset(set_id, download=False)
        return store.sets()[set_id].load() if set_id in store.sets() else None
    except MIMLError:
        return None


def _files_of_folds(store: VisitorStore) -> dict[str, dict[str, str]]:
    names = (file.split(".")[1] for file in store.storage.names(f"{store.owner}.file-*.kept"))
    return {name: kept for name in names if (kept := store.kept(name))}


def _stem(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-.")[-_LONGEST_STEM:]
