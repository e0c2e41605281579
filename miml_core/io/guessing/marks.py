"""Which marks separate a table's cells, its decimals, and the label names within a cell."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, islice

import numpy as np

from miml_core.io.guessing import Guess
from miml_core.io.iterables import unique
from miml_core.io.names import folded, quoted
from miml_core.io.options import DECIMALS, LABEL_SEPARATORS, SEPARATORS, option_name
from miml_core.io.tables.cells import SAMPLE_ROWS, Cells
from miml_core.io.tables.table import LABEL_PREFIX, Table

_SPACERS = " '’\u00a0\u202f\u2009"
_SPELLINGS = {
    name: re.compile(
        rf"[-+−–]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+)([{mark}]\d*)?"
        r"([eE][-+−]?\d+)?"
    )
    for name, mark, other in (("point", ".", ","), ("comma", ",", "."))
}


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
    widths = []
    n_rows = 0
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


def number_in(cell: str, decimal: str) -> float:
    """Parse a number with this decimal mark and any thousands marks, or else return NaN."""
    if not _SPELLINGS[decimal].fullmatch(cell):
        return np.nan
    plain = re.sub(rf"[^-+\deE{DECIMALS[decimal]}]", "", re.sub("[−–]", "-", cell))
    return float(plain.replace(",", "."))


def decimal_mark(table: Table, names: Sequence[str]) -> Guess:
    """Guess the mark of the first number that can be read in only one way."""
    columns = [table[name] for name in names if type(table[name]) is Cells]
    doubt = ""
    for cells in [*(cells[:SAMPLE_ROWS] for cells in columns[:1]), *columns]:  # mostly, few tell
        for cell in cells[np.flatnonzero(cells.matching("[,.]"))]:
            fitting = [mark for mark in DECIMALS if _SPELLINGS[mark].fullmatch(cell)]
            if len(fitting) == 1:
                return _unless_mixed(columns, *fitting)
            # Semicolons come from the countries that write a thousand as 1.000.
            if fitting and ("," in cell or table.separator == "semicolon"):
                doubt = f"The mark in {quoted(cell)} may set off either decimals or thousands."
    return Guess([] if doubt else ["point"], doubt)


def _unless_mixed(columns: Sequence[Cells], decimal: str) -> Guess:
    """Guess this mark, unless a whole column has the other, as if from another program."""
    other = "," if decimal == "point" else "."
    for cells in columns:
        if other in cells[0] and cells.matching(f"^[^,.]*[{other}][^,.]*$").all():
            return Guess(
                [],
                f"One column has numbers like {quoted(cells[0])}, but others have a decimal "
                f"{decimal}. Use one decimal mark throughout, unless this marks thousands.",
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
