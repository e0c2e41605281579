"""Finds the table among a file's rows: its header, and text cells under it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from miml_core._runtime import limits
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import check, checking, report
from miml_core.datasets.bags import Indices
from miml_core.io.findings import PREVIEW_ROWS, Findings, keyword, quoted
from miml_core.io.input_files import InputFile
from miml_core.io.options import ReadOptions
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.delimited import text_rows
from miml_core.io.tables.frames import coco_frame, columns_of, parquet_frame
from miml_core.io.tables.headerless import NUMBER_LIKE, assumed_header
from miml_core.io.tables.overlap import overlapped
from miml_core.io.tables.rows import (
    EXCEL_SUFFIXES,
    MAX_COLUMNS,
    PARQUET_SUFFIXES,
    SAMPLE_ROWS,
    Row,
    Rows,
)
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.workbook import sheet_rows

if TYPE_CHECKING:
    import pandas as pd

LABEL_PREFIX = "label:"
BAG_NAME = re.compile(r"bags?(ids?|name|no|nr|num|number|index|idx)?|idbag")
ID_NAME = re.compile(r"id|name|(image|img|photo|picture|file|doc|document)(id|name|path)?s?")
_FINDING_ROLES = "Finding the ids, labels and features"
_TOTAL = re.compile(r"(grand|sub)?totals?|sum")
_ROWS_A_BATCH, _CELLS_A_BATCH = 2000, 4_000_000


@dataclass(frozen=True)
class Table:
    columns: dict[str, Cells]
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
        return [list(columns), *_top(columns, SAMPLE_ROWS)]
    rows = chain.from_iterable(_filled_rows(file, findings, None))
    return [cells for _, cells in islice(rows, SAMPLE_ROWS)]


def table_of_frame(frame: "pd.DataFrame", findings: Findings) -> Table:
    if frame.empty:
        raise MIMLError("This is empty. It needs columns and rows of data.")
    report(_FINDING_ROLES, 0.0)
    header, columns = zip(*columns_of(frame), strict=True)
    table = Table(_named(header, columns), np.arange(len(frame)) + 1, None)
    show_table(table, findings)
    return table


def show_table(table: Table, findings: Findings) -> None:
    findings.preview = (list(table.columns), _top(table.columns, PREVIEW_ROWS))


def _top(columns: dict[str, Cells], count: int) -> list[list[str]]:
    tops = (cells[:count].tolist() for cells in columns.values())
    return list(map(list, zip(*tops, strict=True)))


def _filled_rows(file: InputFile, findings: Findings, most_rows: int | None) -> Iterator[Rows]:
    for rows in (sheet_rows if file.suffix in EXCEL_SUFFIXES else text_rows)(file, findings):
        rows = rows[:most_rows]
        yield rows[rows.filled_from(0)]
        if most_rows is not None and not (most_rows := most_rows - len(rows)):
            return


def _table_among_rows(file: InputFile, findings: Findings, most_rows: int | None) -> Table:
    is_sheet = file.suffix in EXCEL_SUFFIXES
    blocks = _filled_rows(file, findings, most_rows)
    head: list[Rows] = []
    sample: list[Row] = []
    while len(sample) < SAMPLE_ROWS and (rows := next(blocks, None)) is not None:
        check()
        head.append(rows)
        sample += rows[: SAMPLE_ROWS - len(sample)]
    if not sample:
        raise MIMLError("This is empty. It needs a header row and rows of data.")
    if (width := max(len(cells) for _, cells in sample)) > MAX_COLUMNS:
        raise MIMLError(f"{width:,} columns are past the limit of {MAX_COLUMNS:,}. Use fewer.")
    _show_raw(sample, findings)
    if assumed := assumed_header([cells for _, cells in sample], findings):
        sample.insert(0, (0, assumed))
    start = _header_position(sample)
    header = sample[start][1]
    if is_sheet:
        header = header + [""] * (width - len(header))
    body = (rows[rows.numbers > sample[start][0]] for rows in chain(head, blocks))
    numbers, columns = _columns(body, header, is_sheet, findings)
    table = Table(_named(header, columns), numbers, _declared_labels(sample[:start], header))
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


def _columns(
    blocks: Iterator[Rows], header: list[str], is_sheet: bool, findings: Findings
) -> tuple[Indices, list[Cells]]:
    width, numbers = len(header), []
    # A table that was joined from several files repeats its header.
    blocks = (rows.without(header) for rows in blocks)

    def checked() -> Iterator[Rows]:
        count = 0
        for rows in _batches(blocks, width):
            if (count := count + len(rows)) > limits.MAX_INSTANCES:
                count += sum(map(len, blocks))
            limits.check_counts(instances=count, features=width)
            _check_widths(rows[rows.widths != width], header, is_sheet, findings)
            numbers.append(rows.numbers)
            yield rows

    batches = list(overlapped(lambda rows: (rows.by_column(width), len(rows)), checked()))
    if not batches:
        raise MIMLError("There are no rows under the header. Add the data.")
    report(_FINDING_ROLES, 0.0)
    pieces = (
        [cells.slice(column * length, length) for cells, length in batches]
        for column in checking(range(width))
    )
    columns = [Cells(pa.chunked_array(own)) for own in pieces]
    return np.concatenate(numbers), columns


def _batches(blocks: Iterator[Rows], width: int) -> Iterator[Rows]:
    """Blocks with few rows are joined, or else a wide table would end up in countless pieces."""
    most, gathered = 1 + _CELLS_A_BATCH // width, []
    for block in blocks:
        for start in range(0, len(block), most):
            gathered.append(block[start : start + most])
            n_rows, n_cells = sum(map(len, gathered)), sum(len(one.cells) for one in gathered)
            if n_rows >= min(_ROWS_A_BATCH, most) or n_cells >= _CELLS_A_BATCH:
                yield Rows.joined(gathered)
                gathered = []
    if gathered:
        yield Rows.joined(gathered)


def _check_widths(uneven: Rows, header: list[str], is_sheet: bool, findings: Findings) -> None:
    if not uneven:
        return
    named = max(position for position, name in enumerate(header, 1) if name)
    faulty = uneven[uneven.filled_from(len(header)) | ((uneven.widths < named) & (not is_sheet))]
    if faulty:
        with findings.guessing("separator"):
            raise MIMLError(
                f"The header has {len(header)} cells, but row {faulty.numbers[0]} has "
                f"{faulty.widths[0]}. Give it one cell a column, with quotes around any that holds "
                "the separator, or delete it."
            )


def _named(header: Sequence[str], columns: Sequence[Cells]) -> dict[str, Cells]:
    named: dict[str, Cells] = {}
    for position, (given, cells) in enumerate(zip(header, columns, strict=True), 1):
        name = restored_text(given) or f"column {position}"
        if name in named:
            raise MIMLError(f"Two columns are called {quoted(name)}. Rename one.")
        if given or cells.first_filled(1):
            named[name] = cells
    return named


def _refuse_totals(table: Table) -> None:
    """A last row of sums would be read as an instance, and its 0/1 columns as features."""
    cells = next(cells for cells in table.columns.values() if cells[-1])
    if _TOTAL.fullmatch(keyword(cells[-1])) and (cells.codes == cells.codes[-1]).sum() == 1:
        raise MIMLError(
            f"Row {table.row_numbers[-1]} looks like a row of totals ({quoted(cells[-1])}). "
            "Delete it, or rename it if it is a bag."
        )
