"""Label Studio's exports: CSV, TSV and JSON-MIN, which are tables, and its full JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.base import TableFormat
from miml_core.io.formats.records import records_in
from miml_core.io.guessing.columns import holds_names
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.frames import table_of_records
from miml_core.io.tables.table import Table

_OWN_COLUMNS = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
# The keys under which a result names its labels, such as `choices` or `rectanglelabels`.
_RESULT = re.compile(r'"(choices|taxonomy|\w*labels)"\s*:')


def _names(result: Any) -> Iterator[str]:
    if isinstance(result, list):
        yield from (name for one in result for name in _names(one))
    elif isinstance(result, dict):
        for key, values in result.items():
            if _RESULT.match(f'"{key}":') and isinstance(values, list):
                # A taxonomy gives each choice as its path.
                yield from (
                    str(one[-1] if isinstance(one, list) and one else one) for one in values
                )


def _as_list(cell: str) -> str:
    """One choice is written as its name, and anything else as JSON."""
    with suppress(ValueError, RecursionError):
        if _RESULT.search(cell):
            return json.dumps(list(_names(json.loads(cell))))
    return cell


def _file_names(cell: str) -> list[str]:
    """An upload gets eight hex digits before its name, and underscores for its spaces."""
    path = unquote(cell.rpartition("?d=")[2].partition("?")[0])
    own = re.sub(r"^[0-9a-f]{8}-", "", path.rpartition("/")[2])
    return [path, own, own.replace("_", " ")]


def as_exported(table: Table) -> Table | None:
    own = [name for name in map(table.called, _OWN_COLUMNS) if name]
    if len(own) < 3 or not (annotations := table.called("annotation_id")):
        return None
    is_open, table = table.columns[annotations].is_empty, table.without(own)
    labels = [
        name for name, cells in table.columns.items() if cells.matching(_RESULT.pattern).any()
    ]
    # If every task got one choice, no cell is JSON, and the choices are a column of short names.
    short = [
        n for n, cells in table.columns.items() if holds_names(cells) and n != table.called("id")
    ]
    labels = labels or [n for n in short if len(table.columns[n].distinct) < len(is_open)][-1:]
    lists = {
        name: Cells.of(
            [
                "NA" if bare else _as_list(cell)
                for cell, bare in zip(table.columns[name], is_open, strict=True)
            ]
        )
        for name in labels
    }
    tasks = table.columns.get(table.called("id") or "")
    is_repeated = tasks is not None and len(tasks.distinct) < len(tasks)
    return replace(
        table,
        columns=table.columns | lists,
        labels=labels,
        name_separator="none",
        aliases=_file_names,
        notices=(
            *table.notices,
            "A task that was annotated several times has the labels of all." * is_repeated,
        ),
    )


def _are_tasks(file: InputFile) -> bool:
    return any(
        isinstance(task.get("data"), dict) and "annotations" in task
        for task in records_in(file)[:1]
    )


def _read(file: InputFile) -> Table:
    """As the table that the same tasks would be exported as."""
    records = []
    try:
        for number, task in enumerate(records_in(file), 1):
            done = [one for one in task["annotations"] if not one.get("was_cancelled")]
            for annotation in done or [{}]:
                names = list(
                    _names([result.get("value") for result in annotation.get("result", ())])
                )
                own = dict.fromkeys(_OWN_COLUMNS, 1 if done else None)
                records.append(
                    {"id": task.get("id", number), **task["data"], "annotated": {"choices": names}}
                    | own
                )
    except (LookupError, TypeError, AttributeError) as error:
        raise MIMLError(
            f"Task {number} is not as Label Studio writes it. Export it again."
        ) from error
    return table_of_records(records)


TASKS = TableFormat((".json",), _read, _are_tasks)
