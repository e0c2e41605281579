"""Spreadsheets: Excel's old and new formats, and OpenDocument."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import Stopped, report, steps
from miml_core.io.files import InputFile, open_zip
from miml_core.io.findings import Findings
from miml_core.io.formats.base import RowFormat, TableFile
from miml_core.io.formats.sheet_checks import TOO_WIDE, check_sheets, error_cells
from miml_core.io.guessing import Guess
from miml_core.io.names import cleaned
from miml_core.io.tables.cells import spelled
from miml_core.io.tables.rows import header_of, table_under
from miml_core.io.tables.table import SAMPLE_ROWS, Table
from miml_core.io.writing.spreadsheet import ABOUT_SHEET


@dataclass(frozen=True)
class _Workbook:
    """`visible` names the sheets that a user sees."""

    book: Any
    visible: list[str]
    tells_merged_cells: bool
    sheets: dict[str, Any] = field(default_factory=dict)

    def sheet(self, title: str) -> Any:
        if title not in self.sheets:
            report("Reading the workbook", 0.0)
            with _parsing():
                self.sheets[title] = self.book.get_sheet_by_name(
                    title, load_merged_cells=self.tells_merged_cells
                )
        return self.sheets[title]

    def tables(self) -> list[str]:
        if len(self.book.sheet_names) == 1:
            return list(self.book.sheet_names)
        titles = (title for title in self.visible if title != ABOUT_SHEET)
        return [title for title in titles if _holds_table(self.sheet(title))]


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (Stopped, KeyboardInterrupt, MIMLError):
        raise
    except BaseException as error:  # Damage surfaces as any type, a panic of Rust's included.
        if "limit exceeded" in str(error):
            raise MIMLError(TOO_WIDE) from error
        raise MIMLError("This is not a whole Excel or ODS file. Save or copy it again.") from error


def _opened(file: InputFile) -> _Workbook:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    content = file.read()
    is_ods = False
    if content.startswith(b"PK"):
        with _parsing():
            archive = open_zip(content, "Excel or ODS")
            check_sheets(archive)
        is_ods = "content.xml" in archive.namelist()
    with _parsing():
        book = CalamineWorkbook.from_filelike(BytesIO(content))
    shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    visible = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    return _Workbook(book, visible, tells_merged_cells=not is_ods)


def _holds_table(sheet: Any) -> bool:
    with _parsing():
        rows = sheet.to_python(nrows=SAMPLE_ROWS)
    return sum(len(cells) - cells.count("") > 1 for cells in rows) > 1


def sheets_of(file: TableFile) -> list[TableFile]:
    """Each sheet that holds a table, as a file of its own."""
    return [replace(file, sheet=title) for title in file.parsed_once(_opened).tables()]


def _read(file: InputFile, findings: Findings, is_sample: bool) -> Table:
    book = file.parsed_once(_opened)
    tables = book.tables()
    problem = "Several sheets hold a table." if tables else "No visible sheet holds a table."
    title = file.sheet or findings.settle("sheet", book.book.sheet_names, Guess(tables, problem))
    sheet = book.sheet(title)
    check_counts(instances=sheet.height, features=sheet.width)
    with _parsing():
        rows = sheet.to_python(nrows=2 * SAMPLE_ROWS if is_sample else None)
        errors = {} if is_sample else error_cells(file.read(), title)
    top, left = sheet.start or (0, 0)
    values = np.array(rows, object).reshape(len(rows), sheet.width)
    for (row, column), text in errors.items():
        if 0 <= row - top < len(values) and 0 <= column - left < sheet.width:
            values[row - top, column - left] = text
    # A merged cell counts in each of its rows. Across columns, it is a title.
    for (first, column), (last, _) in sheet.merged_cell_ranges if book.tells_merged_cells else ():
        if 0 <= first - top < len(values) and 0 <= column - left < sheet.width:
            values[first - top : last - top + 1, column - left] = values[first - top, column - left]
    columns = [_as_texts(own) for own in steps(list(values.T), "Reading the workbook")]
    numbers = np.arange(len(values)) + top + 1
    filled = np.flatnonzero((values != "").any(axis=1))[:SAMPLE_ROWS]
    tops = zip(*(cells.take(filled).to_pylist() for cells in columns), strict=True)
    sample = [
        row for row in zip(numbers[filled].tolist(), map(list, tops), strict=False) if any(row[1])
    ]
    return table_under(header_of(sample, findings), numbers, columns)


def _as_texts(values: Any) -> Any:
    is_float = np.fromiter((type(value) is float for value in values), bool, len(values))
    floats = spelled(values[is_float].astype(np.float64))
    # 1.234 becomes 1.2340, so that the number parser cannot take its point for a thousands mark.
    padding = pc.if_else(pc.equal(pc.utf8_slice_codeunits(floats, -4, -3), "."), "0", "")
    texts = np.full(len(values), "", object)
    texts[~is_float] = [
        "\n".join(cleaned(str(one)).splitlines()).strip() for one in values[~is_float]
    ]
    padded = pc.binary_join_element_wise(floats, padding, "")
    return pc.replace_with_mask(pa.array(texts, pa.string()), is_float, padded)


WORKBOOK = RowFormat((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _read)
