"""Which marks separate a table's cells, its decimals, and the label names within a cell."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, islice

import numpy as np

from miml_core.io.guessing import Guess
from miml_core.io.iterables import unique
from miml_core.io.names import folded, quoted
from miml_core.io.options import DECIMALS, LABEL_SEPARATORS, SEPARATORS, option_name
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.number_spelling import SPELLINGS, tidy
from miml_core.io.tables.table import LABEL_PREFIX, SAMPLE_ROWS, Table

_ROWS_A_STEP = 2**13


def cell_separator(text: str, spaced: str) -> Guess:
    """Guess from the start of a file. `spaced` is that with single spaces between its words."""
    # The names in one of our exports may be full of other separators.
    if text.startswith("bag,") and LABEL_PREFIX in text:
        return Guess(["comma"])
    scores = {name: _regularity(text, mark) for name, mark in SEPARATORS.items() if mark != " "}
    best = max(scores, key=scores.__getitem__)
    # Any prose has spaces, and any number may have a comma. So spaces must fit nearly every row.
    return Guess(["space" if _regularity(spaced, " ")[1] > max(scores[best][1], 0.9) else best])


def _regularity(text: str, separator: str) -> tuple[float, float, int]:
    """Return the lines per row, the share of the rows that have the usual width, and that width.

    Under a wrong separator a quoted cell falls apart, and each of its lines passes for a row.
    """
    rows = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)
    widths, n_rows = [], 0
    with suppress(csv.Error):
        for cells in islice(rows, SAMPLE_ROWS):
            n_rows += 1
            if any(cells):
                widths.append(len(cells))
    if len(widths) > 2 and widths[0] + 1 == widths[1] and (widths[0] > 1 or separator == " "):
        widths[0] += 1  # R writes no header over the row names
    counts = Counter(width for width in widths if width > 1)
    share, width = max(((n / len(widths), width) for width, n in counts.items()), default=(0, 0))
    return rows.line_num / n_rows if share >= 0.5 else 1.0, share, width


def decimal_mark(table: Table, names: Sequence[str]) -> Guess:
    """Guess the mark of the first number that can be read in only one way."""
    doubt = ""
    for name in names:
        for row, cell in _marked(table[name]):
            fitting = [mark for mark in DECIMALS if SPELLINGS[mark].fullmatch(tidy(cell))]
            if len(fitting) == 1:
                return _unless_mixed(table, names, fitting[0])
            # Semicolons come from the countries that write a thousand as 1.000.
            if fitting and not doubt and ("," in cell or table.separator == "semicolon"):
                doubt = f"{table.place(name, row)} holds {quoted(cell)}"
    problem = f"{doubt}, whose mark may set off either decimals or thousands."
    return Guess([] if doubt else ["point"], problem)


def _marked(cells: Cells) -> Iterator[tuple[int, str]]:
    """Yield the rows with a point or a comma, and their cells."""
    for start in range(0, len(cells), _ROWS_A_STEP):
        some = cells[start : start + _ROWS_A_STEP]
        rows = np.flatnonzero(some.matching("[,.]"))
        yield from zip(start + rows, some[rows], strict=True)


def _unless_mixed(table: Table, names: Sequence[str], decimal: str) -> Guess:
    """Guess this mark, unless a whole column has the other, as if from another program."""
    other = "," if decimal == "point" else "."
    for name in names:
        cells = table[name]
        if other in cells[0] and cells.matching(f"^[^,.]*[{other}][^,.]*$").all():
            return Guess(
                [],
                f"{table.place(name, 0)} holds {quoted(cells[0])}, but other columns have a "
                f"decimal {decimal}. Use one decimal mark throughout, unless this marks thousands.",
            )
    return Guess([decimal])


def split_name(text: str, mark: str) -> list[str]:
    """List the names between the marks in a text, without spaces around them. "" is no mark."""
    return [*filter(None, map(str.strip, text.split(mark) if mark else [text]))]


def _joining(cells: Sequence[str], *separators: str) -> list[str]:
    """List the separators that join known names.

    The words of 'sea sunset' also come in other company, and those of 'ankle boot' do not.
    """
    joining = []
    for separator in separators:
        lists = {frozenset(split_name(folded(cell), LABEL_SEPARATORS[separator])) for cell in cells}
        uses = Counter(chain(*lists))
        if any(len(words) > 1 and all(uses[word] > 1 for word in words) for words in lists):
            joining.append(separator)
    return joining


def name_separator(cells: Sequence[str], column: str) -> Guess:
    """Guess what separates the label names in a column's cells."""
    text = "".join(cells)
    likely = [name for name in ("comma", "semicolon", "pipe") if LABEL_SEPARATORS[name] in text]
    if not (likely or "\n" in text):
        unusual = _joining(cells, "space", "slash", "plus")
        likely = _joining(cells, "hash") or (unusual and [*unusual, "none"])
    problem = f"The names in column {quoted(column)} could be separated by {' or '.join(likely)}."
    return Guess(likely or ["comma"], problem)


def joined_names(names: Collection[str]) -> dict[str, str]:
    """Find the names that consist of other names, each with the separator between those."""
    known = {*map(folded, names)}
    return {
        name: separator
        for separator, mark in LABEL_SEPARATORS.items()
        for name in names
        if mark and mark in folded(name) and {*map(str.strip, folded(name).split(mark))} <= known
    }


def folder_separator(names: Sequence[str]) -> Guess:
    """Guess what separates the labels in folders' names. Nothing is likely if each is one."""
    likely = unique(joined_names(names).values())
    likely = likely or _joining(names, "comma", "semicolon", "plus", "ampersand")
    notice = (
        "A folder's name is read as a list of labels. If it is one name, set "
        f"{option_name('label_separator')} to none."
    )
    return Guess(likely, "The folders' names list labels in several ways.", notice)
