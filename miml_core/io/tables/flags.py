"""Cells that say yes or no."""

import re
from typing import Any

import numpy as np

from miml_core.io.tables.grouping import factorized
from miml_core.io.tables.table import Texts

YES, NO, MINUS, BLANK, OTHER = range(5)
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "t", "x", "✓", "✔", "wahr", "vrai", "ja", "oui"), YES),
    **dict.fromkeys(("false", "no", "n", "f", "falsch", "faux", "nein", "non"), NO),
    "": BLANK,
}


def _flag(cell: str) -> int:
    if number := re.fullmatch(r"'?([-+−]?)([01])(?:[.,]0*)?(?:[eE][-+]?0+)?", cell):
        return NO if number[2] == "0" else MINUS if number[1] in ("-", "−") else YES
    return _WORDS.get(cell.lower(), OTHER)


def read_flags(cells: Texts) -> Any:
    distinct, codes = factorized(cells.tolist())
    return np.array([_flag(cell) for cell in distinct], np.int8)[codes]


def is_flag_column(cells: Texts) -> bool:
    if (read_flags(cells[:50]) == OTHER).any():
        return False
    distinct = {cell.lower() for cell in cells.tolist()} - {""}
    # A column of x and y holds two names, not two ways to say yes.
    letters = [_flag(cell) for cell in distinct if len(cell) == 1 and cell.isalpha()]
    are_flags = all(_flag(cell) != OTHER for cell in distinct)
    return bool(distinct) and are_flags and len(set(letters)) == len(letters)
