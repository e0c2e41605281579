"""Which of a table's columns names the bags, and which only number the rows."""

import re
from collections.abc import Sequence

import numpy as np

from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import (
    Findings,
    keyword,
    listed,
    option_name,
    quoted,
)
from miml_core.io.groups import named_like_groups
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import Grouping, fold_column
from miml_core.io.tables.label_columns import LABELS_NAME, holds_names, is_steady
from miml_core.io.tables.numbers import is_numeric
from miml_core.io.tables.table import (
    BAG_NAME,
    ID_NAME,
    LABEL_PREFIX,
    Table,
)

FEATURE_PREFIX = "feature:"
_INSTANCE_NAME = re.compile(r"(instance|inst|row)(id|no|nr|num|number|index|idx)?|id|unnamed\d+")
COUNTER_NAME = re.compile(r"|index|idx|no|nr|n|num|number|line|column\d+")
_ID_SUFFIX = re.compile(r"(?i:[\W_]id)$|[a-z]I[dD]$")


def guess_bag_column(
    table: Table, free: Sequence[str], roles: ColumnRoles, findings: Findings
) -> str:
    likely = [name for name in free if BAG_NAME.fullmatch(keyword(name))]
    if not likely:
        first = [name for name in free if not is_numbering(name, table.columns[name])][:1]
        named = [
            name for name in free if ID_NAME.fullmatch(keyword(name)) or _ID_SUFFIX.search(name)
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
                findings.notice(
                    f"The bag ids are read from {quoted(found[0])}, whose rows agree in their "
                    f"labels, and not from {listed(likely)}. If that is wrong, set "
                    f"{option_name('bag_column')}."
                )
            likely = found or likely
    problem = f"Each of {listed(likely)} could be the bag id." if likely else "No bag id was found."
    return roles.settle_bag_column(likely, problem)


def _gathers(table: Table, name: str) -> bool:
    """Whether a column repeats its values too often for `_keeps_labels` to be chance."""
    cells = table.columns[name]
    if is_flag_column(cells) or LABELS_NAME.fullmatch(keyword(name)):
        return False
    return _could_group(table, name) and 3 <= len(cells.distinct) <= 2 * len(cells) / 3


def _keeps_labels(table: Table, name: str) -> bool:
    """Whether rows with one value in this column also agree in what may be the labels."""
    bags = Grouping.of(table.columns[name].distinct.tolist(), table.columns[name].codes)
    others = {other: own for other, own in table.columns.items() if other != name}
    marks = [
        own for n, own in others.items() if LABELS_NAME.fullmatch(keyword(n)) and holds_names(own)
    ]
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


def counts_rows(cells: Cells) -> bool:
    first = cells[0]
    counted = np.arange(len(cells)) + int(first) if first in ("0", "1") else None
    return counted is not None and np.array_equal(cells.plain_numbers(), counted)


def is_numbering(name: str, cells: Cells) -> bool:
    """Whether a column only numbers the rows or instances."""
    if name.startswith((LABEL_PREFIX, FEATURE_PREFIX)):
        return False
    if _names_a_numbering(name):
        return cells.are_digits()
    unnamed_index = name == "column 1" and cells.are_digits()
    return unnamed_index or (bool(COUNTER_NAME.fullmatch(keyword(name))) and counts_rows(cells))


def _names_a_numbering(name: str) -> bool:
    return bool(_INSTANCE_NAME.fullmatch(keyword(name)) or _ID_SUFFIX.search(name))
