"""A table of bags and their new labels, such as an audit's after a user has gone through it."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import MODEL, PERSON, Dataset
from miml_core.io.files import full_path, on_disk
from miml_core.io.formats.registry import only_table
from miml_core.io.guessing.marks import split_name
from miml_core.io.iterables import first
from miml_core.io.names import finder, listed, quoted
from miml_core.io.report import about, recording
from miml_core.io.tables.annotations import SOURCE_COLUMN, label_sources

Changes = dict[str, dict[str, list[str]]]
"""By who gave them and then by bag id, the label names."""


def read_label_changes(path: str | os.PathLike[str], data: Dataset) -> Changes:
    """Read the label names in the column `suggested` or `labels`, for each row's `bag`."""
    path = full_path(path)
    find_label = finder(data.label_names)
    with recording(), about(path.name):
        table = only_table(on_disk(path), "Name the table of changes.")
        ids = table.called("bag")
        column = table.called("suggested", "labels")
        if not (ids and column):
            raise MIMLError("The changes need the columns bag and suggested, as the audit writes.")
        changes: Changes = {PERSON: {}, MODEL: {}}
        sources, _ = label_sources(table)
        has_sources = table.called(SOURCE_COLUMN)
        for row, (id_, cell) in enumerate(zip(table[ids], table[column], strict=True)):
            if has_sources and not sources[row] and cell in ("", "NA"):
                continue  # nobody has labelled it
            readings = [*islice(_readings(cell, find_label), 2)]
            bag = data.find(id_)
            if bag is not None and data.labels_of(bag) in readings:
                readings = [data.labels_of(bag)]
            if not readings:
                unknown = first(name for name in split_name(cell, ";") if not find_label(name))
                raise MIMLError(
                    f"{table.place(column, row)}: {quoted(unknown)} is none of "
                    f"{listed(data.label_names)}. Separate labels by semicolons."
                )
            if len(readings) > 1:
                raise MIMLError(
                    f"{table.place(column, row)}: {quoted(cell)} could mean {listed(readings[0])}, "
                    f"or else {listed(readings[1])}. Rename one of these labels."
                )
            changes[MODEL if sources[row] == MODEL else PERSON][id_] = readings[0]
    return changes


def _readings(cell: str, find_label: Callable[[str], str | None]) -> Iterator[list[str]]:
    """Yield the ways to cut a cell into label names at semicolons, which names may hold."""
    with suppress(ValueError, TypeError):
        if cell.startswith("[") and all(names := [*map(find_label, json.loads(cell))]):
            yield [*map(str, names)]
            return
    if not cell.strip("; "):
        yield []
    for end in re.finditer(";|$", cell):
        head = cell[: end.start()].strip()
        rest = cell[end.end() :]
        if name := find_label(head):
            yield from ([name, *others] for others in _readings(rest, find_label))
        elif not head and rest.strip("; "):
            yield from _readings(rest, find_label)
