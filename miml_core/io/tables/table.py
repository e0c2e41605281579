"""Finds the table among a file's rows: its header, and text cells under it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Indices
from miml_core.io.findings import PREVIEW_ROWS, Findings, keyword, quoted
from miml_core.io.input_files import InputFile
from miml_core.io.options import ReadOptions
from miml_core.io.tables.frames import coco_frame, parquet_frame, text_columns_of
from miml_core.io.tables.headerless import NUMBER_LIKE, assumed_header
from miml_core.io.tables.rows import EXCEL_SUFFIXES, PARQUET_SUFFIXES, SAMPLE_ROWS, Row, rows_of
from miml_core.io.tables.spreadsheet import restored_text

if TYPE_CHECKING:
    import pandas as pd

Texts = NDArray[Any]

LABEL_PREFIX = "label:"
BAG_NAME = re.compile(r"bags?(ids?|name|no|nr|num|number|index|idx)?|idbag")
ID_NAME = re.compile(r"id|name|(image|img|photo|picture|file|doc|document)(id|name|path)?s?")
_TOTAL = re.compile(r"(grand|sub)?totals?|sum")
_CELLS_A_BATCH = 200_000
_MAX_COLUMNS = 100_000


@dataclass(frozen=True)
class Table:
    columns: dict[str, Texts]
    row_numbers: Indices
    declared_labels: int | None
    """How many of the last columns are labels, where a line above the header says so."""

    def place(self, column: str, row: int) -> str:
        return f"Row {self.row_numbers[row]}, column {quoted(column)}"


def read_table(file: InputFile, findings: Findings, most_rows: int | None = None) -> Table:
    if file.suffix in PARQUET_SUFFIXES:
        return table_of_frame(parquet_frame(file)[:most_rows], findings)
    if file.suffix == ".json":
        return table_of_frame(coco_frame(file, LABEL_PREFIX)[:most_rows], findings)
    return _table_among_rows(file, findings, most_rows)


def first_rows(file: InputFile) -> list[list[str]]:
    """As they stand, with any header or title."""
    findings = Findings(ReadOptions())
    if file.suffix in (*PARQUET_SUFFIXES, ".json"):
        columns = read_table(file, findings, SAMPLE_ROWS).columns
        return [list(columns), *map(list, zip(*columns.values(), strict=True))]
    return list(islice((cells for _, cells in rows_of(file, findings) if any(cells)), SAMPLE_ROWS))


def table_of_frame(frame: "pd.DataFrame", findings: Findings) -> Table:
    if frame.empty:
        raise MIMLError("This is empty. It needs columns and rows of data.")
    header, columns = zip(*text_columns_of(frame), strict=True)
    table = Table(
        _columns(list(header), np.stack(columns, axis=1)), np.arange(len(frame)) + 1, None
    )
    show_table(table, findings)
    return table


def show_table(table: Table, findings: Findings) -> None:
    first_rows = zip(*(cells[:PREVIEW_ROWS] for cells in table.columns.values()), strict=True)
    findings.preview = (list(table.columns), list(first_rows))


def _table_among_rows(file: InputFile, findings: Findings, most_rows: int | None) -> Table:
    is_sheet = file.suffix in EXCEL_SUFFIXES
    numbered = islice(rows_of(file, findings), most_rows)
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in numbered)
    rows = (row for row in stripped if any(row[1]))
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise MIMLError("This is empty. It needs a header row and rows of data.")
    if (width := max(len(cells) for _, cells in sample)) > _MAX_COLUMNS:
        raise MIMLError(f"{width:,} columns are past the limit of {_MAX_COLUMNS:,}. Use fewer.")
    _show_raw(sample, findings)
    if assumed := assumed_header([cells for _, cells in sample], findings):
        sample.insert(0, (0, assumed))
    start = _header_position(sample)
    header = sample[start][1]
    if is_sheet:
        header = header + [""] * (width - len(header))
    body = chain(sample[start + 1 :], rows)
    numbers, cells = _cells(body, header, is_sheet, findings)
    table = Table(_columns(header, cells), numbers, _declared_labels(sample[:start], header))
    if start and table.declared_labels is None:
        findings.notice(f"Skipped the text above the header, which is row {sample[start][0]}.")
    show_table(table, findings)
    # A row of sums would hide which columns are 0/1 labels. With `label:` headers there is nothing
    # to hide: a sum in such a column is refused later, and a bag may be called "Total".
    if not any(name.startswith(LABEL_PREFIX) for name in table.columns):
        _refuse_totals(table)
    return table


def _show_raw(sample: list[Row], findings: Findings) -> None:
    rows = [cells[:100] for _, cells in sample[:PREVIEW_ROWS]]
    width = max(map(len, rows))
    header = [f"column {number}" for number in range(1, width + 1)]
    findings.preview = (header, [cells + [""] * (width - len(cells)) for cells in rows])


def _header_position(sample: list[Row]) -> int:
    """The first row that is about as full as the data. Titles above it are emptier."""
    filled = [sum(map(bool, cells)) for _, cells in sample]
    if max(filled) < 2:
        raise MIMLError(
            "There is only one column. Separate the cells by commas, semicolons or tabs."
        )
    _, usual = max((times, count) for count, times in Counter(filled).items() if count > 1)
    # A header may lack its first cell: pandas leaves the index column unnamed.
    full = [
        position
        for position, (_, cells) in enumerate(sample)
        if filled[position] > 1 and filled[position] + (not cells[0]) >= usual
    ]
    for position, (_, cells) in enumerate(sample[: full[0] + 5]):
        names = [keyword(cell) for cell in cells]
        names_ids = any(BAG_NAME.fullmatch(name) or ID_NAME.fullmatch(name) for name in names)
        if names_ids and filled[position] >= max(2, usual - 1):
            return position
        if position in full and _numbers_in(cells):
            break
    number, cells = sample[full[0]]
    if _numbers_in(cells) and not _counts_up(cells):
        above = sample[full[0] - 1][1] if full[0] else []
        if len(above) > 2 and all(above) and not _numbers_in(above):
            # A header that is too short, which the check of each row's width will report.
            return full[0] - 1
        raise MIMLError(
            f"Row {number} holds numbers where the header should be. Add a row above the data "
            "that names every column."
        )
    return full[0]


def _numbers_in(cells: list[str]) -> list[str]:
    return list(filter(NUMBER_LIKE.fullmatch, cells))


def _counts_up(cells: list[str]) -> bool:
    """Whether the numbers in a row are 0, 1, 2… or 1, 2, 3…, as unnamed features are called."""
    numbers = _numbers_in(cells)
    counted = [str(number) for number in range(len(numbers) + 1)]
    return len(numbers) > 2 and numbers in (counted[:-1], counted[1:])


def _declared_labels(above: list[Row], header: list[str]) -> int | None:
    text = " ".join(cell for _, cells in above[-1:] for cell in cells if cell)
    is_count = re.fullmatch(r"[0-9]{1,4}", text) and 0 < int(text) < len(header) - 1
    return int(text) if is_count else None


def _cells(
    rows: Iterator[Row], header: list[str], is_sheet: bool, findings: Findings
) -> tuple[Indices, Texts]:
    width = len(header)
    named = max(position for position, name in enumerate(header, 1) if name)
    numbers: list[int] = []
    batches = []
    # A table that was joined from several files repeats its header.
    rows = (row for row in rows if row[1] != header)
    while batch := list(islice(rows, 1 + _CELLS_A_BATCH // width)):
        check_counts(instances=len(numbers) + len(batch), features=width)
        findings.progress("Reading the table", 0.0)
        for number, cells in batch:
            if len(cells) != width:
                if any(cells[width:]) or (len(cells) < named and not is_sheet):
                    with findings.guessing("separator"):
                        raise MIMLError(
                            f"The header has {width} cells, but row {number} has {len(cells)}. "
                            "Give it one cell a column, with quotes around any that holds the "
                            "separator, or delete it."
                        )
                cells[:] = (cells + [""] * width)[:width]
            numbers.append(number)
        batches.append(np.array([cells for _, cells in batch], np.dtypes.StringDType()))
    if not batches:
        raise MIMLError("There are no rows under the header. Add the data.")
    return np.array(numbers, np.intp), np.concatenate(batches)


def _columns(header: list[str], cells: Texts) -> dict[str, Texts]:
    columns: dict[str, Texts] = {}
    for position, given in enumerate(header):
        name = restored_text(given) or f"column {position + 1}"
        if name in columns:
            raise MIMLError(f"Two columns are called {quoted(name)}. Rename one.")
        if given or (cells[:, position] != "").any():
            columns[name] = cells[:, position]
    return columns


def _refuse_totals(table: Table) -> None:
    """A last row of sums would be read as an instance, and its 0/1 columns as features."""
    cells = next(cells for cells in table.columns.values() if cells[-1])
    if _TOTAL.fullmatch(keyword(cells[-1])) and (cells == cells[-1]).sum() == 1:
        raise MIMLError(
            f"Row {table.row_numbers[-1]} looks like a row of totals ({quoted(cells[-1])}). "
            "Delete it, or rename it if it is a bag."
        )
