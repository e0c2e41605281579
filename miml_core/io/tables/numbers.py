"""A table's features as numbers, with a decimal point or comma and any thousands marks."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import in_threads
from miml_core.datasets.bags import LARGEST_VALUE, TOO_LARGE, Bools, Floats, Indices
from miml_core.io.gaps import MISSING_ADVICE
from miml_core.io.guessing.marks import decimal_mark, number_in
from miml_core.io.names import quoted
from miml_core.io.options import option_name
from miml_core.io.request import ReadRequest
from miml_core.io.tables.table import Table

_GAP = r"(?i)^(|#?n[./]?a\.?|<na>|nan|null|none|[-+]?inf(inity)?|[-–?.])$"


def read_numbers(table: Table, names: Sequence[str], request: ReadRequest) -> Floats:
    """Read these columns into a matrix. It has single precision if all of them have."""
    decimal = request.settle("decimal", decimal_mark(table, names))
    precision = np.result_type(np.float32, *{table[name][:1].numbers().dtype for name in names})
    matrix = np.empty((table.n_rows, len(names)), precision)

    def fill(column: int) -> Indices:
        """Read one column, and return the rows whose cells are no plain numbers."""
        matrix[:, column] = numbers = table[names[column]].numbers(decimal)
        return np.flatnonzero(~_are_usable(numbers))

    works = [partial(fill, column) for column in range(len(names))]
    for column, odd in enumerate(in_threads(works, "Reading the numbers")):
        if len(odd):
            cells = table[names[column]][odd]
            numbers = np.array([number_in(cell, decimal) for cell in cells.distinct])[cells.codes]
            matrix[odd, column] = numbers
            is_fine = _are_usable(numbers) | cells.matching(_GAP) & bool(request.missing)
            for at in np.flatnonzero(~is_fine).tolist():
                raise MIMLError(
                    f"{table.place(names[column], odd[at])} {_fault(cells[at], decimal)}"
                )
    return matrix


def _are_usable(numbers: Floats) -> Bools:
    return abs(numbers) <= np.float64(LARGEST_VALUE)


def _fault(cell: str, decimal: str) -> str:
    remedy = (
        f"Correct it, delete the row, leave the column out with {option_name('ignore_columns')}"
    )
    if re.match(_GAP, cell):
        return f"{f'holds {quoted(cell)}' if cell else 'is empty'}. {remedy}, {MISSING_ADVICE}."
    if np.isfinite(number_in(cell, decimal)):
        return f"holds {quoted(cell)}, {TOO_LARGE}"
    return (
        f"holds {quoted(cell)}, which is no finite number with a decimal {decimal}. {remedy}, or "
        f"set {option_name('decimal')}."
    )
