"""A whole vector in one cell. As text, it may have brackets or not."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check
from miml_core.io.guessing.columns import is_labels_name
from miml_core.io.names import name_test, numbered, quoted
from miml_core.io.tables.cells import Cells, NumberCells
from miml_core.io.tables.table import NARROWEST_VECTOR, Table

_NUMBER = r"(?:[-+]?\d*\.?\d++\.?(?:e[-+]?\d+)?|nan|-?inf|\.\.\.)"
_VECTOR = re.compile(
    rf"(?i)(?:array|tensor)?([\[({{]*)\s*({_NUMBER}(?:[\s,;|]++{_NUMBER}){{2,}})[\s,]*[\])}}]*"
    r"(?:, ?dtype=[\w.]+\))?"
)
_is_shape_name = name_test(r"b?box(es)?|boundingbox|rect|polygon|points|segmentation")
_CELLS_TRIED = 5


def vector_columns(
    name: str, vectors: Iterable[Collection], n_rows: int, width: int
) -> dict[str, Cells]:
    """Give each place of a column's vectors a numbered column. What a vector lacks is missing."""
    check_counts(instances=n_rows, features=width)
    values = np.full((n_rows, width), np.nan)
    for row, vector in enumerate(vectors):
        check()
        try:
            values[row, : len(vector)] = vector
        except (TypeError, ValueError) as error:
            raise MIMLError(
                f"Row {row + 1}, column {quoted(name)} is not a vector of numbers, as the others "
                "are. Correct it, or delete the row."
            ) from error
    return dict(zip(numbered(width, name), map(NumberCells, values.T), strict=True))


def with_vectors_spread(table: Table) -> Table:
    """Replace each column of vectors that are written as text by columns of numbers."""
    columns: dict[str, Cells] = {}
    embedding = [*table.vector]
    for name, cells in table.items():
        if width := _width(name, cells):
            columns |= vector_columns(name, _vectors(table, name, width), table.n_rows, width)
            if width >= NARROWEST_VECTOR:
                embedding += numbered(width, name)
        else:
            columns[name] = cells
    return replace(table, columns=columns, vector=embedding)


def _parts(cell: str) -> list[str]:
    match = _VECTOR.fullmatch(cell)
    return re.split(r"[\s,;|]+", match[2]) if match else []


def _width(name: str, cells: Cells) -> int:
    """Return the length of the column's vectors; 0 if it holds anything else, such as labels."""
    if isinstance(cells, NumberCells):
        return 0
    vectors = [*map(_parts, cells.first_filled(_CELLS_TRIED))]
    if not (vectors and all(vectors)) or is_labels_name(name) or _is_shape_name(name):
        return 0
    parts, width = [*chain(*vectors)], len(vectors[0])
    # The commas of 1,234,567.5 separate nothing.
    are_fractions = 2 * sum("." in part for part in parts) > len(parts)
    is_one_width = {*map(len, vectors)} == {width} and width >= NARROWEST_VECTOR
    are_flags = all(re.fullmatch(r"-?[01](\.0*)?", part) for part in parts)
    return width if (are_fractions or is_one_width) and not are_flags else 0


def _vectors(table: Table, name: str, width: int) -> Iterator[list[str]]:
    for row, cell in enumerate(table[name]):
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
        yield parts
