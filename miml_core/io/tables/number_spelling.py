"""Numbers as tables spell them: decimal points or commas, with or without thousands marks."""

import re

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.io.options import DECIMALS
from miml_core.io.tables.cells import Cells
from miml_core.io.writing.spreadsheet import restored_text

_SPACERS = " '’\u00a0\u202f\u2009"


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands}{_SPACERS}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?")


SPELLINGS = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}
_PLAIN = {
    "point": str.maketrans("", "", f",{_SPACERS}"),
    "comma": str.maketrans(",", ".", f".{_SPACERS}"),
}


def numbers_in(cells: Cells, decimal: str) -> Floats:
    """Parse a column with this decimal mark. What is no number is not finite."""
    values = cells.plain_numbers(DECIMALS[decimal])
    odd = np.flatnonzero(~np.isfinite(values))
    if len(odd):
        values, others = values.copy(), cells[odd]
        values[odd] = np.array([_number(cell, decimal) for cell in others.distinct])[others.codes]
    return values


def tidy(cell: str) -> str:
    """Give a number a plain minus, without the apostrophe that guards against formulas."""
    return restored_text(cell).replace("−", "-").replace("–", "-")


def _number(cell: str, decimal: str) -> float:
    text = tidy(cell)
    return float(text.translate(_PLAIN[decimal])) if SPELLINGS[decimal].fullmatch(text) else np.nan
