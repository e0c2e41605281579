"""What a table's label columns say about each bag."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Bools, Indices
from miml_core.io.findings import Findings
from miml_core.io.guessing import Guess
from miml_core.io.guessing.labels import are_slots, is_long_with_amounts
from miml_core.io.guessing.marks import name_separator
from miml_core.io.join import Annotations
from miml_core.io.names import folded, listed, nearly_alike, quoted
from miml_core.io.options import LABEL_SEPARATORS, UNKNOWN_FLAGS, UNKNOWN_LABELS, option_name
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import (
    BLANK,
    COUNT,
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
from miml_core.io.tables.table import LABEL_PREFIX, Table
from miml_core.io.writing.spreadsheet import restored_text

_MOST_BLANK = 0.1
_QUOTED_LIST = re.compile(
    r"""[\[({]\s*(?:(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')[\s,]*+)*+[\])}]"""
)
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)\'""")


def read_labels(
    table: Table, columns: Sequence[str], bags: Grouping, findings: Findings, *, long: bool
) -> Annotations:
    """The columns hold 0/1 flags, a vector of those, or names. In a `long` table, a bag has the
    names on all its rows; otherwise its rows must agree. Either way its first row may be enough."""
    check_counts(labels=len(columns))
    cells = [table.columns[name] for name in columns]
    if (
        len(cells) == 1
        and not table.name_separator
        and (vectors := vector_flags(cells[0])) is not None
    ):
        names = [f"label{number + 1}" for number in range(vectors.shape[1])]
        return _from_flags(table, [columns[0]] * len(names), vectors, names, bags, findings)
    if len(cells) == 2 and long and is_long_with_amounts(cells[0], cells[1], bags):
        is_present = np.isin(read_flags(cells[1]), (YES, COUNT, OTHER))
        mentioned = Cells.of(["", *cells[0].distinct])
        present = mentioned[np.where(is_present, cells[0].codes + 1, 0)]
        only_present = replace(table, columns={columns[0]: present}, declares_blanks=True)
        return _from_names(only_present, columns[:1], bags, findings, long)
    if table.name_separator and set(columns) <= set(table.labels):
        return _from_names(table, columns, bags, findings, long)
    is_unknown_label = columns[0].startswith(LABEL_PREFIX) and is_blank(cells[0])
    are_flags = is_unknown_label or any(map(is_flag_column, cells))
    if not are_flags and (len(cells) == 1 or are_slots(columns, cells)):
        # Whoever names the column of names may have one name per instance in it.
        is_chosen = findings.options.label_columns is not None
        return _from_names(table, columns, bags, findings, long or is_chosen)
    names = [re.sub(f"(?i)^{LABEL_PREFIX} *", "", name) for name in columns]
    return _from_flags(
        table, columns, np.column_stack(list(map(read_flags, cells))), names, bags, findings
    )


def _from_flags(
    table: Table,
    columns: Sequence[str],
    flags: Any,
    names: Sequence[str],
    bags: Grouping,
    findings: Findings,
) -> Annotations:
    check_counts(labels=len(names))
    says_nothing = (flags == BLANK).all(axis=1, keepdims=True)
    flags = np.where(says_nothing, flags[bags.first_rows][bags.bag_of_row], flags)
    has_zeros, has_minuses = (flags == NO).any(), (flags == MINUS).any()
    # A blank means no only in a table of ticks, and -1 only in one of ±1.
    is_gap = (flags == UNKNOWN) | ((flags == BLANK) & (has_zeros or has_minuses))
    is_gap |= (flags == MINUS) & has_zeros
    is_unknown = is_gap.all(axis=1)

    def first(cells: Bools) -> str:
        row, column = np.argwhere(cells)[0]
        cell = table.columns[columns[column]][row]
        content = f"holds {quoted(cell)}" if cell else "is empty"
        return f"{table.place(columns[column], row)} is a label but {content}"

    if (flags == OTHER).any():
        raise MIMLError(f"{first(flags == OTHER)}. Write 1 or 0 there.")
    if (flags == COUNT).any():
        findings.notice(f"{first(flags == COUNT)}. Any count above 0 is read as having the label.")
    if (some := is_gap & ~is_unknown[:, None]).any():
        n_bags = len(np.unique(bags.bag_of_row[some.any(axis=1)]))
        problem = f"{first(some)}, which means unknown. Bags with such a cell: {n_bags:,}."
        way = findings.settle(
            "unknown_flags",
            UNKNOWN_FLAGS,
            Guess([], f"{problem} Count those labels as absent, or those bags as unlabelled."),
        )
        findings.notice(f"{problem} They count as {way}.")
        if way == "unlabelled":
            is_unknown = np.isin(bags.bag_of_row, bags.bag_of_row[is_gap.any(axis=1)])
    flags = np.where(is_unknown[:, None], NO, np.where(flags == COUNT, YES, flags))
    present = [bags.per_bag(table, name, flags[:, at] == YES) for at, name in enumerate(columns)]
    labelled = ~bags.per_bag(table, columns[0], is_unknown)
    return Annotations(bags.ids, np.column_stack(present), names, labelled)


def _from_names(
    table: Table, columns: Sequence[str], bags: Grouping, findings: Findings, long: bool
) -> Annotations:
    rows, codes = _distinct_rows([table.columns[name] for name in columns])
    cells = [restored_text(cell) for row in rows for cell in row]
    unknown = findings.options.unknown_labels or UNKNOWN_LABELS[0]
    gaps = [cell for cell in cells if unknown != "none" and UNKNOWN_WORDS.fullmatch(cell)]
    named = _without_list_syntax(["" if cell in gaps else cell for cell in cells])
    joined = [cell for cell in named if isinstance(cell, str)]
    declared = table.name_separator or "none" * (len(joined) < len(named) and not any(joined))
    guess = Guess([declared]) if declared else name_separator(joined, columns[0])
    mark = LABEL_SEPARATORS[findings.settle("label_separator", list(LABEL_SEPARATORS), guess)]

    def names_in(cell: str | list[str]) -> list[str]:
        if isinstance(cell, list):
            return cell
        return [
            part for line in cell.splitlines() for part in (line.split(mark) if mark else [line])
        ]

    spellings: dict[str, Counter[str]] = {}
    label_sets: list[frozenset[str] | None] = []
    for row, times in enumerate(checking(np.bincount(codes).tolist())):
        own = slice(row * len(columns), (row + 1) * len(columns))
        parts = [part for cell in named[own] for part in names_in(cell)]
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
    is_blank_row = np.array([not any(row) for row in rows])[codes[bags.first_rows]]
    blank = [id_ for id_ in np.compress(is_blank_row, bags.ids).tolist() if not by_bag[id_]]
    blank = [] if table.declares_blanks and unknown != "empty" else blank
    is_open = not (gaps or findings.options.unknown_labels or findings.like)
    if is_open and len(blank) > max(1, _MOST_BLANK * len(by_bag)):
        findings.offer("unknown_labels", UNKNOWN_LABELS, None)
        raise MIMLError(
            f"{len(blank):,} of the {len(by_bag):,} bags have nothing in column "
            f"{quoted(columns[0])}. If their labels are unknown, set "
            f"{option_name('unknown_labels')} to empty. If they have no label, set it to na."
        )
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
    elif blank and not findings.options.unknown_labels:
        findings.notice(
            f"Bags whose cell of labels is empty, read as having no label: {len(blank):,}. If "
            f"their labels are unknown, set {option} to empty."
        )
    places = {folded(name): at for at, name in enumerate(table.name_order)}
    keys = sorted(spellings, key=lambda key: (places.get(key, len(places)), key))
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


def _without_list_syntax(cells: list[str]) -> list[str | list[str]]:
    """A list of quoted names, as JSON, Python or NumPy write one, becomes those names."""
    are_bracketed = all(cell[0] + cell[-1] in ("[]", "{}") for cell in cells if cell)

    def read(cell: str) -> str | list[str]:
        if not _QUOTED_LIST.fullmatch(cell):
            return cell[1:-1] if are_bracketed and '":' not in cell else cell
        with suppress(ValueError):
            return list(json.loads(cell))
        return [re.sub(r"\\(.)", r"\1", one or other) for one, other in _QUOTED.findall(cell)]

    return list(map(read, cells))
