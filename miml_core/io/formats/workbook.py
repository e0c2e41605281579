"""Spreadsheets: Excel's old and new formats, and OpenDocument."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from io import BytesIO

import numpy as np
import python_calamine
from python_calamine import CalamineSheet, SheetTypeEnum, SheetVisibleEnum

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import Stopped, check, report
from miml_core.io.files import InputFile, once_per_file, open_zip
from miml_core.io.formats.base import TableFile, TableFiles, TableFormat
from miml_core.io.formats.sheet_checks import TOO_WIDE, check_sheets
from miml_core.io.guessing import Guess
from miml_core.io.guessing.layout import header_among
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import SAMPLE_ROWS, Cells, cell_text
from miml_core.io.tables.rows import first_rows, table_under
from miml_core.io.tables.table import Table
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
        report("Reading the workbook", 0.0)
        content = file.read()
        self.has_merged_cells = True
        if content.startswith(b"PK"):
            archive = open_zip(BytesIO(content), "Excel or ODS")
            check_sheets(archive)
            self.has_merged_cells = "content.xml" not in archive.namelist()
        book = python_calamine.CalamineWorkbook.from_filelike(BytesIO(content))
        self.sheet = cache(partial(book.get_sheet_by_name, load_merged_cells=self.has_merged_cells))
        self.titles = self.tables = book.sheet_names
        if len(self.titles) != 1:
            self.tables = [
                about.name
                for about in book.sheets_metadata
                if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
                and about.name != ABOUT_SHEET
                and _holds_table(self.sheet(about.name))
            ]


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
    for (first, column), (last, _) in sheet.merged_cell_ranges if book.has_merged_cells else ():
        if 0 <= first - top < len(values) and 0 <= column - left < sheet.width:
            values[first - top : last - top + 1, column - left] = values[first - top, column - left]
    columns = [Cells.of(map(_text, cells)) for cells in values.T]
    numbered_rows = enumerate(map(list, zip(*columns, strict=True)), top + 1)
    header = header_among(first_rows(numbered_rows, file))
    return table_under(header, [cells[header.number - top :] for cells in columns])


def _text(value: object) -> str:
    check()
    text = cell_text(value)
    if isinstance(value, float):
        # 1.234 becomes 1.2340, so that its point cannot be taken for a thousands mark.
        return f"{text}0" if text[-4:-3] == "." else text
    return "\n".join(text.splitlines())


WORKBOOK = TableFormat((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _read)
