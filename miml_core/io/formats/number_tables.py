"""A bag's instances in a text file of their own: a table of numbers, with a header or not."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.base import BagFormat, Instances, TableFile
from miml_core.io.formats.delimited import DELIMITED, read_delimited
from miml_core.io.guessing.columns import BAG_NAME, is_numbering, is_numeric
from miml_core.io.guessing.layout import NUMBER_LIKE, Header, counts_up, header_among
from miml_core.io.guessing.measurements import is_about_the_row
from miml_core.io.names import folded, keyword, listed
from miml_core.io.options import ReadOptions, option_name
from miml_core.io.tables.numbers import read_numbers
from miml_core.io.tables.table import Row, Table


def _header(rows: Sequence[Row]) -> Header:
    number, first = rows[0]
    if all(NUMBER_LIKE.fullmatch(cell) or not cell for cell in first) and not counts_up(first):
        return Header([f"f{at}" * bool(cell) for at, cell in enumerate(first, 1)], number - 1)
    return header_among(rows)


def _table(file: InputFile, findings: Findings, is_sample: bool) -> tuple[Table, list[str]]:
    """With the names of its columns of measurements."""
    table = read_delimited(file, findings, is_sample, _header)
    details = findings.options.detail_columns
    names = [name for name, cells in table.columns.items() if is_numeric(cells)]
    aside = filter(is_about_the_row, names) if details is None else details
    ignored = set(map(folded, [*(findings.options.ignore_columns or ()), *aside]))
    return table, [
        n for n in names if not (is_numbering(n, table.columns[n]) or folded(n) in ignored)
    ]


def share_of_numbers(file: InputFile) -> float:
    """How many of its columns are measurements. None are if it is no table, or names its bags."""
    with suppress(MIMLError):
        table, names = _table(file, Findings(ReadOptions()), is_sample=True)
        if not any(BAG_NAME.fullmatch(keyword(name)) for name in table.columns):
            counted = [
                name for name, cells in table.columns.items() if not is_numbering(name, cells)
            ]
            names += filter(is_about_the_row, counted)
            return len({*names}) / max(len(counted), 1)
    return 0.0


def is_bare_matrix(file: TableFile) -> bool:
    """Tell whether a table is all numbers and has no header, as TensorBoard writes vectors."""
    return file.suffix in DELIMITED.suffixes and not file.sample[0] and share_of_numbers(file) == 1


def _read(file: InputFile, findings: Findings) -> Instances:
    own = Findings(findings.options)  # what is told of each file would be told a thousand times
    table, names = _table(file, own, is_sample=False)
    if left := [name for name in table.columns if name not in names and is_about_the_row(name)]:
        findings.notice(
            f"Left out times and positions: {listed(left)}. If that is wrong, set "
            f"{option_name('detail_columns')}."
        )
        findings.offer("detail_columns", table.columns, left)
    if not names:
        raise MIMLError("This has no column of numbers.")
    return Instances(read_numbers(table, names, np.arange(len(table.row_numbers)), own), names)


NUMBER_TABLES = BagFormat("feature table", DELIMITED.suffixes, _read)
