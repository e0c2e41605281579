"""Where a table begins and ends among a file's rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.guessing.columns import is_bag_name, is_id_name
from miml_core.io.names import name_test, numbered, quoted
from miml_core.io.tables.table import Row, Table

_CLASS = re.compile(r"([-+]?1|0)(\.0*)?")
_BAG = re.compile(r"\d+(\.0*)?|.*[^\W\deE].*")
NUMBER_LIKE = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_is_total = name_test(r"(grand|sub)?totals?|sum|averages?")
_is_summary = name_test(
    r"(grand|sub)?totals?|sum|averages?|avg|means?|median|min(imum)?|max(imum)?|sd|std(dev)?|stdev"
    r"|count|standarddeviation|mittelwert|summe|gesamt|moyenne|somme|promedio|m[eé]dia"
)
_MOST_TITLE_ROWS = 8


@dataclass(frozen=True)
class Header:
    """The columns' names. `number` is the last row before the data.

    `n_labels` is the count of label columns, which a line above may declare.
    """

    names: list[str]
    number: int
    notice: str = ""
    n_labels: int = 0

    @property
    def n_named(self) -> int:
        """The number of columns up to the last that has a name."""
        return max(at for at, name in enumerate(self.names, 1) if name)


def header_among(rows: Sequence[Row]) -> Header:
    """Find the header among a file's first rows, or make one up for a classic layout."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    if max(filled) < 2:
        return Header(rows[0][1], rows[0][0])
    _, usual = max((times, count) for count, times in Counter(filled).items() if count > 1)
    # Titles are emptier than the data. A header may lack its first cell, over the row names.
    n_titles = next(at for at, count in enumerate(filled) if count > 1 and count + 1 >= usual)
    body = [cells for _, cells in rows[n_titles:]]
    if n_titles <= _MOST_TITLE_ROWS and (assumed := _classic_layout(body, rows[n_titles][0])):
        return assumed
    start = _header_position(rows, filled, usual)
    number, names = rows[start]
    if _has_row_names(Header(names, number), [cells for _, cells in rows[start + 1 :]]):
        names = ["", *names]
    above = " ".join(filter(None, rows[start - 1][1])) if start else ""
    if re.fullmatch(r"[0-9]{1,4}", above) and 0 < int(above) < len(names) - 1:
        return Header(names, number, n_labels=int(above))
    notice = f"Skipped the text above the header, which is row {number}." if start else ""
    return Header(names, number, notice)


def _has_row_names(header: Header, rows: Sequence[list[str]]) -> bool:
    """Tell whether each row starts with a name that has no header, as R's `write.table` has it."""
    firsts = [cells[0] for cells in rows]
    if {*map(len, rows)} != {len(header.names) + 1} or not 1 < len({*firsts}) == len(rows):
        return False
    if any(cells[header.n_named] for cells in rows):
        return True
    if all(map(str.isdecimal, firsts)):
        raise MIMLError(
            "Each row has one cell more than the header, and its last is empty. So either it "
            "starts with a row number, as R writes it, or a separator ends it. Add a name for the "
            "row numbers to the header, or delete the separators at the ends."
        )
    return False


def _header_position(sample: Sequence[Row], filled: list[int], usual: int) -> int:
    """Find the first row that is about as full as the data."""
    full = [
        position
        for position, (_, cells) in enumerate(sample)
        if filled[position] > 1 and filled[position] + (not cells[0]) >= usual
    ]
    for position, (_, cells) in enumerate(sample[: full[0] + 5]):
        names_ids = any(is_bag_name(cell) or is_id_name(cell) for cell in cells)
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
    """Tell whether a row's numbers are 0, 1, 2… or 1, 2, 3…, as unnamed features are called."""
    numbers = _numbers_in(cells)
    counted = ["0", *numbered(len(numbers))]
    return len(numbers) > 2 and numbers in (counted[:-1], counted[1:])


def _classic_layout(rows: Sequence[list[str]], number: int) -> Header | None:
    """Make up a header before row `number`, if the rows are as the classic benchmarks have them."""
    columns = [*zip(*rows, strict=False)]
    # A separator may end every row.
    width = len(columns) - (not any(columns[-1]))
    are_even = {*map(len, rows)} == {len(columns)}
    if width < 3 or not (are_even and all(map(NUMBER_LIKE.fullmatch, rows[0][2:width]))):
        return None

    def is_class(column: int, bag: int) -> bool:
        pairs = {*zip(columns[bag], columns[column], strict=True)}
        return all(map(_CLASS.fullmatch, columns[column])) and len(pairs) == len({*columns[bag]})

    # The places of the class, of the bag, and of what would be a second label, which needs a name.
    for column, bag, beside in ((0, 1, 2), (1, 0, 2), (width - 1, 0, width - 2)):
        are_ids = all(map(_BAG.fullmatch, columns[bag])) and len({*columns[bag]}) < len(rows)
        if are_ids and is_class(column, bag) and not (width > 3 and is_class(beside, bag)):
            roles = {column: "class", bag: "bag"}
            features = iter(numbered(width, "f"))
            notice = (
                f"There is no header, so the layout is assumed: column {column + 1} is the class, "
                f"column {bag + 1} the bag, and the others are features. Add a header if that is "
                "wrong."
            )
            return Header(
                [roles.get(at) or next(features) for at in range(width)], number - 1, notice
            )
    return None


def summary_words(table: Table) -> list[str]:
    """List how the rows of sums or means at the foot begin, which are no instances."""
    # Our own exports have none, and a bag in them may be called "Total".
    rows = range(table.n_rows - 1, 1, -1) if not table.marks_labels else ()
    words = [*takewhile(bool, (_summary_word(table, row) for row in rows))]
    top = table.n_rows - len(words)
    if not words or _sums_up(table, top):
        return words
    if _is_total(words[-1]):
        raise MIMLError(
            f"Row {table.row_numbers[top]} looks like a summary ({quoted(words[-1])}), but its "
            "numbers do not add up. Delete it, or rename it if it is a bag."
        )
    return []


def _summary_word(table: Table, row: int) -> str:
    """Return a row's first word, if it is one such as Total that no other row has there."""
    for cells in table.values():
        if (word := cells[row]) and not NUMBER_LIKE.fullmatch(word):
            is_alone = _is_summary(word) and np.count_nonzero(cells.codes == cells.codes[row]) == 1
            return word if is_alone else ""
    return ""


def _sums_up(table: Table, row: int) -> bool:
    """Tell whether most numbers in a row are one statistic of those above, to the digits shown."""
    ways = np.sum, np.mean, np.median, np.min, np.max, len, partial(np.std, ddof=1)
    fits = np.zeros(len(ways))
    n_numbers = 0
    for cells in table.values():
        cell = cells[row]
        if NUMBER_LIKE.fullmatch(cell):
            values = cells[: row + 1].numbers()
            n_numbers += 1
            above = values[:-1][np.isfinite(values[:-1])]
            if len(above) > 1:
                unit = 10.0 ** -len("".join(re.split("[.,]", cell)[1:2]))
                fits += np.isclose([way(above) for way in ways], values[-1], atol=0.51 * unit)
    # A formula that was never calculated leaves its cell empty.
    is_bare = sum(bool(cells[row]) for cells in table.values()) == 1
    return 2 * fits.max() > n_numbers or (is_bare and len(table) > 2)
