"""Label Studio's exports: CSV, TSV and JSON-MIN, which are tables, and its full JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools
from miml_core.io.files import InputFile
from miml_core.io.formats.base import TableFormat
from miml_core.io.formats.records import records_in
from miml_core.io.guessing.columns import holds_names
from miml_core.io.guessing.texts import WORDS_OF_PROSE, words_in
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.frames import table_of_records
from miml_core.io.tables.table import Table

_OWN_COLUMNS = (
    "annotation_id",
    "annotator",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "was_cancelled",
)
_ANNOTATED = "annotated"
# The keys under which a result names its labels, such as `choices` or `rectanglelabels`.
_RESULT = re.compile(r'"(choices|taxonomy|\w*labels)"\s*:')


def _paths(result: Any) -> Iterator[tuple[str, ...]]:
    """Yield each label that a result names. A taxonomy gives it after its parents."""
    if isinstance(result, list):
        yield from (path for one in result for path in _paths(one))
    elif isinstance(result, dict):
        for key, values in result.items():
            if _RESULT.match(f'"{key}":') and isinstance(values, list):
                for one in values:
                    yield tuple(map(str, one)) if isinstance(one, list) and one else (str(one),)


def _as_lists(cells: Cells, is_open: Bools) -> Cells:
    """One choice is written as its name, and anything else as JSON."""
    paths = {}
    for cell in filter(_RESULT.search, cells.distinct):
        with suppress(ValueError, RecursionError):
            paths[cell] = list(_paths(json.loads(cell)))
    leaves = Counter(path[-1] for path in {path for own in paths.values() for path in own})
    lists = {
        cell: json.dumps([" > ".join(one) if leaves[one[-1]] > 1 else one[-1] for one in own])
        for cell, own in paths.items()
    }
    pairs = zip(cells, is_open, strict=True)
    return Cells.of(["NA" if bare else lists.get(cell, cell) for cell, bare in pairs])


def _file_names(cell: str) -> list[str]:
    """An upload gets eight hex digits before its name, and underscores for its spaces."""
    path = unquote(cell.rpartition("?d=")[2].partition("?")[0])
    own = re.sub(r"^[0-9a-f]{8}-", "", path.rpartition("/")[2])
    return [path, own, own.replace("_", " ")]


def _results(table: Table, tasks: Cells | None, is_open: Bools) -> list[str]:
    """List the columns that may be the annotators'. They are sorted in among the tasks' own."""
    n_tasks = len(is_open if tasks is None else tasks.distinct)

    def may_be_choices(name: str, cells: Cells) -> bool:
        is_short = holds_names(cells) and words_in(table, name) < WORDS_OF_PROSE
        # A task that nobody annotated has only its own data.
        is_data = not cells.is_empty[is_open].all()
        return is_short and not is_data and 1 < len(cells.distinct) < n_tasks

    return [
        name
        for name, cells in table.columns.items()
        if cells.matching(_RESULT.pattern).any() or may_be_choices(name, cells)
    ]


def as_exported(table: Table) -> Table | None:
    own = [name for name in map(table.called, _OWN_COLUMNS) if name]
    if len(own) < 3 or not (annotations := table.called("annotation_id")):
        return None
    is_open = table.columns[annotations].is_empty
    if cancelled := table.called("was_cancelled"):
        is_open = is_open | table.columns[cancelled].matching("(?i)^true$")
    table = table.without(own)
    tasks = table.columns.get(table.called("id") or "")
    labels = [_ANNOTATED] if _ANNOTATED in table.columns else _results(table, tasks, is_open)
    lists = {name: _as_lists(table.columns[name], is_open) for name in labels}
    is_repeated = tasks is not None and len(tasks.distinct) < len(tasks)
    return replace(
        table,
        columns=table.columns | lists,
        labels=labels,
        are_labels_sure=False,
        declares_blanks=True,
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
                values: list[Any] = [
                    {"choices": []},
                    *(one.get("value") for one in annotation.get("result", ())),
                ]
                own = dict.fromkeys(_OWN_COLUMNS, 1 if done else None)
                records.append(
                    {"id": task.get("id", number), **task["data"], _ANNOTATED: values} | own
                )
    except (LookupError, TypeError, AttributeError) as error:
        raise MIMLError(
            f"Task {number} is not as Label Studio writes it. Export it again."
        ) from error
    return table_of_records(records)


TASKS = TableFormat((".json",), _read, _are_tasks)
