"""doccano's exports, as CSV or JSON lines: an id, a text or a file, and labels."""

import json
from contextlib import suppress
from dataclasses import replace

from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table


def _as_list(cell: str) -> str:
    """A span is written as its start, its end and its label."""
    with suppress(ValueError, TypeError, RecursionError):
        if cell.startswith("[["):
            return json.dumps([str(label) for _, _, label in json.loads(cell)])
    return cell


def as_exported(table: Table) -> Table | None:
    label, content = table.called("label"), map(table.called, ("text", "data", "filename"))
    if not (table.called("id") and any(content) and label):
        return None
    cells = table.columns[label]
    # Other tables have these columns too. Only doccano joins names by #, or lists spans.
    is_joined = cells.matching(r"[^#\s]#[^#\s]").any() and not cells.matching("[,;|]|^#").any()
    if not (is_joined or cells.matching(r"^\[\[").any()):
        return None
    table = table.without([table.called("comments")])
    columns = table.columns | {label: Cells.of(list(map(_as_list, cells)))}
    return replace(table, columns=columns, labels=[label], name_separator="hash")
