"""doccano's exports, as CSV or JSON lines: an id, a text or a file, and labels."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.base import TableFile
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table

_MOST_MEMBERS = 100


def _as_list(cell: str) -> str:
    """A span is written as its start, its end and its label, or as a record with those."""
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        if cell.startswith(("[[", "[{")):
            spans = json.loads(cell)
            return json.dumps([str(one["label" if isinstance(one, dict) else 2]) for one in spans])
    return cell


def as_exported(table: Table) -> Table | None:
    entities = table.called("relations") and table.called("entities")
    label, content = (
        entities or table.called("label"),
        map(table.called, ("text", "data", "filename")),
    )
    if not (table.called("id") and any(content) and label):
        return None
    cells = table.columns[label]
    # Other tables have these columns too. Only doccano adds Comments, joins by #, or lists spans.
    is_joined = cells.matching(r"[^#\s]#[^#\s]").any() and not cells.matching("^#").any()
    if not (is_joined or entities or "Comments" in table.columns or cells.matching(r"^\[\[").any()):
        return None
    table = table.without([table.called("comments"), table.called("relations")])
    columns = table.columns | {label: Cells.of(list(map(_as_list, cells)))}
    return replace(table, columns=columns, labels=[label], name_separator="hash")


def with_members_joined(files: Sequence[InputFile]) -> list[InputFile]:
    """Make one table of the files that hold the same examples, each with one member's labels."""
    tables = [file for file in files if isinstance(file, TableFile)]
    if len(tables) < 2 or any(one.loose for one in tables) or len(tables) > _MOST_MEMBERS:
        return list(files)
    samples = [one.sample[0] for one in tables]
    if not all(one and one.name_separator == "hash" for one in samples):
        return list(files)
    starts = {(*one.columns, *one.without(one.labels).preview(1)[1][0]) for one in samples if one}
    if len(starts) > 1:
        return list(files)

    def read(_: InputFile, findings: Findings, is_sample: bool) -> Table:
        first, *others = parts = [one.table(findings, is_sample) for one in tables]
        columns = {n: Cells.of([c for one in parts for c in one.columns[n]]) for n in first.columns}
        told = f"An example has the labels that any of the {1 + len(others)} members gave it."
        numbers = np.concatenate([one.row_numbers for one in parts])
        return replace(first, columns=columns, row_numbers=numbers, notices=(told,))

    joined = TableFile("doccano", tables[0].open, reader=read)
    return [joined, *(file for file in files if file not in tables)]
