"""A bag's instances in a text file of their own: a table of numbers, with a header or not."""

from collections.abc import Sequence
from contextlib import suppress

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.base import BagFormat, Instances, TableFile
from miml_core.io.formats.delimited import DELIMITED, read_delimited
from miml_core.io.guessing.columns import is_bag_name, is_numbering, is_numeric
from miml_core.io.guessing.layout import NUMBER_LIKE, Header, counts_up, header_among
from miml_core.io.guessing.measurements import is_about_the_row
from miml_core.io.iterables import without
from miml_core.io.names import folded, listed
from miml_core.io.report import advice, offer, recording, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.numbers import read_numbers
from miml_core.io.tables.table import Row


def _header(rows: Sequence[Row]) -> Header:
    number, cells = rows[0]
    if all(map(NUMBER_LIKE.fullmatch, filter(None, cells))) and not counts_up(cells):
        return Header([f"f{at}" if cell else "" for at, cell in enumerate(cells, 1)], number - 1)
    return header_among(rows)


def share_of_numbers(file: InputFile) -> float:
    """Tell how many of its columns are measurements. None are if it is no table, or names bags."""
    with suppress(MIMLError), recording():
        table = read_delimited(file, ReadRequest(is_sample=True), _header)
        if not any(map(is_bag_name, table)):
            names = [name for name in table if not is_numbering(table, name)]
            n_measured = sum(is_about_the_row(name) or is_numeric(table[name]) for name in names)
            return n_measured / max(len(names), 1)
    return 0.0


def is_bare_matrix(file: TableFile) -> bool:
    """Tell whether a table is all numbers and has no header, as TensorBoard writes vectors."""
    return file.suffix in DELIMITED.suffixes and not file.sample and share_of_numbers(file) == 1


def _read(file: InputFile, request: ReadRequest) -> Instances:
    with recording():  # what is told of each file would be told a thousand times
        table = read_delimited(file, request, _header)
        details = request.detail_columns
        about_rows = [*filter(is_about_the_row, table)]
        aside = [*(request.ignore_columns or ()), *(about_rows if details is None else details)]
        ignored = {*map(folded, aside)}
        names = [
            name
            for name in table
            if is_numeric(table[name])
            and not (is_numbering(table, name) or folded(name) in ignored)
        ]
        if not names:
            raise MIMLError("This has no column of numbers.")
        values = read_numbers(table, names, request)
    if left := without(about_rows, names):
        offer("detail_columns", table, left)
        warn(f"Left out times and positions: {listed(left)}.{advice('detail_columns')}")
    return Instances(values, names)


NUMBER_TABLES = BagFormat(DELIMITED.suffixes, "feature table", _read)
