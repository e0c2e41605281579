"""Label Studio's exports: CSV, TSV and JSON-MIN, which are tables, and its full JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from posixpath import basename
from urllib.parse import unquote

from miml_core.datasets.bags import Bools
from miml_core.io.files import InputFile, if_damaged, once_per_file
from miml_core.io.formats.base import TableFormat
from miml_core.io.formats.records import records_in
from miml_core.io.guessing.columns import holds_names
from miml_core.io.guessing.texts import WORDS_OF_PROSE, words_in
from miml_core.io.report import warn
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.frames import table_of_records
from miml_core.io.tables.table import Table

_TOOL_COLUMNS = (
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


def _paths(result: object) -> Iterator[tuple[str, ...]]:
    """Yield each label that a result names. A taxonomy gives it after its parents."""
    if isinstance(result, list):
        yield from chain(*map(_paths, result))
    elif isinstance(result, dict):
        for key, labels in result.items():
            if _RESULT.match(f'"{key}":') and isinstance(labels, list):
                for label in labels:
                    yield tuple(map(str, label if isinstance(label, list) and label else [label]))


def _as_lists(cells: Cells, is_open: Bools) -> Cells:
    """Turn results in JSON into lists of names. A single choice is written as its name already."""
    paths = {}
    for cell in filter(_RESULT.search, cells.distinct):
        with suppress(ValueError, RecursionError):
            paths[cell] = [*_paths(json.loads(cell))]
    leaves = Counter(path[-1] for path in {*chain(*paths.values())})
    lists = {
        cell: json.dumps(
            [" > ".join(path) if leaves[path[-1]] > 1 else path[-1] for path in paths[cell]]
        )
        for cell in paths
    }
    return Cells.of(
        "NA" if is_open[row] else lists.get(cell, cell) for row, cell in enumerate(cells)
    )


def _file_names(cell: str) -> list[str]:
    """List a file's likely names. An upload gets eight hex digits, and underscores for spaces."""
    path = unquote(cell.rpartition("?d=")[2].partition("?")[0])
    name = re.sub(r"^[0-9a-f]{8}-", "", basename(path))
    return [cell, path, name, name.replace("_", " ")]


def _may_be_results(cells: Cells, n_tasks: int, is_open: Bools) -> bool:
    """Tell whether a column may be the annotators'. Those are sorted in among the tasks' own."""
    return cells.contain(_RESULT.pattern) or (
        holds_names(cells)
        and words_in(cells) < WORDS_OF_PROSE
        # A task that nobody annotated has only its own data.
        and bool(cells.is_empty[is_open].all())
        and 1 < len(cells.distinct) < n_tasks
    )


def label_studio_dialect(table: Table) -> Table | None:
    tool_columns = [*filter(None, map(table.called, _TOOL_COLUMNS))]
    annotation = table.called("annotation_id")
    if len(tool_columns) < 3 or not annotation:
        return None
    is_open = table[annotation].is_empty
    if cancelled := table.called("was_cancelled"):
        is_open = is_open | table[cancelled].matching("(?i)^true$")
    table, task = table.without(tool_columns), table.called("id")
    n_tasks = len(table[task].distinct) if task else table.n_rows
    labels = [_ANNOTATED]
    if _ANNOTATED not in table:
        labels = [name for name in table if _may_be_results(table[name], n_tasks, is_open)]
    if n_tasks < table.n_rows:
        warn("A task that was annotated several times has the labels of all.")
    lists = {name: _as_lists(table[name], is_open) for name in labels}
    table = replace(
        table, columns=table.columns | lists, are_labels_sure=False, aliases=_file_names
    )
    return table.with_label_lists(labels)


def _are_tasks(file: InputFile) -> bool:
    return any(
        isinstance(task.get("data"), dict) and "annotations" in task
        for task in records_in(file)[:1]
    )


@once_per_file
def _read(file: InputFile) -> Table:
    """Make the table that the same tasks would be exported as."""
    records = []
    for number, task in enumerate(records_in(file), 1):
        with if_damaged(f"Task {number} is not as Label Studio writes it. Export it again."):
            done = [entry for entry in task["annotations"] if not entry.get("was_cancelled")]
            for annotation in done or [{}]:
                values = [result.get("value") for result in annotation.get("result", ())]
                records.append(
                    {
                        "id": task.get("id", number),
                        **task["data"],
                        _ANNOTATED: [{"choices": []}, *values],
                        **dict.fromkeys(_TOOL_COLUMNS, 1 if done else None),
                    }
                )
    return table_of_records(records)


LABEL_STUDIO = TableFormat((".json",), _read, _are_tasks)
