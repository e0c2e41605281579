"""What calamine does not tell of a workbook: cells with errors, and how far a sheet reaches."""

import re
from io import BytesIO, StringIO
from zipfile import ZipFile

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import open_zip

TOO_WIDE = "A sheet spans too many cells. Delete any far below or beside the table."
# The reader allocates every cell between a sheet's first and its last.
_MOST_EMPTY_CELLS = 5_000_000
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_ODS_PART = re.compile(rb"<table:(table-row|(?:covered-)?table-cell|table)([ /][^>]*)?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')
_ODS_UNREAD = re.compile(rb'value-type="error"|number-rows-spanned="(?!1")')


def check_sheets(archive: ZipFile) -> None:
    """Refuse what would take gigabytes to read, or would be read as something else."""
    for name in archive.namelist():
        is_ods = name == "content.xml"
        if not (is_ods or re.search(r"sheets/[^/]*\.xml$", name)):
            continue
        content = archive.read(name)
        if (_empty_in_ods if is_ods else _empty_in_xlsx)(content) > _MOST_EMPTY_CELLS:
            raise MIMLError(TOO_WIDE)
        if is_ods and _ODS_UNREAD.search(content):
            raise MIMLError(
                "This has cells that are merged over rows, or errors such as #N/A, which cannot "
                "be told from empty cells in an .ods file. Save it as .xlsx."
            )


def _empty_in_xlsx(sheet: bytes) -> int:
    from openpyxl.utils import column_index_from_string

    rows, letters, count = set(), set(), 0
    for found in _XLSX_CELL.finditer(sheet):
        letters.add(found[1])
        rows.add(found[2])
        count += 1
    width = max((column_index_from_string(one.decode()) for one in letters), default=0)
    return max(map(int, rows), default=0) * int(width) - count


def _empty_in_ods(content: bytes) -> int:
    most = row = column = width = count = 0
    for kind, attributes in _ODS_PART.findall(content):
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            row = width = count = 0
        elif kind == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value-type" in attributes:
                width, count = max(width, column), count + 1
                most = max(most, row * width - count)
    return most


def error_cells(content: bytes, title: str) -> dict[tuple[int, int], str]:
    """Give the cells that show #N/A or the like. calamine leaves them empty, as for no label."""
    if not content.startswith(b"PK"):
        from xlrd import XL_CELL_ERROR, error_text_from_code, open_workbook

        sheet = open_workbook(file_contents=content, logfile=StringIO()).sheet_by_name(title)
        return {
            (row, column): error_text_from_code[cell.value]
            for row, cells in enumerate(sheet.get_rows())
            for column, cell in enumerate(cells)
            if cell.ctype == XL_CELL_ERROR
        }
    archive = open_zip(content)
    sheets = (name for name in archive.namelist() if "sheets/" in name and name.endswith(".xml"))
    if not any(b't="e"' in archive.read(name) for name in sheets):
        return {}
    from openpyxl import load_workbook

    rows = load_workbook(BytesIO(content), read_only=True, data_only=True)[title].iter_rows()
    cells = (cell for row in rows for cell in row if cell.data_type == "e")
    return {(cell.row - 1, cell.column - 1): str(cell.value) for cell in cells}
