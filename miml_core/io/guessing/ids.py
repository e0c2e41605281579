"""Which of a table's columns names the bags."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    BAG_NAME,
    ID_NAME,
    ID_SUFFIX,
    LABELS_NAME,
    fold_column,
    holds_names,
    is_numbering,
    is_numeric,
    is_steady,
    named_like_groups,
)
from miml_core.io.names import find, keyword, listed, quoted
from miml_core.io.options import option_name
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.table import Table

BOTH = " + "
"""Joins the names of two columns that only together name a bag."""
_MOST_ID_COLUMNS = 4


def guess_bag_column(table: Table, free: Sequence[str]) -> Guess:
    notice, likely = "", [name for name in free if BAG_NAME.fullmatch(keyword(name))]
    if not likely:
        first = [name for name in free if not is_numbering(name, table.columns[name])][:1]
        named = [
            name for name in free if ID_NAME.fullmatch(keyword(name)) or ID_SUFFIX.search(name)
        ]
        repeating = [name for name in named if _repeats(table.columns[name])]
        # An id that never repeats may only name the rows, and the first column the bags.
        unnamed = [name for name in first if name not in named and _could_group(table, name)]
        if unnamed:
            second = free[free.index(unnamed[0]) + 1 :][:1]
            unnamed += [name for name in second if _subdivides(table, name, unnamed[0])]
        if named and not repeating:
            likely = named + [name for name in unnamed if not is_numeric(table.columns[name])]
        else:
            likely = repeating or unnamed
        # An id may be the instances', such as a tree's, counted through or anew in each plot.
        if not any(_repeats(table.columns[n]) and _keeps_labels(table, n) for n in likely):
            folds = fold_column(table, free)
            found = [
                n for n in free if n != folds and _gathers(table, n) and _keeps_labels(table, n)
            ]
            found = [n for n in found if not named_like_groups([n])] or found
            if len(found) == 1 and likely and found[0] not in likely:
                notice = (
                    f"The bag ids are read from {quoted(found[0])}, whose rows agree in their "
                    f"labels, and not from {listed(likely)}. If that is wrong, set "
                    f"{option_name('bag_column')}."
                )
            likely = found or likely
    if not any(_keeps_labels(table, name) for name in likely) and (
        pair := _restarting(table, free, likely)
    ):
        notice = (
            f"The values of {quoted(pair[1])} start again with each {quoted(pair[0])}, so both "
            f"together name a bag. If that is wrong, set {option_name('bag_column')}."
        )
        likely = [BOTH.join(pair)]
    elif table.labels and len(likely) == 1 and not BAG_NAME.fullmatch(keyword(likely[0])):
        bags = Grouping.of_column(table.columns[likely[0]])
        if not all(is_steady(table.columns[n], bags) for n in table.labels if n in table.columns):
            return Guess([], f"Rows with the same {quoted(likely[0])} differ in their labels.")
    problem = f"Each of {listed(likely)} could be the bag id." if likely else "No bag id was found."
    return Guess(likely, problem, notice)


def _gathers(table: Table, name: str) -> bool:
    """Whether a column repeats its values too often for `_keeps_labels` to be chance."""
    cells = table.columns[name]
    if is_flag_column(cells) or LABELS_NAME.fullmatch(keyword(name)):
        return False
    return _could_group(table, name) and 3 <= len(cells.distinct) <= 2 * len(cells) / 3


def _keeps_labels(table: Table, name: str) -> bool:
    """Whether rows with one value in this column also agree in what may be the labels."""
    bags = Grouping.of_column(table.columns[name])
    others = {
        other: own for other, own in table.columns.items() if other not in (name, *name.split(BOTH))
    }
    marks = [
        own for n, own in others.items() if LABELS_NAME.fullmatch(keyword(n)) and holds_names(own)
    ]
    marks = [others[n] for n in table.labels if n in others] or marks
    marks = marks or [own for own in others.values() if is_flag_column(own) or holds_names(own)]
    return any(
        1 < (~own.distinct.is_empty).sum() <= len(bags.ids) and is_steady(own, bags)
        for own in marks
    )


def _repeats(cells: Cells) -> bool:
    return len(cells.distinct) < len(cells)


def _subdivides(table: Table, inner: str, outer: str) -> bool:
    """Whether `inner` groups rows within `outer`'s groups, as slides do within patients."""
    inside, outside = table.columns[inner], table.columns[outer]
    nested = Grouping.of([], inside.codes).first_disagreement(outside.codes) is None
    finer = len(outside.distinct) < len(inside.distinct) < len(inside)
    return nested and finer and _could_group(table, inner)


def _could_group(table: Table, name: str) -> bool:
    cells = table.columns[name]
    if not is_numeric(cells):
        return True
    is_feature_name = re.fullmatch(r"\D+\d+|[xyz]", keyword(name))
    return not is_feature_name and cells.are_digits() and _repeats(cells)


def with_both(table: Table, name: str) -> Table:
    """The table with a column such as "site + plot", if it has the two."""
    outer, _, inner = (find(part, list(table.columns)) for part in name.partition(BOTH))
    if name in table.columns or not (outer and inner):
        return table
    both = Cells.of(
        [f"{a}/{b}" for a, b in zip(table.columns[outer], table.columns[inner], strict=True)]
    )
    return replace(table, columns={f"{outer}{BOTH}{inner}": both} | table.columns)


def _restarting(table: Table, free: Sequence[str], likely: Sequence[str]) -> tuple[str, str] | None:
    """Two columns, like site and plot, whose rows agree in their labels only if both are equal."""
    names = [
        name
        for name in free
        if _could_group(table, name)
        and 1 < len(table.columns[name].distinct) <= len(table.row_numbers) / 2
        and not (is_flag_column(table.columns[name]) or LABELS_NAME.fullmatch(keyword(name)))
    ][:_MOST_ID_COLUMNS]
    for pair in combinations(sorted(names, key=lambda name: not named_like_groups([name])), 2):
        # A column of label names would fit too well, so one must be called like a group or a bag.
        is_named = (
            table.labels or named_like_groups(pair[:1]) or not holds_names(table.columns[pair[1]])
        )
        if is_named and ({*pair} & {*likely} or not likely):
            joined = with_both(table, name := BOTH.join(pair))
            if _gathers(joined, name) and _keeps_labels(joined, name):
                return pair
    return None
