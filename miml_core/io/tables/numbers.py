"""A table's columns of features as numbers, and what is wrong with those that are none."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import in_threads
from miml_core.datasets.bags import LARGEST_VALUE, TOO_LARGE, Floats, Indices
from miml_core.io.guessing.marks import decimal_mark
from miml_core.io.join import MISSING_ADVICE
from miml_core.io.names import quoted
from miml_core.io.options import option_name
from miml_core.io.request import ReadRequest
from miml_core.io.tables.number_spelling import numbers_in
from miml_core.io.tables.table import Table

_GAP = r"(?i)^(|#?n[./]?a\.?|<na>|nan|null|none|[-+]?inf(inity)?|[-–?.])$"
_ROWS_A_STEP, _COLUMNS_A_STEP = 2**13, 24


def read_numbers(
    table: Table, names: Sequence[str], places: Indices, request: ReadRequest
) -> Floats:
    """Read these columns into a matrix, with each of the table's rows at its place."""
    decimal = request.settle("decimal", decimal_mark(table, names))
    values = np.empty((len(places), len(names)))

    def fill(row: int, column: int) -> Indices:
        """Read one tile, and return those of its columns in which something is amiss."""
        rows, columns = slice(row, row + _ROWS_A_STEP), slice(column, column + _COLUMNS_A_STEP)
        tile = np.array([numbers_in(table[name][rows], decimal) for name in names[columns]])
        values[places[rows], columns] = tile.T
        return column + np.flatnonzero(~(abs(tile).max(axis=1) <= LARGEST_VALUE))

    works = [
        partial(fill, row, column)
        for row in range(0, len(places), _ROWS_A_STEP)
        for column in range(0, len(names), _COLUMNS_A_STEP)
    ]
    for column in np.unique(np.concatenate([*in_threads(works, "Reading the numbers")])):
        _check_column(table, names[column], values[places, column], decimal, request)
    return values


def _check_column(
    table: Table, name: str, values: Floats, decimal: str, request: ReadRequest
) -> None:
    faulty = np.flatnonzero(~(abs(values) <= LARGEST_VALUE))
    if request.missing:
        faulty = faulty[~table[name][faulty].matching(_GAP)]
    if not len(faulty):
        return
    row = int(faulty[0])
    cell, place = table[name][row], table.place(name, row)
    if np.isfinite(values[row]):
        raise MIMLError(f"{place} holds {quoted(cell)}, {TOO_LARGE}")
    problem = "is empty"
    if cell:
        problem = f"holds {quoted(cell)}, not a finite number with a decimal {decimal}"
    message = (
        f"{place} {problem}. Put a number there, delete the row, leave the column out with "
        f"{option_name('ignore_columns')}"
    )
    if re.match(_GAP, cell):
        raise MIMLError(f"{message}, {MISSING_ADVICE}.")
    if "," in cell or "." in cell:
        with request.guessing("decimal"):
            raise MIMLError(f"{message}.")
    raise MIMLError(f"{message}.")
