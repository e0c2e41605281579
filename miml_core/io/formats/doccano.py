"""doccano's exports, as CSV or JSON lines: an id, a text or a file, and labels."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from miml_core.io.files import InputFile
from miml_core.io.formats.base import TableFile, as_table, tables_among
from miml_core.io.iterables import without
from miml_core.io.report import warn
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table

_MOST_MEMBERS = 100


def _as_list(cell: str) -> str:
    """List the labels of spans. Each is a start, an end and a label, or a record of those."""
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        if cell.startswith(("[[", "[{")):
            return json.dumps(
                [str(span["label" if isinstance(span, dict) else 2]) for span in json.loads(cell)]
            )
    return cell


def doccano_dialect(table: Table) -> Table | None:
    entities = table.called("relations") and table.called("entities")
    label = entities or table.called("label")
    if not (label and table.called("id") and table.called("text", "data", "filename")):
        return None
    cells = table[label]
    # Other tables have these columns too. Only doccano adds Comments, joins by #, or lists spans.
    is_joined = cells.contain(r"[^#\s]#[^#\s]") and not cells.contain("^#")
    if not (is_joined or entities or "Comments" in table or cells.contain(r"^\[\[")):
        return None
    table = table.without(map(table.called, ("comments", "relations")))
    columns = table.columns | {label: Cells.of(map(_as_list, cells))}
    return replace(table, columns=columns, labels=[label], name_separator="hash")


def _start(file: TableFile) -> tuple[str, ...]:
    """Return the header and first example of a doccano table in a folder, or else nothing."""
    if file.loose or not (file.sample and file.sample.name_separator == "hash"):
        return ()
    return *file.sample, *file.sample.without(file.sample.labels).first(1)[0]


def with_members_joined(files: list[InputFile]) -> list[InputFile]:
    """Make one table of the files that hold the same examples, each with one member's labels."""
    tables = tables_among(files)
    if not 1 < len(tables) <= _MOST_MEMBERS:
        return files
    starts = {*map(_start, tables)}
    if len(starts) > 1 or not all(starts):
        return files

    def read() -> Table:
        parts = [file.table() for file in tables]
        whole = Table.of_texts({name: chain(*(part[name] for part in parts)) for name in parts[0]})
        warn(f"An example has the labels that any of the {len(parts)} members gave it.")
        return replace(whole, labels=parts[0].labels, name_separator="hash")

    return [as_table("doccano", read), *without(files, tables)]
