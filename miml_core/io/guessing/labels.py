"""Which of a table's columns hold the labels, and which the groups."""

import re
from collections.abc import Sequence

import numpy as np

from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    LABELS_NAME,
    holds_names,
    is_numbering,
    is_numeric,
    is_steady,
    named_like_groups,
    series_of,
)
from miml_core.io.names import folded, keyword, listed, quoted
from miml_core.io.options import option_name
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import (
    BLANK,
    NO,
    OTHER,
    UNKNOWN,
    is_blank,
    is_flag_column,
    read_flags,
)
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.table import LABEL_PREFIX, SAMPLE_ROWS, Table

_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*")
_AMOUNT = re.compile(r"conf(idence)?|score|count|amount|value|present|presence|n")
# With fewer zeros, a column of whole numbers is more likely a measurement of the bag.
_FEWEST_ZEROS = 0.25


def guess_label_columns(table: Table, free: Sequence[str], bags: Grouping, features: bool) -> Guess:
    """All `likely` columns are labels, unless there is a problem: then they are those to offer.

    With `features`, a column of numbers may be one of those instead.
    """
    flags = [name for name in free if is_flag_column(table.columns[name])]
    flagged = set(flags)
    others = [name for name in free if name not in flagged and table.columns[name].first_filled(1)]
    named = [name for name in others if LABELS_NAME.fullmatch(keyword(name))]
    texts = [name for name in others if holds_names(table.columns[name])]
    steady_texts = [name for name in texts if is_steady(table.columns[name], bags)]
    if slots := _slots(steady_texts, free, table):
        return Guess(slots)
    series = _feature_series([name for name in others if name not in texts], table, bags)
    flags = [name for name in flags if not (features and series_of(name) in series)]
    steady = [name for name in flags if is_steady(table.columns[name], bags)]
    counts = [
        name
        for name in others
        if name not in named
        and not (features and series_of(name) in series)
        and _holds_counts(table, name, bags, features)
    ]
    if not steady:
        named = named or [name for name in steady_texts if _holds_subjects(table, name)]
    if not features and (
        pair := _long_with_amounts(table, named or texts, [*flags, *counts], bags)
    ):
        return Guess(pair)
    if steady_texts:  # a number that changes within a bag, such as a tree's tag, is no label
        named = [name for name in named if name in texts or is_steady(table.columns[name], bags)]
    # One 0/1 column beside names that are called labels, such as "verified", is no rival to them.
    if len(named) == 1 and (not steady or (len(steady) == 1 and named[0] in texts)):
        return Guess(named)
    if not named and len(steady_texts) == 1 and not steady:
        return Guess(steady_texts)
    if named or (steady_texts and len(steady) < 2):
        rivals = {*named, *steady_texts, *steady}
        return Guess(
            [name for name in free if name in rivals], "Several columns could be the labels."
        )
    if not flags and len(texts) == 1:
        return Guess(texts)
    if not (flags or counts):
        return Guess([])

    # Label columns are adjacent. A column beside them may be one more label, with a mistyped cell.
    run = [name for name in free if name in flags or name in counts]
    if features:
        run = _run_around((steady or flags or counts)[-1], free, set(run))
    if apart := [name for name in steady if name not in run]:
        return Guess(flags, f"The 0/1 columns {listed(apart)} could be labels or features.")
    for name in run:
        if features and name not in steady and name not in counts:
            odd = bags.first_disagreement(read_flags(bags.from_first_rows(table.columns[name])))
            problem = bags.describe(table, name, odd or 0)
            return Guess(flags, f"{problem} Make the rows agree if it is a label; if not, omit it.")
    for name in _neighbors(run, free) if features else others:
        row = (
            None
            if series_of(name) in series or name in run
            else _faulty_flag(table.columns[name], bags)
        )
        if row is not None:
            return Guess(
                [other for other in free if other == name or other in flags],
                f"{table.place(name, row)} holds {quoted(table.columns[name][row])} among 0s and "
                "1s. Correct it if the column is a label; if not, omit it.",
            )
    return Guess(run)


def _holds_counts(table: Table, name: str, bags: Grouping, features: bool) -> bool:
    """Whether a column says how often each bag has something, which is often not at all."""
    cells = table.columns[name]
    if not is_numeric(cells) or OTHER in read_flags(cells[:SAMPLE_ROWS]):
        return False
    flags = read_flags(bags.from_first_rows(cells))
    has_zeros = (flags[bags.first_rows] == NO).mean() >= _FEWEST_ZEROS
    if OTHER in flags or not has_zeros or named_like_groups([name]) or is_numbering(name, cells):
        return False
    # Where each row is a bag, any feature is steady. Then only a rare count among flags will do.
    is_shown = 2 * len(bags.ids) <= len(flags) or _faulty_flag(cells, bags) is not None
    return not features or (is_shown and is_steady(cells, bags))


def _holds_subjects(table: Table, name: str) -> bool:
    """Whether a column has what pictures or texts are about, and not the people in a study."""
    cells = table.columns[name].distinct
    is_plural = keyword(name) == "subjects" or bool(cells.matching("[,;|]").any())
    return (
        keyword(name) in ("subject", "subjects") and is_plural and not cells.matching(r"\d").any()
    )


def _long_with_amounts(
    table: Table, texts: Sequence[str], amounts: Sequence[str], bags: Grouping
) -> list[str]:
    """The columns of names and of amounts, if there is a row for each bag and label."""
    if len(amounts) > 1:
        amounts = [name for name in amounts if _AMOUNT.fullmatch(keyword(name))]
    if len(amounts) != 1:
        return []
    fitting = [
        name
        for name in texts
        if is_long_with_amounts(table.columns[name], table.columns[amounts[0]], bags)
    ]
    if len(fitting) > 1:  # of those, only the names never repeat within a bag
        fitting = [
            name
            for name in fitting
            if len({*zip(bags.bag_of_row, table.columns[name], strict=True)})
            == len(bags.bag_of_row)
        ]
    return [*fitting, *amounts] if len(fitting) == 1 else []


def guess_group_columns(table: Table, free: Sequence[str], bags: Grouping) -> Guess:
    """Those that are named like groups, hold no measurements, and have one value per bag."""
    likely, notices = [], []
    for name in named_like_groups(free):
        cells = bags.from_first_rows(table.columns[name])
        values = set(cells.distinct)
        is_measured = any(map(_FRACTION.fullmatch, values)) and name != "group"
        if is_measured or values == {""} or bags.first_disagreement(cells.codes) is not None:
            continue
        if "" in values:
            notices.append(
                f"{table.place(name, int(cells.is_empty.argmax()))} is empty, so this column is "
                f"not read as the groups. Fill it in if it is the {option_name('group_column')}."
            )
        elif not _holds_subjects(table, name):
            likely.append(name)
    return Guess(likely, notice=" ".join(notices))


def is_long_with_amounts(names: Cells, amounts: Cells, bags: Grouping) -> bool:
    """Whether there is a row per bag and label, with a flag or a count that may say "none"."""
    is_long = not is_flag_column(names) and holds_names(names) and not is_steady(names, bags)
    return is_long and (
        is_flag_column(amounts) or (is_numeric(amounts) and NO in read_flags(amounts))
    )


def are_slots(columns: Sequence[str], cells: Sequence[Cells]) -> bool:
    """Whether several columns hold names, and not each its own label's counts or marks."""
    if any(folded(name).startswith(LABEL_PREFIX) for name in columns):
        return False
    if series_of(columns[0]) and len(set(map(series_of, columns))) == 1:
        return True
    values = {cell for own in cells for cell in own.distinct} - {""}
    return len(values) > len(columns) and all(holds_names(own) or is_blank(own) for own in cells)


def _slots(texts: Sequence[str], free: Sequence[str], table: Table) -> list[str]:
    """Numbered columns with one name each, such as label_1 and label_2. The last may be empty."""
    stems = {stem for name in texts if (stem := series_of(name))}
    stems = {stem for stem in stems if LABELS_NAME.fullmatch(stem)} or stems
    slots = [name for name in free if series_of(name) in stems]
    are_names = all(name in texts or is_blank(table.columns[name]) for name in slots)
    return slots if len(stems) == 1 and len(slots) > 1 and are_names else []


def _feature_series(numeric: Sequence[str], table: Table, bags: Grouping) -> set[str]:
    """The stems of numbered features: if f1 is plainly a feature, so is a 0/1 column f2."""
    stems: set[str] = set()
    for name in numeric:
        stem = series_of(name)
        if stem is None or stem in stems or LABELS_NAME.fullmatch(stem):
            continue
        if _faulty_flag(table.columns[name], bags) is None:
            stems.add(stem)
    return stems


def _run_around(member: str, names: Sequence[str], allowed: set[str]) -> list[str]:
    start = end = names.index(member)
    while start > 0 and names[start - 1] in allowed:
        start -= 1
    while end < len(names) and names[end] in allowed:
        end += 1
    return list(names[start:end])


def _neighbors(run: Sequence[str], names: Sequence[str]) -> list[str]:
    start, end = names.index(run[0]), names.index(run[-1]) + 1
    return [*names[max(start - 1, 0) : start], *names[end : end + 1]]


def _faulty_flag(cells: Cells, bags: Grouping) -> int | None:
    """The first row that is not 0 or 1, if for most bags the column looks like a label."""
    flags = read_flags(cells)
    odd = flags >= UNKNOWN
    spoiled = odd | (flags == BLANK) | (flags != flags[bags.first_rows][bags.bag_of_row])
    n_spoiled, n_bags = np.count_nonzero(np.bincount(bags.bag_of_row[spoiled])), len(bags.ids)
    few = 2 * n_spoiled <= n_bags and 2 * odd.sum() < len(odd)
    return int(odd.argmax()) if odd.any() and few else None
