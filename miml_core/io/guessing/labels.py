"""Which of a table's columns hold the labels, and which the groups."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    holds_names,
    is_group_name,
    is_labels_name,
    is_numbering,
    is_numeric,
    is_steady,
    named_like_groups,
    series_of,
)
from miml_core.io.iterables import first, grouped_by, only, without
from miml_core.io.names import folded, listed, name_test, quoted
from miml_core.io.tables.cells import SAMPLE_ROWS
from miml_core.io.tables.flags import (
    BLANK,
    NO,
    OTHER,
    UNKNOWN,
    is_blank,
    is_flag_column,
    read_flags,
)
from miml_core.io.tables.grouping import BagTable
from miml_core.io.tables.table import LABEL_PREFIX, Table

_is_amount_name = name_test(r"conf(idence)?|score|count|amount|value|present|presence|n")
# With fewer zeros, a column of whole numbers is more likely a measurement of the bag.
_FEWEST_ZEROS = 0.25


def guess_label_columns(table: BagTable, free: list[str], features: bool, long: bool) -> Guess:
    """Guess all the label columns. If the guess has a problem, they are those to offer.

    With `features`, a column of numbers may be one of those instead. A `long` table may have a
    row for each bag and label.
    """
    flags = [name for name in free if is_flag_column(table[name])]
    others = [name for name in without(free, flags) if table[name].sample]
    named = [*filter(is_labels_name, others)]
    texts = [name for name in others if holds_names(table[name])]
    steady_texts = [name for name in texts if is_steady(table, name)]
    if slots := _slots(table, steady_texts, free):
        return Guess(slots)
    in_series = _in_feature_series(table, without(others, texts), free)
    numbered_features = in_series if features else []
    flags = without(flags, numbered_features)
    steady = [name for name in flags if is_steady(table, name)]
    counts = [
        name
        for name in without(others, named + numbered_features)
        if _holds_counts(table, name, features)
    ]
    if long and (pair := _long_with_amounts(table, named or texts, flags + counts)):
        return Guess(pair)
    if steady_texts:  # a number that changes within a bag, such as a tree's tag, is no label
        named = [name for name in named if name in texts or is_steady(table, name)]
    # One 0/1 column beside names that are called labels, such as "verified", is no rival to them.
    likely = named or steady_texts or ([] if flags or texts[1:] else texts)
    if len(likely) == 1 and len(steady) <= len(only(named, texts)):
        return Guess(likely)
    if named or (steady_texts and len(steady) < 2):
        return Guess(
            only(free, named + steady_texts + steady), "Several columns could be the labels."
        )
    if not (flags or counts):
        return Guess([])

    # Label columns are adjacent. A column beside them may be one more label, with a mistyped cell.
    run = only(free, flags + counts)
    suspects = others
    if features:
        last = (steady or flags or counts)[-1]
        runs = ([*names] for _, names in groupby(free, {*run}.__contains__))
        run = next(names for names in runs if last in names)
        start = free.index(run[0])
        suspects = free[max(start - 1, 0) : start + len(run) + 1]
        if apart := without(steady, run):
            return Guess(flags, f"The 0/1 columns {listed(apart)} could be labels or features.")
        if name := first(without(run, steady + counts)):
            problem = table.describe(name, table.disagreement(read_flags(table.filled(name))))
            return Guess(flags, f"{problem} Or it is no label.")
    for name in without(suspects, run + in_series):
        row = _faulty_flag(table, name)
        if row is not None:
            return Guess(
                only(free, [name, *flags]),
                f"{table.place(name, row)} holds {quoted(table[name][row])} among 0s and 1s. "
                "Correct it if the column is a label; if not, omit it.",
            )
    return Guess(run)


def _holds_counts(table: BagTable, name: str, features: bool) -> bool:
    """Tell whether a column says how often each bag has something, which is often not at all."""
    if not is_numeric(table[name]) or OTHER in read_flags(table[name][:SAMPLE_ROWS]):
        return False
    flags = read_flags(table.filled(name))
    has_zeros = (flags[table.first_rows] == NO).mean() >= _FEWEST_ZEROS
    if OTHER in flags or not has_zeros or is_group_name(name) or is_numbering(table, name):
        return False
    # Where each row is a bag, any feature is steady. Then only a rare count among flags will do.
    is_shown = 2 * len(table.ids) <= len(flags) or _faulty_flag(table, name) is not None
    return not features or (is_shown and is_steady(table, name))


def _long_with_amounts(table: BagTable, texts: list[str], amounts: list[str]) -> list[str]:
    """List the columns of names and of amounts, if there is a row for each bag and label."""
    if len(amounts) > 1:
        amounts = [*filter(_is_amount_name, amounts)]
    if len(amounts) != 1:
        return []
    fitting = [name for name in texts if is_long_with_amounts(table, name, amounts[0])]
    if len(fitting) > 1:  # of those, only the names never repeat within a bag
        fitting = [
            name
            for name in fitting
            if len({*zip(table.bag_of_row, table[name], strict=True)}) == table.n_rows
        ]
    return fitting + amounts if len(fitting) == 1 else []


def is_long_with_amounts(table: BagTable, names: str, amounts: str) -> bool:
    """Tell whether there is a row per bag and label, with a flag or count that may say "none"."""
    cells = table[amounts]
    return (
        not is_flag_column(table[names])
        and holds_names(table[names])
        and not is_steady(table, names)
        and (is_flag_column(cells) or (is_numeric(cells) and NO in read_flags(cells)))
    )


def likely_groups(table: BagTable, free: Sequence[str]) -> list[str]:
    """List those that are named like groups, hold no measurements, and have one value per bag."""
    return [
        name
        for name in named_like_groups(free)
        if table[name].sample
        and (name == "group" or not table[name].contain(r"^[-+]?\d*[.,]\d*[1-9]\d*$"))
        and not table.disagreement(table.filled(name).codes)
    ]


def are_slots(table: Table, columns: Sequence[str]) -> bool:
    """Tell whether several columns hold names, and not each its own label's counts or marks."""
    if any(folded(name).startswith(LABEL_PREFIX) for name in columns):
        return False
    if series_of(columns[0]) and len({*map(series_of, columns)}) == 1:
        return True
    values = {cell for name in columns for cell in table[name].distinct if cell}
    return len(values) > len(columns) and all(
        holds_names(table[name]) or is_blank(table[name]) for name in columns
    )


def _slots(table: Table, texts: list[str], free: list[str]) -> list[str]:
    """List numbered columns with one name each, such as label_1 and label_2. Some may be empty."""
    stems = {*filter(None, map(series_of, texts))}
    stems = {*filter(is_labels_name, stems)} or stems
    slots = [name for name in free if series_of(name) in stems]
    are_names = all(is_blank(table[name]) for name in without(slots, texts))
    return slots if len(stems) == 1 and len(slots) > 1 and are_names else []


def _in_feature_series(table: BagTable, numeric: list[str], free: list[str]) -> list[str]:
    """List the numbered features: if f1 is plainly a feature, so is a 0/1 column f2."""
    stems = {
        stem
        for stem, names in grouped_by(series_of, numeric).items()
        if stem is not None
        and not is_labels_name(stem)
        and any(_faulty_flag(table, name) is None for name in names)
    }
    return [name for name in free if series_of(name) in stems]


def _faulty_flag(table: BagTable, name: str) -> int | None:
    """Find the first row that is not 0 or 1, if for most bags the column looks like a label."""
    if len(table[name][:SAMPLE_ROWS].distinct) > SAMPLE_ROWS / 2:  # plainly a measurement
        return None
    flags = read_flags(table[name])
    is_odd = flags >= UNKNOWN
    is_spoiled = is_odd | (flags == BLANK) | (flags != table.as_first_rows(flags))
    n_spoiled = np.count_nonzero(np.bincount(table.bag_of_row[is_spoiled]))
    are_few = 2 * n_spoiled <= len(table.ids) and 0 < is_odd.mean() < 0.5
    return int(is_odd.argmax()) if are_few else None
