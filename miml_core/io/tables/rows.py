"""From the rows of a text file or a sheet to the table among them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import report
from miml_core.io.files import InputFile
from miml_core.io.guessing.layout import Header, summary_words
from miml_core.io.names import listed, numbered
from miml_core.io.report import PREVIEW_ROWS, show, warn
from miml_core.io.tables.cells import SAMPLE_ROWS, Cells
from miml_core.io.tables.table import Row, Table

MAX_COLUMNS = 100_000


def first_rows(rows: Iterable[Row], file: InputFile) -> list[Row]:
    """List the first rows that are not empty. They are shown, in case no table is found in them."""
    sample = [*islice((row for row in rows if any(row[1])), SAMPLE_ROWS)]
    if not sample:
        raise MIMLError("This is empty. It needs a header row and rows of data.")
    width = max(len(cells) for _, cells in sample)
    if width > MAX_COLUMNS:
        raise MIMLError(f"{width:,} columns are past the limit of {MAX_COLUMNS:,}. Use fewer.")
    shown = min(width, 100)
    tops = [(cells + [""] * shown)[:shown] for _, cells in sample[:PREVIEW_ROWS]]
    show(numbered(shown, "column "), tops, file.name)
    return sample


def table_under(header: Header, columns: Sequence[Cells]) -> Table:
    """Make a table of the cells that follow a header."""
    n_rows = len(columns[0])
    report("Finding the ids, labels and features", 0.0)
    # Rows may be empty, and a table that was joined from several files repeats its header.
    rows = np.arange(n_rows)
    for unwanted in (header.names, [""] * len(columns)):
        same = np.arange(n_rows)
        for cells, cell in zip(columns, unwanted, strict=False):
            if len(same):
                same = same[np.asarray(pc.equal(cells[same].texts, cell))]
        rows = np.setdiff1d(rows, same, assume_unique=True)
    if not len(rows):
        raise MIMLError("There are no rows under the header. Add the data.")
    check_counts(instances=len(rows), features=len(columns))
    table = Table.of(header.names, columns[: len(header.names)], n_rows, header.number + 1)
    # A slice shares its memory.
    table = table.rows(slice(len(rows)) if rows[-1] < len(rows) else rows)
    warn(header.notice)
    if words := summary_words(table):
        warn(
            f"Left out the summary from row {table.row_numbers[-len(words)]} on "
            f"({listed(words[::-1])})."
        )
        table = table.rows(slice(-len(words)))
    return replace(table, labels=[*table][len(table) - header.n_labels :])
