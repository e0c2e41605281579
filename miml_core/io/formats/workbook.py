"""Spreadsheets: Excel's old and new formats, and OpenDocument."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine
from python_calamine import CalamineSheet, SheetTypeEnum, SheetVisibleEnum

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import Stopped, report, steps
from miml_core.io.files import InputFile, once_per_file, open_zip
from miml_core.io.formats.base import TableFile, TableFiles, TableFormat
from miml_core.io.formats.sheet_checks import TOO_WIDE, check_sheets
from miml_core.io.guessing import Guess
from miml_core.io.names import cleaned
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import spelled
from miml_core.io.tables.rows import header_of, table_under
from miml_core.io.tables.table import SAMPLE_ROWS, Table
from miml_core.io.writing.spreadsheet import ABOUT_SHEET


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


class _Workbook:
    """A file's sheets, each of which is loaded once. `tables` names those that hold a table."""

    @_parsing()
    def __init__(self, file: InputFile) -> None:
        content, self.is_ods = file.read(), False
        if content.startswith(b"PK"):
            archive = open_zip(BytesIO(content), "Excel or ODS")
            check_sheets(archive)
            self.is_ods = "content.xml" in archive.namelist()
        self._book = python_calamine.CalamineWorkbook.from_filelike(BytesIO(content))
        self._sheets: dict[str, CalamineSheet] = {}
        self.titles = self.tables = self._book.sheet_names
        if len(self.titles) != 1:
            self.tables = [
                about.name
                for about in self._book.sheets_metadata
                if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
                and about.name != ABOUT_SHEET
                and _holds_table(self.sheet(about.name))
            ]

    def sheet(self, title: str) -> CalamineSheet:
        if title not in self._sheets:
            report("Reading the workbook", 0.0)
            self._sheets[title] = self._book.get_sheet_by_name(
                title, load_merged_cells=not self.is_ods
            )
        return self._sheets[title]


_opened = once_per_file(_Workbook)


def _holds_table(sheet: CalamineSheet) -> bool:
    return sum(len(cells) - cells.count("") > 1 for cells in sheet.to_python(nrows=SAMPLE_ROWS)) > 1


def sheets_of(file: TableFile) -> TableFiles:
    """List each sheet that holds a table as a file of its own."""
    return [replace(file, sheet=title) for title in _opened(file).tables]


def _read(file: InputFile, request: ReadRequest) -> Table:
    book = _opened(file)
    problem = "Several sheets hold a table." if book.tables else "No visible sheet holds a table."
    title = file.sheet or request.settle("sheet", Guess(book.tables, problem), book.titles)
    with _parsing():
        sheet = book.sheet(title)
        check_counts(instances=sheet.height, features=sheet.width)
        n_rows = 2 * SAMPLE_ROWS if request.is_sample else None
        rows = sheet.to_python(nrows=n_rows, preserve_errors=True)
    top, left = sheet.start or (0, 0)
    values = np.array(rows, object).reshape(len(rows), sheet.width)
    # A merged cell counts in each of its rows. Across columns, it is a title.
    for (first, column), (last, _) in () if book.is_ods else sheet.merged_cell_ranges:
        if 0 <= first - top < len(values) and 0 <= column - left < sheet.width:
            values[first - top : last - top + 1, column - left] = values[first - top, column - left]
    columns = [*map(_as_texts, steps(values.T, "Reading the workbook"))]
    numbers = np.arange(len(values)) + top + 1
    filled = np.flatnonzero((values != "").any(axis=1))[:SAMPLE_ROWS]
    tops = zip(numbers[filled], *(cells.take(filled).to_pylist() for cells in columns), strict=True)
    sample = [(number, cells) for number, *cells in tops if any(cells)]
    return table_under(header_of(sample, file), numbers, columns)


def _as_texts(values: np.ndarray) -> pa.Array:
    is_float = np.fromiter((type(value) is float for value in values), bool, len(values))
    floats = spelled(values[is_float].astype(float))
    texts = np.full(len(values), "", object)
    texts[~is_float] = [
        "\n".join(cleaned(str(value)).splitlines()).strip() for value in values[~is_float]
    ]
    # 1.234 becomes 1.2340, so that the number parser cannot take its point for a thousands mark.
    padding = pc.if_else(pc.equal(pc.utf8_slice_codeunits(floats, -4, -3), "."), "0", "")
    padded = pc.binary_join_element_wise(floats, padding, "")
    return pc.replace_with_mask(pa.array(texts, pa.string()), is_float, padded)


WORKBOOK = TableFormat((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _read)
