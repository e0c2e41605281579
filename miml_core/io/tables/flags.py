"""Cells that say yes or no."""

import re

import numpy as np
from numpy.typing import NDArray

from miml_core.io.tables.cells import Cells

YES, NO, MINUS, BLANK, UNKNOWN, COUNT, OTHER = range(7)
"""What a cell may say. MINUS is -1, and a COUNT is a whole number above 1."""
Flags = NDArray[np.int8]
UNKNOWN_WORDS = re.compile(r"(?i)#?n[./]?a\.?|<na>|nan|null|\?+|unlabell?ed")
_FLAG = r"[-+−]?[01](?:\.0*)?(?:e[-+]?0+)?|true|false"
_VECTOR = re.compile(
    rf"(?i)(?:array|tensor)?\(?[\[({{]?\s*((?:(?:{_FLAG})(?![\w.])[\s,;|]*+){{2,}})[\])}}]?"
    r"(?:, ?dtype=[\w.]+)?\)?"
)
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


def read_flags(cells: Cells) -> Flags:
    """Tell what each cell says."""
    # Measurements are ruled out at once, since a column may have millions of distinct ones.
    values = cells.distinct.numbers()
    possible = np.flatnonzero(~np.isfinite(values) | (values == 0) | (abs(values) == 1))
    flags = np.where((values > 1) & (values == np.floor(values)), COUNT, OTHER).astype(np.int8)
    flags[possible] = [*map(_flag, cells.distinct[possible])]
    return flags[cells.codes]


def is_flag_column(cells: Cells) -> bool:
    """Tell whether a column holds only ways to say yes and no, and any unknowns."""
    if OTHER in map(_flag, cells[:50]):
        return False
    flags = {cell.lower(): _flag(cell) for cell in cells.distinct}
    # A column of x and y holds two names, not two ways to say yes.
    letters = [flags[cell] for cell in flags if len(cell) == 1 and cell.isalpha()]
    return not (is_blank(cells) or OTHER in flags.values() or len({*letters}) < len(letters))


def vector_flags(cells: Cells) -> Flags | None:
    """Read flags of (rows, places), if the cells are 0/1 vectors of one length, or blank."""
    rows = []
    for cell in cells.distinct:
        if inside := _VECTOR.fullmatch(cell):
            rows.append([*map(_flag, re.findall(r"[^\s,;|]+", inside[1]))])
        elif _flag(cell) in (BLANK, UNKNOWN):
            rows.append([_flag(cell)])
        else:
            return None
    has_one_width = len({*map(len, rows)} - {1}) == 1
    return np.array(np.broadcast_arrays(*rows), np.int8)[cells.codes] if has_one_width else None


def is_blank(cells: Cells) -> bool:
    """Tell whether every cell is empty or says unknown."""
    return all(_flag(cell) in (BLANK, UNKNOWN) for cell in cells.distinct)
