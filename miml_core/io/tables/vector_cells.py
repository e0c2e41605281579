"""A vector that is written as text in one cell, with or without brackets."""

import re
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Floats
from miml_core.io.guessing.columns import LABELS_NAME
from miml_core.io.names import keyword
from miml_core.io.tables.cells import Cells, NumberCells
from miml_core.io.tables.table import NARROWEST_VECTOR, Table

_NUMBER = r"(?:[-+]?\d*\.?\d++\.?(?:e[-+]?\d+)?|nan|-?inf|\.\.\.)"
_VECTOR = re.compile(
    rf"(?i)(?:array|tensor)?([\[({{]*)\s*({_NUMBER}(?:[\s,;|]++{_NUMBER}){{2,}})[\s,]*[\])}}]*"
    r"(?:, ?dtype=[\w.]+\))?"
)
_SHAPES = re.compile(r"b?box(es)?|boundingbox|rect|polygon|points|segmentation")
_CELLS_TRIED = 5


def with_vectors_spread(table: Table) -> Table:
    """Give each place of such a vector a column of its own."""
    columns: dict[str, Cells] = {}
    vector = list(table.vector)
    for name, cells in table.columns.items():
        if width := _width(name, cells):
            values = _values(table, name, width)
            own = {f"{name}{at}": NumberCells(one) for at, one in enumerate(values.T, 1)}
            columns |= own
            vector += own if width >= NARROWEST_VECTOR else ()
        else:
            columns[name] = cells
    return replace(table, columns=columns, vector=vector)


def _parts(cell: str) -> list[str]:
    found = _VECTOR.fullmatch(cell)
    return re.split(r"[\s,;|]+", found[2]) if found else []


def _width(name: str, cells: Cells) -> int:
    """Give the length of the column's vectors; 0 if it holds anything else, such as labels."""
    if isinstance(cells, NumberCells):
        return 0
    sample = cells.first_filled(_CELLS_TRIED)
    vectors = list(map(_parts, sample))
    if not (vectors and all(vectors)) or LABELS_NAME.fullmatch(keyword(name)):
        return 0
    parts = [part for own in vectors for part in own]
    # The commas of 1,234,567.5 separate nothing.
    are_fractions = 2 * sum("." in part for part in parts) > len(parts)
    is_one_width = len(set(map(len, vectors))) == 1 and len(vectors[0]) >= NARROWEST_VECTOR
    are_flags = all(re.fullmatch(r"-?[01](\.0*)?", part) for part in parts)
    is_vector = (are_fractions or is_one_width) and not are_flags
    return len(vectors[0]) if is_vector and not _SHAPES.fullmatch(keyword(name)) else 0


def _values(table: Table, name: str, width: int) -> Floats:
    check_counts(instances=len(table.row_numbers), features=width)
    values = np.full((len(table.row_numbers), width), np.nan)
    for row, cell in enumerate(checking(table.columns[name].tolist())):
        parts = _parts(cell)
        if "..." in parts:
            raise MIMLError(
                f"{table.place(name, row)} holds a vector that was shortened with '...' as it was "
                "printed. Save all of its numbers, for example as a list or in a .npy file."
            )
        if cell and len(parts) != width:
            raise MIMLError(
                f"{table.place(name, row)} has {len(parts):,} numbers, and the first row "
                f"{width:,}. Correct it, or delete the row."
            )
        values[row] = parts or np.nan
    return values
