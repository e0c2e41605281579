"""The rows of an Excel sheet.

openpyxl reads the workbook's outline and its styles. The cells are taken from the XML directly,
which is several times quicker than its objects, and can be stopped at any row.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from io import BytesIO
from itertools import chain, islice, repeat
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import report
from miml_core.datasets.bags import bag_starts
from miml_core.io.findings import Findings
from miml_core.io.input_files import InputFile, open_zip
from miml_core.io.tables.cells import spelled
from miml_core.io.tables.rows import SAMPLE_ROWS, Rows, cleaned

SheetRow = tuple[int, list[str | float]]

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_VALUE, _TEXT, _RUN, _INLINE = (f"{_MAIN}{tag}" for tag in ("v", "t", "r", "is"))
_EXCEL_ROWS = 2**20
# Longer steps hold so many elements at once that the garbage collector sets in.
_BYTES_A_STEP = 2**12
_ROWS_A_BLOCK = 500

# openpyxl warns of formatting that it would lose on saving, and we never save. The filter is set
# once, because changing filters during a read would affect other threads. Its other warnings pass.
warnings.filterwarnings("ignore", "Workbook contains no (default )?style", module="openpyxl")


@dataclass(frozen=True)
class Workbook:
    archive: ZipFile
    parts: dict[str, str]
    """Each sheet's place in the archive, by its title."""
    tables: list[str]
    """The titles of the sheets that hold a table."""
    strings: list[str]
    epoch: Any
    date_styles: dict[str, bool]
    """Whether the style shows a duration, for those that show a date or a time."""


def sheet_rows(file: InputFile, findings: Findings) -> Iterator[Rows]:
    book = _workbook(file)
    problem = "Several sheets hold a table." if book.tables else "No visible sheet holds a table."
    title = file.sheet or findings.settle("sheet", list(book.parts), book.tables, problem)
    rows = _numbered(book, title)
    while True:
        with _parsing():
            block = list(islice(rows, _ROWS_A_BLOCK))
        if not block:
            return
        yield _as_rows(block)


def table_sheets(file: InputFile) -> list[InputFile]:
    return [replace(file, sheet=title) for title in _workbook(file).tables]


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Damage surfaces in openpyxl and in XML as almost any type.
        raise MIMLError("This is not a whole Excel .xlsx file. Save or copy it again.") from error


def _workbook(file: InputFile) -> Workbook:
    return file.parsed_once(_opened)


def _opened(content: bytes) -> Workbook:
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.styles.stylesheet import apply_stylesheet
    from openpyxl.xml.constants import SHARED_STRINGS

    archive = open_zip(content, "Excel .xlsx")
    with _parsing():
        reader = ExcelReader(BytesIO(content), keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(archive, outline := reader.wb)
        sheets = [
            (sheet, link.target)
            for sheet, link in reader.parser.find_sheets()
            if link.target in reader.valid_files and "chartsheet" not in link.Type
        ]
        shared = reader.package.find(SHARED_STRINGS)
        strings = _children(archive, shared.PartName[1:], "*") if shared else ()
        book = Workbook(
            archive,
            {sheet.name: part for sheet, part in sheets},
            [sheet.name for sheet, _ in sheets],
            [_string(one).replace("x005F_", "") for one in strings if one.tag == f"{_MAIN}si"],
            outline.epoch,
            {str(style): style in outline._timedelta_formats for style in outline._date_formats},
        )
        if len(sheets) == 1:
            return book
        visible = [sheet.name for sheet, _ in sheets if sheet.state == "visible"]
        return replace(book, tables=[title for title in visible if _holds_table(book, title)])


def _holds_table(book: Workbook, title: str) -> bool:
    rows = islice(_numbered(book, title), SAMPLE_ROWS)
    return sum(len(cells) - cells.count("") > 1 for _, cells in rows) > 1


def _as_rows(block: list[SheetRow]) -> Rows:
    numbers, rows = zip(*block, strict=True)
    values, widths = np.fromiter(chain.from_iterable(rows), object), np.array(list(map(len, rows)))
    is_float = np.fromiter(map(isinstance, values, repeat(float)), bool)
    floats = spelled(values[is_float].astype(np.float64))
    # 1.234 becomes 1.2340, so that the number parser cannot take its point for a thousands mark.
    padding = pc.if_else(pc.equal(pc.utf8_slice_codeunits(floats, -4, -3), "."), "0", "")
    texts = pa.array(values, pa.string(), mask=is_float)
    cells = pc.replace_with_mask(texts, is_float, pc.binary_join_element_wise(floats, padding, ""))
    return Rows(np.array(numbers), bag_starts(widths), widths, cells)


def _children(archive: ZipFile, part: str, path: str) -> Iterator[Element]:
    """Those of the element at `path`, each dropped from the tree once it is complete."""
    builder, size = TreeBuilder(), archive.getinfo(part).file_size
    document, parser = builder.start("document", {}), XMLParser(target=builder)
    parent = None
    with archive.open(part) as stream:
        while piece := stream.read(_BYTES_A_STEP):
            report("Reading the workbook", stream.tell() / size)
            parser.feed(piece)
            parent = document.find(path) if parent is None else parent
            if parent is not None:
                yield from parent[:-1]
                del parent[:-1]
    parser.close()
    yield from document.iterfind(f"{path}/*")


def _numbered(book: Workbook, title: str) -> Iterator[SheetRow]:
    number, date_styles = 0, book.date_styles
    for row in _children(book.archive, book.parts[title], f"*/{_MAIN}sheetData"):
        number = int(float(row.get("r", number + 1)))
        if not 0 < number <= _EXCEL_ROWS:
            raise ValueError("no row of Excel's")
        values = [
            (float(value) if "." in value else _unpointed(value))
            if (value := cell.findtext(_VALUE))
            and cell.get("t", "n") == "n"
            and not (date_styles and cell.get("s", "0") in date_styles)
            else _text(cell, value, book)
            for cell in row[:]
        ]
        if any(values) or 0 in values:
            yield number, _in_their_columns(row, values)


@lru_cache(1024)
def _unpointed(value: str) -> str | float:
    """A whole number keeps all its digits, since it may be an id."""
    return float(value) if "e" in value.lower() else str(int(value))


def _in_their_columns(row: Element, values: list[str | float]) -> list[str | float]:
    """A row lists its cells from left to right, and may omit the empty ones."""
    if _column(row[-1], 0) == len(values):
        return values
    cells: list[str | float] = []
    for cell, value in zip(row, values, strict=True):
        if (n_omitted := _column(cell, len(cells) + 1) - 1 - len(cells)) < 0:
            raise ValueError("cells out of order")
        cells += [*[""] * n_omitted, value]
    return cells


def _column(cell: Element, default: int) -> int:
    letters = cell.get("r", "").rstrip("0123456789")
    return _column_number(letters) if letters else default


@cache
def _column_number(letters: str) -> int:
    from openpyxl.utils import column_index_from_string

    return int(column_index_from_string(letters))


def _text(cell: Element, value: str | None, book: Workbook) -> str:
    """What any cell but a plain number shows."""
    kind = cell.get("t", "n")
    if kind == "inlineStr":
        inline = cell.find(_INLINE)
        return "" if inline is None else _string(inline)
    if not value:
        return ""
    if kind == "s":
        return book.strings[int(value)]
    if kind == "b":
        return str(bool(int(value)))
    return _date(cell, value, book) if kind in ("d", "n") else cleaned(value).strip()


def _string(element: Element) -> str:
    """Its plain text, or that of its formatted runs. Phonetic guides are left out."""
    parts = (part.findtext(_TEXT, "") for part in (element, *element.findall(_RUN)))
    return cleaned("".join(parts)).strip()


def _date(cell: Element, value: str, book: Workbook) -> str:
    from openpyxl.utils.datetime import from_excel, from_ISO8601

    if cell.get("t") == "d":
        return str(from_ISO8601(value))
    serial = float(value)
    try:
        return str(from_excel(serial, book.epoch, timedelta=book.date_styles[cell.get("s", "0")]))
    except (OverflowError, ValueError):
        problem = f"Cell {cell.get('r')} is marked as a date, but {value} is past the last date."
        warnings.warn(problem, UserWarning, stacklevel=1)
        return "#VALUE!"
