"""Names from a user's file stay text in spreadsheets."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# A formula behind apostrophes matches too and gets one more, so the reader can always remove one.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def spreadsheet_csv(frame: "pd.DataFrame", line_end: str = "\r\n") -> str:
    """CSV without the index. An apostrophe leads any text that a spreadsheet would run."""
    safe = frame.set_axis(range(frame.shape[1]), axis="columns")
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe[position] = safe[position].astype(object).map(_defused)
    header = [_defused(name) for name in frame.columns]
    return str(safe.to_csv(index=False, header=header, lineterminator=line_end))


def _defused(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def restored_text(cell: str) -> str:
    """A cell as it was before `spreadsheet_csv`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
