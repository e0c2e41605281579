"""A table of bags and their new labels, such as an audit's after a user has gone through it."""

import json
import os
from collections.abc import Callable
from contextlib import suppress

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import MODEL, PERSON, Dataset
from miml_core.io.files import full_path, on_disk
from miml_core.io.findings import Findings
from miml_core.io.formats.base import TableFile
from miml_core.io.formats.registry import recognized
from miml_core.io.names import find, finder, listed, quoted
from miml_core.io.options import ReadOptions
from miml_core.io.tables.annotations import SOURCE_COLUMN, model_rows
from miml_core.io.writing.spreadsheet import restored_text

Changes = dict[str, list[str]]
_MOST_PARTS_OF_A_NAME = 20


def read_label_changes(path: str | os.PathLike[str], data: Dataset) -> dict[str, Changes]:
    """By their source, and then by each row's `bag`: the label names in `suggested` or `labels`."""
    findings, find_label = Findings(ReadOptions()), finder(data.label_names)
    with findings.about(full_path(path).name):
        file = None if full_path(path).is_dir() else recognized(on_disk(full_path(path)))[0]
        if not isinstance(file, TableFile):
            raise MIMLError("This is a folder, or no table. Name the table of changes.")
        table = file.table(findings)
        names = list(table.columns)
        ids, column = find("bag", names), find("suggested", names) or find("labels", names)
        if ids is None or column is None:
            raise MIMLError("The changes need the columns bag and suggested, as the audit writes.")
        changes: dict[str, Changes] = {PERSON: {}, MODEL: {}}
        from_model, stated = model_rows(table)[0], table.called(SOURCE_COLUMN)
        for row, (id_, cell) in enumerate(
            zip(table.columns[ids], table.columns[column], strict=True)
        ):
            if stated and not table.columns[stated][row] and cell in ("", "NA"):
                continue  # nobody has labelled it
            readings = _readings(restored_text(cell), find_label)
            bag = data.find(restored_text(id_))
            if bag is not None and data.labels_of(bag) in readings:
                readings = [data.labels_of(bag)]
            if len(readings) != 1:
                raise MIMLError(f"{table.place(column, row)}: {_fault(cell, readings, data)}")
            changes[MODEL if from_model[row] else PERSON][restored_text(id_)] = readings[0]
    return changes


def _readings(cell: str, find_label: Callable[[str], str | None]) -> list[list[str]]:
    """Up to two ways to cut a cell into label names at semicolons, which names may hold too."""
    with suppress(ValueError, TypeError):
        if cell.startswith("[") and all(names := [find_label(one) for one in json.loads(cell)]):
            return [list(map(str, names))]
    parts = cell.split(";")
    rests: dict[int, list[list[str]]] = {len(parts): [[]]}
    for start in reversed(range(len(parts))):
        ways = [] if parts[start].strip() else list(rests[start + 1])
        for end in range(start + 1, min(len(parts), start + _MOST_PARTS_OF_A_NAME) + 1):
            if rests[end] and (name := find_label(";".join(parts[start:end]).strip())):
                ways += [[name, *rest] for rest in rests[end] if [name, *rest] not in ways]
        rests[start] = ways[:2]
    return rests[0]


def _fault(cell: str, readings: list[list[str]], data: Dataset) -> str:
    if readings:
        first, second = map(listed, readings)
        return f"{quoted(cell)} could mean {first}, or else {second}. Rename one of these labels."
    find_label = finder(data.label_names)
    unknown = next(
        part for part in cell.split(";") if part.strip() and not find_label(part.strip())
    )
    known = listed(data.label_names)
    return f"{quoted(unknown.strip())} is none of {known}. Separate labels by semicolons."
