"""A table of bags and their new labels, such as an audit's after a user has gone through it."""

import json
import os
from collections.abc import Callable
from contextlib import suppress

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import MODEL, PERSON, Dataset
from miml_core.io.files import full_path, on_disk
from miml_core.io.formats.registry import only_table
from miml_core.io.guessing.marks import split_name
from miml_core.io.iterables import first
from miml_core.io.names import find, finder, listed, quoted
from miml_core.io.report import about, recording
from miml_core.io.tables.annotations import SOURCE_COLUMN, model_rows
from miml_core.io.writing.spreadsheet import restored_text

Changes = dict[str, dict[str, list[str]]]
"""By who gave them and then by bag id, the label names."""
_MOST_PARTS_OF_A_NAME = 20


def read_label_changes(path: str | os.PathLike[str], data: Dataset) -> Changes:
    """Read the label names in the column `suggested` or `labels`, for each row's `bag`."""
    path, find_label = full_path(path), finder(data.label_names)
    with recording(), about(path.name):
        table = only_table(on_disk(path), "Name the table of changes.")
        ids, column = find("bag", [*table]), find("suggested", [*table]) or find("labels", [*table])
        if not (ids and column):
            raise MIMLError("The changes need the columns bag and suggested, as the audit writes.")
        changes: Changes = {PERSON: {}, MODEL: {}}
        from_model, source = model_rows(table)[0], table.called(SOURCE_COLUMN)
        for row, (id_, cell) in enumerate(zip(table[ids], table[column], strict=True)):
            if source and not table[source][row] and cell in ("", "NA"):
                continue  # nobody has labelled it
            id_, readings = restored_text(id_), _readings(restored_text(cell), find_label)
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
            changes[MODEL if from_model[row] else PERSON][id_] = readings[0]
    return changes


def _readings(cell: str, find_label: Callable[[str], str | None]) -> list[list[str]]:
    """List up to two ways to cut a cell into label names at semicolons, which names may hold."""
    with suppress(ValueError, TypeError):
        if cell.startswith("[") and all(names := [*map(find_label, json.loads(cell))]):
            return [[*map(str, names)]]
    parts = cell.split(";")
    rests: dict[int, list[list[str]]] = {len(parts): [[]]}
    for start in reversed(range(len(parts))):
        ways = [] if parts[start].strip() else list(rests[start + 1])
        for end in range(start + 1, min(len(parts), start + _MOST_PARTS_OF_A_NAME) + 1):
            if rests[end] and (name := find_label(";".join(parts[start:end]).strip())):
                ways += [[name, *rest] for rest in rests[end] if [name, *rest] not in ways]
        rests[start] = ways[:2]
    return rests[0]
