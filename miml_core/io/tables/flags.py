"""Cells that say yes or no."""

import re
from typing import Any

import numpy as np

from miml_core.io.tables.cells import Cells

YES, NO, MINUS, BLANK, UNKNOWN, COUNT, OTHER = range(7)
UNKNOWN_WORDS = re.compile(r"(?i)#?n[./]?a\.?|<na>|nan|null|\?+|unlabell?ed")
_VECTOR = re.compile(r"(?:array|tensor)?\(?[\[({]?([^\[\](){}]*)[\])}]?(?:, ?dtype=[\w.]+)?\)?")
_WORDS = {
    **dict.fromkeys(
        ("true", "yes", "y", "t", "x", "✓", "✔", "wahr", "vrai", "ja", "oui", "present"), YES
    ),
    **dict.fromkeys(("false", "no", "n", "f", "falsch", "faux", "nein", "non", "absent"), NO),
    "": BLANK,
}


def _flag(cell: str) -> int:
    if number := re.fullmatch(r"'?([-+−]?)([01])(?:[.,]0*)?(?:[eE][-+]?0+)?", cell):
        return NO if number[2] == "0" else MINUS if number[1] in ("-", "−") else YES
    return UNKNOWN if UNKNOWN_WORDS.fullmatch(cell) else _WORDS.get(cell.lower(), OTHER)


def read_flags(cells: Cells) -> Any:
    """A COUNT is a whole number above 1."""
    # Measurements are ruled out at once, since a column may have millions of distinct ones.
    sizes = np.abs(values := cells.distinct.plain_numbers(".,"))
    possible = np.flatnonzero(~np.isfinite(sizes) | (sizes == 0) | (sizes == 1))
    flags = np.where((values > 1) & (values == np.floor(values)), COUNT, OTHER).astype(np.int8)
    flags[possible] = [_flag(cell) for cell in cells.distinct[possible]]
    return flags[cells.codes]


def is_flag_column(cells: Cells) -> bool:
    if OTHER in map(_flag, cells[:50]):
        return False
    distinct = {cell.lower() for cell in cells.distinct}
    distinct = {cell for cell in distinct if _flag(cell) not in (BLANK, UNKNOWN)}
    # A column of x and y holds two names, not two ways to say yes.
    letters = [_flag(cell) for cell in distinct if len(cell) == 1 and cell.isalpha()]
    are_flags = all(_flag(cell) != OTHER for cell in distinct)
    return bool(distinct) and are_flags and len(set(letters)) == len(letters)


def vector_flags(cells: Cells) -> Any:
    """(rows, places) flags if the cells are 0/1 vectors of one length or blank; else None."""
    distinct, codes = cells.distinct, cells.codes
    vectors: dict[str, list[int]] = {}
    for cell in distinct:
        if _flag(cell) not in (BLANK, UNKNOWN):
            inside = _VECTOR.fullmatch(cell)
            parts = re.findall(r"[^\s,;|]+", inside[1]) if inside else []
            vectors[cell] = [
                OTHER if part.isalpha() and len(part) < 4 else _flag(part) for part in parts
            ]
            if len(parts) < 2 or not set(vectors[cell]) <= {YES, NO, MINUS}:
                return None
    if len(widths := {len(vector) for vector in vectors.values()}) != 1:
        return None
    width = widths.pop()
    return np.array([vectors.get(cell, [_flag(cell)] * width) for cell in distinct], np.int8)[codes]


def is_blank(cells: Cells) -> bool:
    return all(_flag(cell) in (BLANK, UNKNOWN) for cell in cells.distinct)
