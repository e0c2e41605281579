"""A table's columns of features as numbers, and what is wrong with those that are none."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.parallel import in_threads
from miml_core.datasets.bags import LARGEST_VALUE, TOO_LARGE, Bools, Floats, Indices
from miml_core.io.findings import Findings
from miml_core.io.guessing.marks import decimal_mark
from miml_core.io.join import MISSING_ADVICE
from miml_core.io.names import quoted
from miml_core.io.options import DECIMALS, MISSING_CHOICES, option_name
from miml_core.io.tables.number_spelling import numbers_in
from miml_core.io.tables.table import Table

_GAP = re.compile(r"(?i)|#?n[./]?a\.?|<na>|nan|null|none|[-+]?inf(inity)?|[-–?.]")
_ROWS_A_STEP, _COLUMNS_A_STEP = 2**13, 24


def read_numbers(table: Table, names: Sequence[str], places: Indices, findings: Findings) -> Floats:
    """(rows, names), with each of the table's rows at its place."""
    separator = findings.choices.get("separator")
    decimal = findings.given("decimal", list(DECIMALS)) or findings.settle(
        "decimal", list(DECIMALS), decimal_mark(table, names, separator and separator.value)
    )
    values, doubtful = np.empty((len(places), len(names))), np.zeros(len(names), bool)
    tiles = [
        (slice(row, row + _ROWS_A_STEP), slice(column, column + _COLUMNS_A_STEP))
        for row in range(0, len(places), _ROWS_A_STEP)
        for column in range(0, len(names), _COLUMNS_A_STEP)
    ]

    def fill(tile: tuple[slice, slice]) -> Bools:
        rows, columns = tile
        block = np.array(
            [numbers_in(table.columns[name][rows], decimal) for name in names[columns]]
        )
        values[places[rows], columns] = block.T
        return ~(np.abs(block).max(axis=1) <= LARGEST_VALUE)

    works = [partial(fill, tile) for tile in tiles]
    for (_, columns), has_doubts in zip(
        tiles, in_threads(works, "Reading the numbers"), strict=True
    ):
        doubtful[columns] |= has_doubts
    for position in np.flatnonzero(doubtful).tolist():
        _check_column(table, names[position], values[places, position], decimal, findings)
    return values


def _check_column(
    table: Table, name: str, values: Floats, decimal: str, findings: Findings
) -> None:
    cells, faulty = table.columns[name], np.flatnonzero(~(np.abs(values) <= LARGEST_VALUE))
    if findings.options.missing:
        odd = cells[faulty]
        is_gap = np.array([bool(_GAP.fullmatch(cell)) for cell in odd.distinct.tolist()])
        faulty = faulty[~is_gap[odd.codes]]
    if not len(faulty):
        return
    row = int(faulty[0])
    cell, place = cells[row], table.place(name, row)
    if np.isfinite(values[row]):
        raise MIMLError(f"{place} holds {quoted(cell)}, {TOO_LARGE}")
    problem = "is empty"
    if cell:
        problem = f"holds {quoted(cell)}, not a finite number with a decimal {decimal}"
    advice = "Put a number there, delete the row, leave the column out with "
    advice += option_name("ignore_columns")
    if _GAP.fullmatch(cell):
        findings.offer("missing", MISSING_CHOICES, None)
        raise MIMLError(f"{place} {problem}. {advice}, {MISSING_ADVICE}.")
    with findings.guessing(*["decimal"] * any(mark in cell for mark in ",.")):
        raise MIMLError(f"{place} {problem}. {advice}.")
