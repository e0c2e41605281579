"""What calamine does not tell of a workbook before it is too late, or at all."""

import re
from zipfile import ZipFile

from miml_core._runtime.errors import MIMLError
from miml_core.io.iterables import first

TOO_WIDE = "A sheet spans too many cells. Delete any far below or beside the table."
# The reader allocates every cell between a sheet's first and its last.
_MOST_EMPTY_CELLS = 5_000_000
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_ODS_PART = re.compile(rb"<table:(table-row|(?:covered-)?table-cell|table)([ /][^>]*)?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')
_ODS_MERGED = re.compile(rb'number-rows-spanned="(?!1")')


def check_sheets(archive: ZipFile) -> None:
    """Refuse what would take gigabytes to read, or would be read as something else."""
    for name in archive.namelist():
        is_ods = name == "content.xml"
        if not (is_ods or re.search(r"sheets/[^/]*\.xml$", name)):
            continue
        content = archive.read(name)
        if (_empty_in_ods if is_ods else _empty_in_xlsx)(content) > _MOST_EMPTY_CELLS:
            raise MIMLError(TOO_WIDE)
        if is_ods and _ODS_MERGED.search(content):
            raise MIMLError(
                "This has cells that are merged over rows, which cannot be told from empty cells "
                "in an .ods file. Save it as .xlsx."
            )


def _empty_in_xlsx(sheet: bytes) -> int:
    from openpyxl.utils import column_index_from_string

    rows = set()
    letters = set()
    count = 0
    for cell in _XLSX_CELL.finditer(sheet):
        letters.add(cell[1].decode())
        rows.add(cell[2])
        count += 1
    width = max(map(column_index_from_string, letters), default=0)
    return max(map(int, rows), default=0) * width - count


def _empty_in_ods(content: bytes) -> int:
    most = row = column = width = count = 0
    for kind, attributes in _ODS_PART.findall(content):
        repeats = int(first(_ODS_REPEATS.findall(attributes)) or 1)
        if kind == b"table":
            row = width = count = 0
        elif kind == b"table-row":
            row = row + repeats
            column = 0
        else:
            column += repeats
            if b"value-type" in attributes:
                width = max(width, column)
                count = count + 1
                most = max(most, row * width - count)
    return most
