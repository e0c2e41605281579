"""Which of a table's columns hold the labels."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import (
    Findings,
    folded,
    keyword,
    listed,
    option_name,
    quoted,
)
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import (
    BLANK,
    NO,
    UNKNOWN,
    UNKNOWN_WORDS,
    is_blank,
    is_flag_column,
    read_flags,
    vector_flags,
)
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.numbers import is_numeric
from miml_core.io.tables.rows import SAMPLE_ROWS
from miml_core.io.tables.table import LABEL_PREFIX, Table

LABELS_NAME = re.compile(
    r"(bag)?(labels?|tags?|class(es)?|categor(y|ies)|keywords?|targets?)(names?)?"
)


def choose_label_columns(
    table: Table,
    roles: ColumnRoles,
    free: Sequence[str],
    bags: Grouping,
    findings: Findings,
    *,
    features: bool,
    likely_groups: Sequence[str],
) -> list[str]:
    """Pick among the `free` columns. With `features`, a 0/1 column may be one of those instead.

    The first of `likely_groups` that is no label becomes the group column of `roles`.
    """
    everything = list(table.columns)
    findings.offer("label_columns", everything, None)
    candidates = {*free, *roles.ignored}
    chosen = roles.stated_labels(lambda: [name for name in _marked(table) if name in candidates])

    def choose(passed_over: Collection[str]) -> list[str]:
        rest = [name for name in free if name not in passed_over]
        return chosen or _likely_columns(table, rest, bags, findings, features)

    try:
        chosen = roles.group.choose_labels(likely_groups, choose)
    except MIMLError:
        findings.offer("label_columns", everything, None)
        raise
    findings.offer("label_columns", everything, chosen)
    return chosen


def _marked(table: Table) -> list[str]:
    """The columns that the table itself declares to be labels."""
    if table.declared_labels:
        return list(table.columns)[-table.declared_labels :]
    return [name for name in table.columns if folded(name).startswith(LABEL_PREFIX)]


def _likely_columns(
    table: Table, free: Sequence[str], bags: Grouping, findings: Findings, features: bool
) -> list[str]:
    flags = [name for name in free if is_flag_column(table.columns[name])]
    flagged = set(flags)
    others = [name for name in free if name not in flagged and table.columns[name].first_filled(1)]
    named = [name for name in others if LABELS_NAME.fullmatch(keyword(name))]
    texts = [name for name in others if holds_names(table.columns[name])]
    steady_texts = [name for name in texts if is_steady(table.columns[name], bags)]
    if slots := _slots(steady_texts, free, table):
        return slots
    series = _feature_series([name for name in others if name not in texts], table, bags)
    flags = [name for name in flags if not (features and _series(name) in series)]
    steady = [name for name in flags if is_steady(table.columns[name], bags)]

    def ask(candidates: Sequence[str], problem: str) -> MIMLError:
        return findings.question("label_columns", candidates, problem)

    amounts = [name for name in (*flags, *others) if name not in texts]
    if not features and len(texts) == len(amounts) == 1:
        pair = [*texts, *amounts]
        if is_long_with_amounts(table.columns[pair[0]], table.columns[pair[1]], bags):
            return pair
    if steady_texts:  # a number that changes within a bag, such as a tree's tag, is no label
        named = [name for name in named if name in texts or is_steady(table.columns[name], bags)]
    if len(named) == 1 and not (steady and is_numeric(table.columns[named[0]])):
        if steady:
            findings.notice(
                f"The labels are read from column {quoted(named[0])}, not from the 0/1 columns "
                f"{listed(steady)}. Set {option_name('label_columns')} if that is wrong."
            )
        return named
    if not named and len(steady_texts) == 1 and not steady:
        return steady_texts
    if named or (steady_texts and len(steady) < 2):
        rivals = {*named, *steady_texts, *steady}
        raise ask([name for name in free if name in rivals], "Several columns could be the labels.")
    if not flags and len(texts) == 1:
        return texts
    if not flags:
        raise ask(free, "No labels were found. Add a 0/1 column per label, or one column of names.")

    # Label columns are adjacent. A column beside them may be one more label, with a mistyped cell.
    run = _run_around((steady or flags)[-1], free, set(flags)) if features else flags
    if apart := [name for name in steady if name not in run]:
        raise ask(flags, f"The 0/1 columns {listed(apart)} could be labels or features.")
    for name in run:
        if features and name not in steady:
            odd = bags.first_disagreement(read_flags(bags.from_first_rows(table.columns[name])))
            problem = bags.describe(table, name, odd or 0)
            raise ask(flags, f"{problem} Make the rows agree if it is a label; if not, omit it.")
    for name in _neighbors(run, free) if features else others:
        row = None if _series(name) in series else _faulty_flag(table.columns[name], bags)
        if row is not None:
            raise ask(
                [other for other in free if other == name or other in flags],
                f"{table.place(name, row)} holds {quoted(table.columns[name][row])} among 0s and "
                "1s. Correct it if the column is a label; if not, omit it.",
            )
    return run


def holds_names(cells: Cells) -> bool:
    """Names or vectors of flags, as against numbers."""
    known = [cell for cell in cells[:SAMPLE_ROWS].tolist() if not UNKNOWN_WORDS.fullmatch(cell)]
    sample = Cells.of(known) if known else cells[:1]
    return not is_numeric(sample if any(known) else cells) or vector_flags(sample) is not None


def is_steady(cells: Cells, bags: Grouping) -> bool:
    """Whether each bag has one value, which may stand on its first row alone."""
    filled = bags.from_first_rows(cells)
    return (
        bags.first_disagreement(read_flags(filled) if is_flag_column(cells) else filled.codes)
        is None
    )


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
    if _series(columns[0]) and len(set(map(_series, columns))) == 1:
        return True
    values = {cell for own in cells for cell in own.distinct} - {""}
    return len(values) > len(columns) and all(holds_names(own) or is_blank(own) for own in cells)


def _slots(texts: Sequence[str], free: Sequence[str], table: Table) -> list[str]:
    """Numbered columns with one name each, such as label_1 and label_2. The last may be empty."""
    stems = {stem for name in texts if (stem := _series(name))}
    stems = {stem for stem in stems if LABELS_NAME.fullmatch(stem)} or stems
    slots = [name for name in free if _series(name) in stems]
    are_names = all(name in texts or is_blank(table.columns[name]) for name in slots)
    return slots if len(stems) == 1 and len(slots) > 1 and are_names else []


def _series(name: str) -> str | None:
    """What f1, f2, f3… have in common."""
    numbered = re.fullmatch(r"(\D*)\d+", keyword(name))
    return numbered[1] if numbered else None


def _feature_series(numeric: Sequence[str], table: Table, bags: Grouping) -> set[str]:
    """The stems of numbered features: if f1 is plainly a feature, so is a 0/1 column f2."""
    stems: set[str] = set()
    for name in numeric:
        stem = _series(name)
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
