"""Numbers as tables spell them: decimal points or commas, with or without thousands marks."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import report
from miml_core.datasets.bags import LARGEST_VALUE, TOO_LARGE, Bools, Floats, Indices
from miml_core.io.findings import Findings, option_name, quoted
from miml_core.io.join import MISSING_ADVICE
from miml_core.io.options import DECIMALS, MISSING_CHOICES
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.overlap import overlapped
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import Table

_GAP = re.compile(r"(?i)|#?n[./]?a\.?|<na>|nan|null|none|[-–?.]")
_ROWS_A_STEP, _COLUMNS_A_STEP = 2**13, 24
_SPACERS = " '’\u00a0\u202f\u2009"
_NUMERIC = re.compile(
    r"(?i)['(<>~$€£\s]*[-+−–]?[$€£]?[.,]?\d[^a-z]*([a-z]{1,3}[^a-z]*)?"
    r"|[-+]?(inf(inity)?|nan)|n/?a|null|[-?]|#[a-z/0]+[!?]?"
)


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands}{_SPACERS}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?")


_SPELLINGS = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}
_PLAIN = {
    "point": str.maketrans("", "", f",{_SPACERS}"),
    "comma": str.maketrans(",", ".", f".{_SPACERS}"),
}


def is_numeric(cells: Cells) -> bool:
    """Whether a column is meant to hold numbers, even if some are missing or mistyped."""
    sample = cells.first_filled(200)
    return 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in sample) >= max(len(sample), 1)


def read_numbers(table: Table, names: Sequence[str], places: Indices, findings: Findings) -> Floats:
    """(rows, names), with each of the table's rows at its place."""
    decimal = _decimal_mark(table, names, findings)
    values, doubtful = np.empty((len(places), len(names))), np.zeros(len(names), bool)
    tiles = [
        (slice(row, row + _ROWS_A_STEP), slice(column, column + _COLUMNS_A_STEP))
        for row in range(0, len(places), _ROWS_A_STEP)
        for column in range(0, len(names), _COLUMNS_A_STEP)
    ]

    def fill(tile: tuple[slice, slice]) -> Bools:
        rows, columns = tile
        block = np.array([_numbers(table.columns[name][rows], decimal) for name in names[columns]])
        values[places[rows], columns] = block.T
        return ~(np.abs(block).max(axis=1) <= LARGEST_VALUE)

    for done, has_doubts in enumerate(overlapped(fill, tiles)):
        report("Reading the numbers", (done + 1) / len(tiles))
        doubtful[tiles[done][1]] |= has_doubts
    for position in np.flatnonzero(doubtful).tolist():
        _check_column(table, names[position], values[places, position], decimal, findings)
    return values


def _numbers(cells: Cells, decimal: str) -> Floats:
    values = cells.plain_numbers(DECIMALS[decimal])
    if len(odd := np.flatnonzero(~np.isfinite(values))):
        values, others = values.copy(), cells[odd]
        spelled = [_number(cell, decimal) for cell in others.distinct.tolist()]
        values[odd] = np.array(spelled)[others.codes]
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


def _tidy(cell: str) -> str:
    return restored_text(cell).replace("−", "-").replace("–", "-")


def _number(cell: str, decimal: str) -> float:
    text = _tidy(cell)
    return float(text.translate(_PLAIN[decimal])) if _SPELLINGS[decimal].fullmatch(text) else np.nan


def _decimal_mark(table: Table, names: Sequence[str], findings: Findings) -> str:
    """The mark of the first number that can be read in only one way."""
    marks = list(DECIMALS)
    if given := findings.given("decimal", marks):
        return given
    separator = findings.choices.get("separator")
    # Semicolons come from the countries that write a thousand as 1.000.
    points_are_decimal = separator is None or separator.value != "semicolon"
    doubt = ""
    for name in names:
        for row, cell in _marked(table.columns[name]):
            fitting = [mark for mark in marks if _SPELLINGS[mark].fullmatch(_tidy(cell))]
            if len(fitting) == 1:
                _refuse_mixed_columns(table, names, fitting[0], findings)
                return findings.settle("decimal", marks, fitting, "")
            if fitting and not doubt and ("," in cell or not points_are_decimal):
                doubt = f"{table.place(name, row)} holds {quoted(cell)}"
    problem = f"{doubt}, whose mark may set off either decimals or thousands."
    return findings.settle("decimal", marks, marks if doubt else ["point"], problem)


def _marked(cells: Cells) -> Iterator[tuple[int, str]]:
    """The rows with a point or a comma, and their cells."""
    for start in range(0, len(cells), _ROWS_A_STEP):
        some = cells[start : start + _ROWS_A_STEP]
        rows = np.flatnonzero(some.matching("[,.]"))
        yield from zip((start + rows).tolist(), some[rows].tolist(), strict=True)


def _refuse_mixed_columns(
    table: Table, names: Sequence[str], decimal: str, findings: Findings
) -> None:
    """A column with nothing but 1.234 next to one with 0,5 may have come from another program."""
    other = "," if decimal == "point" else "."
    for name in names:
        cells = table.columns[name]
        if other in cells[0] and cells.matching(f"^[^,.]*[{other}][^,.]*$").all():
            raise findings.question(
                "decimal",
                list(DECIMALS),
                f"{table.place(name, 0)} holds {quoted(cells[0])}, but other columns have a "
                f"decimal {decimal}. Use one decimal mark throughout, unless this marks thousands.",
            )
