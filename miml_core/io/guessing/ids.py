"""Which of a table's columns names the bags."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    ID_SUFFIX,
    fold_column,
    holds_names,
    is_bag_name,
    is_group_name,
    is_id_name,
    is_labels_name,
    is_numbering,
    is_numeric,
    is_steady,
    looks_like_labels,
)
from miml_core.io.iterables import first, without
from miml_core.io.names import find, keyword, listed, quoted
from miml_core.io.options import option_name
from miml_core.io.tables.cells import joined
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import BagTable, grouped
from miml_core.io.tables.table import Table

BOTH = " + "
"""Joins the names of two columns that only together name a bag."""
_MOST_ID_COLUMNS = 4


def guess_bag_column(table: Table) -> Guess:
    """Guess the column of ids: by its name, its place, or its rows agreeing in their labels."""
    free = table.free
    named = [*filter(is_bag_name, free)]
    likely = at_first = named or _by_name_or_place(table, free)
    # An id may be the instances', such as a tree's, counted through or anew in each plot.
    if not (named or any(not table[n].is_unique and _keeps_labels(table, n) for n in likely)):
        better = [
            name for name in without(free, [fold_column(table, free)]) if _gathers(table, name)
        ]
        likely = without(better, filter(is_group_name, better)) or better or likely
    if not any(_keeps_labels(table, name) for name in likely):
        likely = _restarting(table, free, likely) or likely
    if len(likely) != 1:
        problem = f"Each of {listed(likely)} could be" if likely else "No column seems to be"
        return Guess([], f"{problem} the bag id.")
    [column] = likely
    if column not in at_first:
        notice = (
            f"The bag ids are read from {quoted(column)}, whose rows agree in their labels. If "
            f"that is wrong, set {option_name('bag_column')}."
        )
        return Guess(likely, notice=notice)
    if named or all(is_steady(_by_column(table, column), name) for name in table.labels):
        return Guess(likely)
    return Guess([], f"Rows with the same {quoted(column)} differ in their labels.")


def _by_name_or_place(table: Table, free: list[str]) -> list[str]:
    named = [name for name in free if is_id_name(name) or ID_SUFFIX.search(name)]
    if repeating := [name for name in named if not table[name].is_unique]:
        return repeating
    # An id that never repeats may only name the rows, and the first column the bags.
    leading = first(name for name in free if not is_numbering(table, name))
    if not leading or leading in named or not _could_group(table, leading):
        return named
    second = free[free.index(leading) + 1 :][:1]
    placed = [leading, *(name for name in second if _subdivides(table, name, leading))]
    return named + [name for name in placed if not (named and is_numeric(table[name]))]


def _by_column(table: Table, name: str) -> BagTable:
    """Gather the rows by a column's values, without spelling those out as ids."""
    return grouped(table, (), table[name].codes)


def _gathers(table: Table, name: str) -> bool:
    """Tell whether a column keeps the labels, and repeats its values too often for chance."""
    return (
        not looks_like_labels(table, name)
        and _could_group(table, name)
        and 3 <= len(table[name].distinct) <= 2 * table.n_rows / 3
        and _keeps_labels(table, name)
    )


def _keeps_labels(table: Table, name: str) -> bool:
    """Tell whether rows with one value in this column also agree in what may be the labels."""
    bags = _by_column(table, name)
    others = table.without([name, *name.split(BOTH)])
    marks = (
        table.labels
        or [other for other in filter(is_labels_name, others) if holds_names(table[other])]
        or [other for other, cells in others.items() if is_flag_column(cells) or holds_names(cells)]
    )
    return any(
        1 < (~table[mark].distinct.is_empty).sum() <= len(bags.first_rows) and is_steady(bags, mark)
        for mark in marks
    )


def _subdivides(table: Table, inner: str, outer: str) -> bool:
    """Tell whether `inner` groups rows within `outer`'s groups, as slides do within patients."""
    is_nested = not _by_column(table, inner).disagreement(table[outer].codes)
    is_finer = len(table[outer].distinct) < len(table[inner].distinct) < table.n_rows
    return is_nested and is_finer and _could_group(table, inner)


def _could_group(table: Table, name: str) -> bool:
    cells = table[name]
    is_feature_name = re.fullmatch(r"\D+\d+|[xyz]", keyword(name))
    return not is_numeric(cells) or (
        not is_feature_name and cells.are_digits() and not cells.is_unique
    )


def with_both(table: Table, name: str) -> Table:
    """Add a column such as "site + plot" to a table that has the two."""
    outer, _, inner = (find(part, [*table]) for part in name.partition(BOTH))
    if name in table or not (outer and inner):
        return table
    both = joined([table[outer], table[inner]], "/")
    return replace(table, columns={outer + BOTH + inner: both, **table})


def _restarting(table: Table, free: Sequence[str], likely: Sequence[str]) -> list[str]:
    """Name two columns, like site and plot, whose rows agree in labels only if both are equal."""
    names = [
        name
        for name in free
        if _could_group(table, name)
        and 1 < len(table[name].distinct) <= table.n_rows / 2
        and not looks_like_labels(table, name)
    ][:_MOST_ID_COLUMNS]
    for pair in combinations(sorted(names, key=is_group_name, reverse=True), 2):
        # A column of label names would fit too well, so one must be called like a group or a bag.
        is_named = table.labels or is_group_name(pair[0]) or not holds_names(table[pair[1]])
        both = BOTH.join(pair)
        if (
            is_named
            and ({*pair} & {*likely} or not likely)
            and _gathers(with_both(table, both), both)
        ):
            return [both]
    return []
