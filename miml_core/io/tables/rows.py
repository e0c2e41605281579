"""From the rows of a text file or a sheet to the table among them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import report
from miml_core.datasets.bags import Indices
from miml_core.io.files import InputFile
from miml_core.io.guessing.layout import Header, header_among, without_summary_rows
from miml_core.io.names import numbered
from miml_core.io.report import PREVIEW_ROWS, show
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Row, Table

MAX_COLUMNS = 100_000
HeaderGuess = Callable[[Sequence[Row]], Header]


def header_of(sample: Sequence[Row], file: InputFile, guess: HeaderGuess = header_among) -> Header:
    """Find the header among the first rows that are not empty. If that fails, they are shown."""
    if not sample:
        raise MIMLError("This is empty. It needs a header row and rows of data.")
    width = max(len(cells) for _, cells in sample)
    if width > MAX_COLUMNS:
        raise MIMLError(f"{width:,} columns are past the limit of {MAX_COLUMNS:,}. Use fewer.")
    shown = min(width, 100)
    rows = [(cells + [""] * shown)[:shown] for _, cells in sample[:PREVIEW_ROWS]]
    show(numbered(shown, "column "), rows, file.name)
    return guess(sample)


def table_under(header: Header, numbers: Indices, columns: Sequence[pa.Array]) -> Table:
    """Make a table of the rows under a header, from columns whose rows have these `numbers`."""
    kept = numbers > header.number
    # A table that was joined from several files repeats its header.
    for unwanted in (header.names, [""] * len(columns)):
        same = np.arange(len(numbers))
        for cells, cell in zip(columns, unwanted, strict=True):
            some = cells if len(same) == len(numbers) else cells.take(same)
            same = same[np.asarray(pc.equal(some, cell))]
            if not len(same):
                break
        kept[same] = False
    rows = np.flatnonzero(kept)
    if not len(rows):
        raise MIMLError("There are no rows under the header. Add the data.")
    check_counts(instances=len(rows), features=len(columns))
    report("Finding the ids, labels and features", 0.0)
    # A slice shares its memory.
    which = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
    table = Table.of(header.names, [Cells(cells)[which] for cells in columns])
    labels = [*table][-header.n_labels :] if header.n_labels else ()
    table = replace(table, row_numbers=numbers[rows], labels=labels, notices=[header.notice])
    return without_summary_rows(table)
