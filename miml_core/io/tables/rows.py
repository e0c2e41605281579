"""The rows of a CSV file or an Excel sheet, as text."""

import csv
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from itertools import chain, islice
from typing import Any, TextIO

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import MAX_INSTANCES, check_counts
from miml_core.io.findings import Findings
from miml_core.io.input_files import InputFile, open_zip
from miml_core.io.options import SEPARATORS

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *EXCEL_SUFFIXES, *PARQUET_SUFFIXES)
SAMPLE_ROWS = 200
_EXCEL_ROWS = 2**20
# Leaves room for an empty line after every row.
_MAX_LINES = 3 * MAX_INSTANCES
_MAX_LINE_LENGTH = 4_000_000
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")

# openpyxl warns of formatting that it would lose on saving, and we never save. The filter is set
# once, because changing filters during a read would affect other threads. Its other warnings pass.
warnings.filterwarnings(
    "ignore",
    ".* extension is not supported|Workbook contains no (default )?style|Print area cannot be set"
    "|Cannot parse header or footer",
    module="openpyxl",
)


def may_be_readme(file: InputFile) -> bool:
    """A .txt that merely lies in a folder or zip is a readme more often than a table."""
    return file.suffix == ".txt" and not file.loose


def rows_of(file: InputFile, findings: Findings) -> Iterator[Row]:
    return (_sheet_rows if file.suffix in EXCEL_SUFFIXES else _text_rows)(file, findings)


def _text_rows(file: InputFile, findings: Findings) -> Iterator[Row]:
    with file.text() as text:
        _check_length(text)
        lines = map(_clean, text)
        sample = list(islice(lines, SAMPLE_ROWS))
        if sample and re.match(r'(?i)"?sep=.', sample[0]):
            sample[0] = "\n"
        likeliest = max(SEPARATORS, key=lambda name: _regularity(sample, SEPARATORS[name]))
        separator = SEPARATORS[findings.settle("separator", list(SEPARATORS), [likeliest], "")]
        reader = csv.reader(
            chain(sample, lines), delimiter=separator, skipinitialspace=True, strict=True
        )
        number = 1
        try:
            for cells in reader:
                yield number, cells
                number = reader.line_num + 1
        except csv.Error as error:
            raise MIMLError(
                f"Row {number} has a stray or unclosed quote, or a huge cell. Correct that row."
            ) from error


def _check_length(file: TextIO) -> None:
    """Counting lines is far quicker than parsing them."""
    filled = sum(1 for line in islice(file, _MAX_LINES) if line.strip(" ,;|\t\n"))
    check_counts(instances=_MAX_LINES if file.readline() else filled - 1)
    file.seek(0)


def _clean(line: str) -> str:
    if "\0" in line:
        raise MIMLError("This is not UTF-8 text. Save the table as CSV UTF-8 or as .xlsx.")
    if len(line) > _MAX_LINE_LENGTH:
        raise MIMLError(
            f"A row is past the limit of {_MAX_LINE_LENGTH:,} characters. Use fewer columns."
        )
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", line))


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows share a width under this separator, and that width."""
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0, 0
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 and any(cells))
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _sheet_rows(file: InputFile, findings: Findings) -> Iterator[Row]:
    sheets, tables = _sheets(file)
    problem = "Several sheets hold a table." if tables else "No visible sheet holds a table."
    rows = _numbered(sheets[file.sheet or findings.settle("sheet", list(sheets), tables, problem)])
    while True:
        with _parsing_workbook():
            batch = list(islice(rows, SAMPLE_ROWS))
        if not batch:
            return
        yield from batch


def table_sheets(file: InputFile) -> list[InputFile]:
    return [replace(file, sheet=title) for title in _sheets(file)[1]]


def _sheets(file: InputFile) -> tuple[dict[str, Any], list[str]]:
    """All sheets by title, and the titles of those that hold a table."""
    import openpyxl

    content = file.read()
    open_zip(content, "Excel .xlsx")
    with _parsing_workbook():
        book = openpyxl.load_workbook(
            BytesIO(content), read_only=True, data_only=True, keep_links=False
        )
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        tables = [
            title
            for title, sheet in sheets.items()
            if sheet.sheet_state == "visible" and _holds_table(sheet)
        ]
    return sheets, list(sheets) if len(sheets) == 1 else tables


@contextmanager
def _parsing_workbook() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl has no error type of its own for damage.
        raise MIMLError("This is not a whole Excel .xlsx file. Save or copy it again.") from error


def _holds_table(sheet: Any) -> bool:
    rows = islice(_numbered(sheet), SAMPLE_ROWS)
    return sum(sum(map(bool, cells)) > 1 for _, cells in rows) > 1


def _numbered(sheet: Any) -> Iterator[Row]:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    rows: Iterable[Any] = islice(sheet.iter_rows(values_only=True), _EXCEL_ROWS)
    for number, values in enumerate(rows, 1):
        if values.count(None) < len(values):
            yield number, [_as_text(value) for value in values]


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else _clean(str(value))
    # 1.234 becomes 1.2340, so that the number parser cannot take its point for a thousands mark.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(value).removesuffix(".0"))
