"""Names from a user's file stay text in spreadsheets."""

import re
from collections.abc import Sequence
from io import BytesIO

import pandas as pd

ABOUT_SHEET = "About the model"
# A formula behind apostrophes matches too and gets one more, so the reader can always remove one.
_SPACE = "[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
_FORMULA = f"'*(?:[\t\r\n]|{_SPACE}*[=+\\-@\uff1d\uff0b\uff0d\uff20])"
DEFUSED = f"^'({_FORMULA})"
"""Finds the apostrophe that was added. Python and Arrow both read this pattern."""
_SIGNED_FIGURE = re.compile(r"[+-][0-9]+\.[0-9]+")


def spreadsheet_csv(frame: pd.DataFrame, line_end: str = "\r\n", separator: str = ",") -> str:
    """Write CSV without the index. An apostrophe leads any text that a spreadsheet would run."""
    safe = frame.set_axis(range(frame.shape[1]), axis="columns")
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe[position] = safe[position].astype(object).map(_defused)
    header = [*map(_defused, frame.columns)]
    return safe.to_csv(sep=separator, index=False, header=header, lineterminator=line_end)


def spreadsheet_xlsx(frame: pd.DataFrame, about: Sequence[pd.DataFrame] = ()) -> bytes:
    """Write an Excel workbook in which all text is stored as text, and never as a formula.

    The tables `about` it stand one under the other on a second sheet.
    """
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    file = BytesIO()

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        return text

    for title, tables in (("Sheet", [frame]), (ABOUT_SHEET, about)):
        for number, table in enumerate(tables):
            if number == 0:
                sheet = book.create_sheet(title)
                sheet.freeze_panes = "A2"
                sheet.column_dimensions["A"].width = 24
            else:
                sheet.append(())
            for row in (table.columns, *table.astype(object).itertuples(index=False)):
                sheet.append([*map(cell, row)])
    book.save(file)
    return file.getvalue()


def _defused(cell: object) -> object:
    is_live = (
        isinstance(cell, str) and re.match(_FORMULA, cell) and not _SIGNED_FIGURE.fullmatch(cell)
    )
    return f"'{cell}" if is_live else cell


def restored_text(cell: str) -> str:
    """Return a cell as it was before `spreadsheet_csv`."""
    return re.sub(DEFUSED, r"\1", cell)
