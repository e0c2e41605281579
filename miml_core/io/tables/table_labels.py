"""What a table's label columns say about each bag."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Indices
from miml_core.io.findings import (
    Findings,
    folded,
    listed,
    nearly_alike,
    option_name,
    quoted,
)
from miml_core.io.join import Annotations
from miml_core.io.options import LABEL_SEPARATORS, UNKNOWN_LABELS
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import (
    BLANK,
    MINUS,
    NO,
    OTHER,
    UNKNOWN,
    UNKNOWN_WORDS,
    YES,
    is_blank,
    is_flag_column,
    read_flags,
    vector_flags,
)
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.label_columns import are_slots, is_long_with_amounts
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import LABEL_PREFIX, Table


def read_labels(
    table: Table, columns: Sequence[str], bags: Grouping, findings: Findings, *, long: bool
) -> Annotations:
    """The columns hold 0/1 flags, a vector of those, or names. In a `long` table, a bag has the
    names on all its rows; otherwise its rows must agree. Either way its first row may be enough."""
    check_counts(labels=len(columns))
    cells = [table.columns[name] for name in columns]
    if len(cells) == 1 and (vectors := vector_flags(cells[0])) is not None:
        names = [f"label{number + 1}" for number in range(vectors.shape[1])]
        return _from_flags(table, [columns[0]] * len(names), vectors, names, bags)
    if len(cells) == 2 and long and is_long_with_amounts(cells[0], cells[1], bags):
        is_present = np.isin(read_flags(cells[1]), (YES, OTHER))
        mentioned = Cells.of(["", *cells[0].distinct])
        present = mentioned[np.where(is_present, cells[0].codes + 1, 0)]
        only_present = replace(table, columns={columns[0]: present})
        return _from_names(only_present, columns[:1], bags, findings, long)
    is_unknown_label = columns[0].startswith(LABEL_PREFIX) and is_blank(cells[0])
    are_flags = is_unknown_label or any(map(is_flag_column, cells))
    if not are_flags and (len(cells) == 1 or are_slots(columns, cells)):
        # Whoever names the column of names may have one name per instance in it.
        is_chosen = findings.options.label_columns is not None
        return _from_names(table, columns, bags, findings, long or is_chosen)
    names = [re.sub(f"(?i)^{LABEL_PREFIX} *", "", name) for name in columns]
    return _from_flags(table, columns, np.column_stack(list(map(read_flags, cells))), names, bags)


def _from_flags(
    table: Table, columns: Sequence[str], flags: Any, names: Sequence[str], bags: Grouping
) -> Annotations:
    check_counts(labels=len(names))
    says_nothing = (flags == BLANK).all(axis=1, keepdims=True)
    flags = np.where(says_nothing, flags[bags.first_rows][bags.bag_of_row], flags)
    has_zeros, has_minuses = (flags == NO).any(), (flags == MINUS).any()
    # A blank means no only in a table of ticks; next to explicit noes it is a gap.
    is_gap = (flags == UNKNOWN) | ((flags == BLANK) & (has_zeros or has_minuses))
    is_unknown = is_gap.all(axis=1)
    for faulty, advice in (
        ((flags == OTHER) | (is_gap & ~is_unknown[:, None]), "Write 1 or 0 there."),
        ((flags == MINUS) & has_zeros, "Other labels are 0: use either 0/1 or ±1 throughout."),
    ):
        if faulty.any():
            row, column = np.argwhere(faulty)[0]
            cell = table.columns[columns[column]][row]
            content = f"holds {quoted(cell)}" if cell else "is empty"
            raise MIMLError(
                f"{table.place(columns[column], row)} is a label but {content}. {advice}"
            )
    present = [bags.per_bag(table, name, flags[:, at] == YES) for at, name in enumerate(columns)]
    labelled = ~bags.per_bag(table, columns[0], is_unknown)
    return Annotations(bags.ids, np.column_stack(present), names, labelled)


def _from_names(
    table: Table, columns: Sequence[str], bags: Grouping, findings: Findings, long: bool
) -> Annotations:
    rows, codes = _distinct_rows([table.columns[name] for name in columns])
    cells = _without_list_syntax([restored_text(cell) for row in rows for cell in row])
    unknown = findings.options.unknown_labels or UNKNOWN_LABELS[0]
    gaps = [cell for cell in cells if unknown != "none" and UNKNOWN_WORDS.fullmatch(cell)]
    named = ["" if cell in gaps else cell for cell in cells]
    mark = LABEL_SEPARATORS[_name_separator(named, columns[0], findings)]
    spellings: dict[str, Counter[str]] = {}
    label_sets: list[frozenset[str] | None] = []
    for row, times in enumerate(checking(np.bincount(codes).tolist())):
        own = slice(row * len(columns), (row + 1) * len(columns))
        lines = [line for cell in named[own] for line in cell.splitlines()]
        parts = [part for line in lines for part in (line.split(mark) if mark else [line])]
        names = [" ".join(part.split()) for part in parts if part.strip()]
        for name in names:
            spellings.setdefault(folded(name), Counter())[name] += times
        check_counts(labels=len(spellings))
        # In the slots after the first, NA is only how a program fills the row.
        is_unknown = not names and cells[own.start] in gaps
        label_sets.append(None if is_unknown else frozenset(map(folded, names)))
    if not spellings:
        raise MIMLError(f"Column {quoted(columns[0])} names no label. Fill it in.")
    _report_spellings(spellings, findings)
    by_bag = _per_bag(table, columns[0], label_sets, codes, bags, long)
    blank = [id_ for id_, own in by_bag.items() if own == frozenset()]
    if gaps or blank or findings.options.unknown_labels:
        findings.offer("unknown_labels", UNKNOWN_LABELS, unknown)
    option = option_name("unknown_labels")
    if gaps:
        words = listed(sorted(set(gaps)), 4)
        findings.notice(
            f"{words} means that a bag's labels are unknown. If it is a label, set {option} to "
            f"none."
        )
    if unknown == "empty":
        by_bag |= dict.fromkeys(blank)
    elif blank:
        findings.notice(
            f"Bags whose cell of labels is empty, read as having no label: {len(blank):,}. If "
            f"their labels are unknown, set {option} to empty."
        )
    keys = sorted(spellings)
    return replace(
        Annotations.of(by_bag, keys), names=[spellings[k].most_common(1)[0][0] for k in keys]
    )


def _distinct_rows(columns: Sequence[Cells]) -> tuple[list[tuple[str, ...]], Indices]:
    """In the order in which they first appear, and each row's place among them."""
    codes = columns[0].codes.astype(np.intp)
    for cells in columns[1:]:
        codes = np.unique(codes * len(cells.distinct) + cells.codes, return_inverse=True)[1]
    firsts = np.unique(codes, return_index=True)[1]
    rows = np.sort(firsts)
    distinct = list(zip(*(cells[rows] for cells in columns), strict=True))
    return distinct, rows.searchsorted(firsts)[codes]


def _per_bag(
    table: Table,
    column: str,
    label_sets: list[frozenset[str] | None],
    codes: Indices,
    bags: Grouping,
    long: bool,
) -> dict[str, frozenset[str] | None]:
    first_codes = codes[bags.first_rows]
    found = [label_sets[code] for code in first_codes.tolist()]
    rows = np.flatnonzero(codes != first_codes[bags.bag_of_row])
    for row in checking(rows.tolist()):
        bag, own = bags.bag_of_row[row], label_sets[codes[row]]
        if own and own != found[bag]:
            if not long:
                problem = bags.describe(table, column, row)
                raise MIMLError(
                    f"{problem} Give each bag an id of its own and the same labels on every row. "
                    "Or, if a bag is to have all the names on its rows, choose that column as "
                    f"{option_name('label_columns')}."
                )
            found[bag] = own | (found[bag] or frozenset())
    return dict(zip(bags.ids, found, strict=True))


def _report_spellings(spellings: dict[str, Counter[str]], findings: Findings) -> None:
    if merged := [name for forms in spellings.values() if len(forms) > 1 for name in forms]:
        findings.notice(f"Labels that differ only in letter case count as one: {listed(merged)}.")
    if alike := nearly_alike(spellings):
        findings.notice(f"The labels {listed(alike)} are nearly alike, and are kept apart.")


def _without_list_syntax(cells: list[str]) -> list[str]:
    """pandas writes a list of names as ['a', 'b']."""
    if not all(
        cell[0] + cell[-1] in ("[]", "{}")
        for cell in cells
        if cell and not UNKNOWN_WORDS.fullmatch(cell)
    ):
        return cells
    return [
        re.sub(r"""(^|,) ?['"]|['"](?=,|$)""", r"\1", cell[1:-1]) if cell[:1] in "[{" else cell
        for cell in cells
    ]


def _name_separator(cells: list[str], column: str, findings: Findings) -> str:
    def occurs(name: str) -> bool:
        return any(LABEL_SEPARATORS[name] in cell for cell in cells)

    def joins_known_names(name: str) -> bool:
        """Tells 'sea sunset', whose words also come in other company, from 'ankle boot'."""
        split = {frozenset(folded(cell).split(LABEL_SEPARATORS[name])) for cell in cells}
        uses = Counter(word.strip() for words in split for word in words)
        return any(len(words) > 1 and all(uses[w.strip()] > 1 for w in words) for words in split)

    likely = list(filter(occurs, ("comma", "semicolon", "pipe")))
    has_lines = any("\n" in cell for cell in cells)
    if not (likely or has_lines) and (
        unusual := list(filter(joins_known_names, ("space", "slash", "plus")))
    ):
        likely = [*unusual, "none"]
    problem = f"The names in column {quoted(column)} could be separated by {' or '.join(likely)}."
    return findings.settle("label_separator", list(LABEL_SEPARATORS), likely or ["comma"], problem)
