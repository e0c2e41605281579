"""Numbers as tables spell them: decimal points or commas, with or without thousands marks."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Floats
from miml_core.io.findings import Findings, option_name, quoted
from miml_core.io.join import MISSING_ADVICE
from miml_core.io.options import DECIMALS, MISSING_CHOICES
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import Table, Texts

_GAP = re.compile(r"(?i)|#?n[./]?a\.?|<na>|nan|null|none|[-–?.]")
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


def is_numeric(cells: Texts) -> bool:
    """Whether a column is meant to hold numbers, even if some are missing or mistyped."""
    sample = cells[cells != ""][:200].tolist()
    return 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in sample) >= max(len(sample), 1)


def plain_numbers(cells: Texts) -> Floats | None:
    """The column's values, if all are spelled as a program would write them."""
    with suppress(ValueError), np.errstate(over="ignore"):
        # Python would read 1_2 as twelve.
        if (np.strings.find(cells, "_") < 0).all():
            return cells.astype(np.float64)
    return None


def read_numbers(table: Table, names: Sequence[str], findings: Findings) -> Floats:
    decimal = _decimal_mark(table, names, findings)
    values = np.empty((len(table.row_numbers), len(names)))
    for position, name in enumerate(names):
        findings.progress("Reading the table", position / len(names))
        cells = table.columns[name]
        column = plain_numbers(cells) if decimal == "point" else None
        if column is None:
            column = np.array([_number(cell, decimal) for cell in cells.tolist()])
        faulty = np.flatnonzero(~np.isfinite(column))
        is_gap = np.array([bool(_GAP.fullmatch(cell)) for cell in cells[faulty].tolist()], bool)
        if len(faulty := faulty[~is_gap] if findings.options.missing else faulty):
            row = int(faulty[0])
            problem = "is empty"
            if cells[row]:
                problem = (
                    f"holds {quoted(cells[row])}, not a finite number with a decimal {decimal}"
                )
            advice = "Put a number there, delete the row, leave the column out with "
            advice += option_name("ignore_columns")
            if _GAP.fullmatch(cells[row]):
                findings.offer("missing", MISSING_CHOICES, None)
                raise MIMLError(f"{table.place(name, row)} {problem}. {advice}, {MISSING_ADVICE}.")
            with findings.guessing(*["decimal"] * any(mark in cells[row] for mark in ",.")):
                raise MIMLError(f"{table.place(name, row)} {problem}. {advice}.")
        values[:, position] = column
    return values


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
        cells = table.columns[name]
        marked = (np.strings.find(cells, ",") >= 0) | (np.strings.find(cells, ".") >= 0)
        for row in np.flatnonzero(marked).tolist():
            fitting = [mark for mark in marks if _SPELLINGS[mark].fullmatch(_tidy(cells[row]))]
            if len(fitting) == 1:
                _refuse_mixed_columns(table, names, fitting[0], findings)
                return findings.settle("decimal", marks, fitting, "")
            if fitting and not doubt and ("," in cells[row] or not points_are_decimal):
                doubt = f"{table.place(name, row)} holds {quoted(cells[row])}"
    problem = f"{doubt}, whose mark may set off either decimals or thousands."
    return findings.settle("decimal", marks, marks if doubt else ["point"], problem)


def _refuse_mixed_columns(
    table: Table, names: Sequence[str], decimal: str, findings: Findings
) -> None:
    """A column with nothing but 1.234 next to one with 0,5 may have come from another program."""
    own, other = (".", ",") if decimal == "point" else (",", ".")
    for name in names:
        cells = table.columns[name]
        marks = np.strings.count(cells, other)
        if (marks == 1).all() and (np.strings.find(cells, own) < 0).all():
            raise findings.question(
                "decimal",
                list(DECIMALS),
                f"{table.place(name, 0)} holds {quoted(cells[0])}, but other columns have a "
                f"decimal {decimal}. Use one decimal mark throughout, unless this marks thousands.",
            )
