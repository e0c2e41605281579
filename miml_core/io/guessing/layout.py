"""Where a table begins and ends among a file's rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.guessing.columns import BAG_NAME, ID_NAME
from miml_core.io.names import keyword, quoted
from miml_core.io.tables.table import LABEL_PREFIX, Row, Table

_CLASS = re.compile(r"([-+]?1|0)(\.0*)?")
_BAG = re.compile(r"\d+(\.0*)?|.*[^\W\deE].*")
NUMBER_LIKE = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
# The places of the class and of the bag; -1 is the last column.
_LAYOUTS = ((0, 1), (1, 0), (-1, 0))
_TOTAL = re.compile(r"(grand|sub)?totals?|sum")
_SUMMARY = re.compile(
    rf"{_TOTAL.pattern}|averages?|avg|means?|median|min(imum)?|max(imum)?|sd|std(dev)?|stdev|count"
    r"|standarddeviation|mittelwert|summe|gesamt|moyenne|somme|promedio|m[eé]dia"
)
_MOST_TITLE_ROWS = _MOST_FOOT_ROWS = 8


@dataclass(frozen=True)
class Header:
    """`number` is the last row before the data. `n_labels` is what a line above may declare."""

    names: list[str]
    number: int
    notice: str = ""
    n_labels: int = 0


def header_among(rows: Sequence[Row]) -> Header:
    filled = [sum(map(bool, cells)) for _, cells in rows]
    if max(filled) < 2:
        return Header(rows[0][1], rows[0][0])
    _, usual = max((times, count) for count, times in Counter(filled).items() if count > 1)
    # Titles are emptier than the data. A header may lack its first cell, over the row names.
    n_titles = next(at for at, count in enumerate(filled) if count > 1 and count + 1 >= usual)
    body = [cells for _, cells in rows[n_titles:]]
    if n_titles <= _MOST_TITLE_ROWS and (assumed := _classic_layout(body)):
        return Header(assumed[0], rows[n_titles][0] - 1, assumed[1])
    start = _header_position(rows, filled, usual)
    number, names = rows[start]
    if _has_row_names(names, [cells for _, cells in rows[start + 1 :]]):
        names = ["", *names]
    above = " ".join(filter(None, rows[start - 1][1])) if start else ""
    if re.fullmatch(r"[0-9]{1,4}", above) and 0 < int(above) < len(names) - 1:
        return Header(names, number, n_labels=int(above))
    return Header(
        names, number, f"Skipped the text above the header, which is row {number}." * (start > 0)
    )


def _has_row_names(header: list[str], rows: Sequence[list[str]]) -> bool:
    """R's `write.table` starts each row with a name of its own, and puts no header over those."""
    firsts = [cells[0] for cells in rows]
    n_named = max(at for at, name in enumerate(header, 1) if name)
    is_longer = all(len(cells) == len(header) + 1 for cells in rows)
    if not (is_longer and len(rows) > 1 and len(set(firsts)) == len(firsts)):
        return False
    if any(cells[n_named] for cells in rows):
        return True
    if all(map(str.isdecimal, firsts)):
        raise MIMLError(
            "Each row has one cell more than the header, and its last is empty. So either it "
            "starts with a row number, as R writes it, or a separator ends it. Add a name for the "
            "row numbers to the header, or delete the separators at the ends."
        )
    return False


def _header_position(sample: Sequence[Row], filled: list[int], usual: int) -> int:
    """The first row that is about as full as the data."""
    full = [
        position
        for position, (_, cells) in enumerate(sample)
        if filled[position] > 1 and filled[position] + (not cells[0]) >= usual
    ]
    for position, (_, cells) in enumerate(sample[: full[0] + 5]):
        names = [keyword(cell) for cell in cells]
        names_ids = any(BAG_NAME.fullmatch(name) or ID_NAME.fullmatch(name) for name in names)
        if names_ids and filled[position] >= max(2, usual - 1):
            return position
        if position in full and _numbers_in(cells):
            break
    number, cells = sample[full[0]]
    if _numbers_in(cells) and not counts_up(cells):
        above = sample[full[0] - 1][1] if full[0] else []
        if len(above) > 2 and all(above) and not _numbers_in(above):
            # A header that is too short: it is R's, or the check of the widths will report it.
            return full[0] - 1
        raise MIMLError(
            f"Row {number} holds numbers where the header should be. Add a row above the data "
            "that names every column."
        )
    return full[0]


def _numbers_in(cells: list[str]) -> list[str]:
    return list(filter(NUMBER_LIKE.fullmatch, cells))


def counts_up(cells: list[str]) -> bool:
    """Whether the numbers in a row are 0, 1, 2… or 1, 2, 3…, as unnamed features are called."""
    numbers = _numbers_in(cells)
    counted = [str(number) for number in range(len(numbers) + 1)]
    return len(numbers) > 2 and numbers in (counted[:-1], counted[1:])


def _classic_layout(rows: Sequence[list[str]]) -> tuple[list[str], str] | None:
    """A header and a notice, if all rows are data as the classic benchmarks have it."""
    if len(rows[0]) > 1 and not any(row[-1] for row in rows):  # a separator ends every row
        found = _classic_layout([row[:-1] or row for row in rows])
        return found and ([*found[0], ""], found[1])
    width = len(rows[0])
    if (
        width < 3
        or any(len(row) != width for row in rows)
        or not all(map(NUMBER_LIKE.fullmatch, rows[0][2:]))
    ):
        return None
    columns = list(zip(*rows, strict=True))

    def is_class(column: int, bag: int) -> bool:
        pairs = set(zip(columns[bag], columns[column], strict=True))
        return all(map(_CLASS.fullmatch, columns[column])) and len(pairs) == len(set(columns[bag]))

    def fits(column: int, bag: int) -> bool:
        are_ids = all(map(_BAG.fullmatch, columns[bag])) and len(set(columns[bag])) < len(rows)
        # Two such columns side by side are labels, which need their names.
        beside = -2 if column == -1 else 2
        return are_ids and is_class(column, bag) and not (width > 3 and is_class(beside, bag))

    if not (fitting := [layout for layout in _LAYOUTS if fits(*layout)]):
        return None
    column, bag = fitting[0]
    roles, numbers = {column % width: "class", bag: "bag"}, iter(range(1, width))
    notice = (
        f"There is no header, so the layout is assumed: column {column % width + 1} is the class, "
        f"column {bag + 1} the bag, and the others are features. Add a header if that is wrong."
    )
    return [roles.get(at) or f"f{next(numbers)}" for at in range(width)], notice


def without_summary_rows(table: Table) -> Table:
    """Rows of sums or means at the foot would be instances, and hide the 0/1 columns."""
    n_rows = end = len(table.row_numbers)
    # Our own exports have none, and a bag in them may be called "Total".
    if any(name.startswith(LABEL_PREFIX) for name in table.columns):
        return table
    while end > max(2, n_rows - _MOST_FOOT_ROWS) and _summary_word(table, end - 1):
        end -= 1
    if end == n_rows:
        return table
    word, row = _summary_word(table, end), table.row_numbers[end]
    if _sums_up(table, end):
        notice = f"Left out the summary from row {row} on ({quoted(word)})."
        return replace(table.rows(slice(end)), notices=(*table.notices, notice))
    if _TOTAL.fullmatch(keyword(word)):
        raise MIMLError(
            f"Row {row} looks like a row of totals ({quoted(word)}). Delete it, or rename it if it "
            "is a bag."
        )
    return table


def _summary_word(table: Table, row: int) -> str:
    cells = next((cells for cells in table.columns.values() if cells[row]), None)
    if cells is None or not _SUMMARY.fullmatch(keyword(cells[row])):
        return ""
    return cells[row] if (cells.codes == cells.codes[row]).sum() == 1 else ""


def _sums_up(table: Table, row: int) -> bool:
    """Whether most numbers in a row are one statistic of those above, to the digits shown."""
    ways = np.sum, np.mean, np.median, np.min, np.max, len, partial(np.std, ddof=1)
    fits, n_numbers = np.zeros(len(ways)), 0
    for cells in table.columns.values():
        if NUMBER_LIKE.fullmatch(cell := cells[row]):
            values, n_numbers = cells[: row + 1].plain_numbers(".,"), n_numbers + 1
            if len(above := values[:-1][np.isfinite(values[:-1])]) > 1:
                unit = 10.0 ** -len("".join(re.split("[.,]", cell)[1:2]))
                fits += np.isclose([way(above) for way in ways], values[-1], atol=0.51 * unit)
    # A formula that was never calculated leaves its cell empty.
    is_bare = sum(bool(cells[row]) for cells in table.columns.values()) == 1
    return 2 * fits.max() > n_numbers or (is_bare and len(table.columns) > 2)
