"""What a table's label columns say about each bag."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Bools, Indices
from miml_core.io.guessing import Guess
from miml_core.io.guessing.labels import are_slots, is_long_with_amounts
from miml_core.io.guessing.marks import name_separator, split_name
from miml_core.io.join import Annotations
from miml_core.io.names import folded, listed, nearly_alike, numbered, quoted
from miml_core.io.options import LABEL_SEPARATORS, UNKNOWN_LABELS, option_name
from miml_core.io.report import offer, warn
from miml_core.io.request import ReadRequest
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
    Flags,
    is_blank,
    is_flag_column,
    read_flags,
    vector_flags,
)
from miml_core.io.tables.grouping import BagTable
from miml_core.io.tables.table import LABEL_PREFIX
from miml_core.io.writing.spreadsheet import restored_text

LabelSet = frozenset[str] | None
"""Folded label names, or None where they are unknown."""

_MOST_BLANK = 0.1
_QUOTED_LIST = re.compile(
    r"""[\[({]\s*(?:(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')[\s,]*+)*+[\])}]"""
)
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)\'""")


def read_labels(
    table: BagTable, columns: Sequence[str], request: ReadRequest, *, long: bool
) -> Annotations:
    """Read columns that hold 0/1 flags, a vector of those, or names.

    In a `long` table, a bag has the names on all its rows; otherwise its rows must agree. Either
    way its first row may be enough.
    """
    check_counts(labels=len(columns))
    main, *others = columns
    cells = [table[name] for name in columns]
    if not (others or table.name_separator) and (vectors := vector_flags(table[main])) is not None:
        width = vectors.shape[1]
        return from_flags(table, [main] * width, vectors, numbered(width, "label"), request)
    if len(others) == 1 and long and is_long_with_amounts(table, main, others[0]):
        present = table[main].where(np.isin(read_flags(cells[1]), (YES, COUNT, OTHER)), "")
        table = replace(table, columns={main: present}, declares_blanks=True)
        return _from_names(table, [main], request, long)
    if table.name_separator and {*columns} <= {*table.labels}:
        return _from_names(table, columns, request, long)
    is_unknown_label = main.startswith(LABEL_PREFIX) and is_blank(table[main])
    are_flags = is_unknown_label or any(map(is_flag_column, cells))
    if not are_flags and (not others or are_slots(table, columns)):
        # Whoever names the column of names may have one name per instance in it.
        return _from_names(table, columns, request, long or bool(request.label_columns))
    names = [re.sub(f"(?i)^{LABEL_PREFIX} *", "", name) for name in columns]
    return from_flags(table, columns, np.column_stack([*map(read_flags, cells)]), names, request)


def from_flags(
    table: BagTable,
    columns: Sequence[str],
    flags: Flags,
    names: Sequence[str],
    request: ReadRequest,
) -> Annotations:
    """Read flags of (rows, labels). Each label has a name, and a column that it came from."""
    check_counts(labels=len(names))
    says_nothing = (flags == BLANK).all(axis=1, keepdims=True)
    flags = np.where(says_nothing, table.as_first_rows(flags), flags)
    # A blank means no only in a table of ticks, and -1 only in one of ±1.
    is_gap = (flags == UNKNOWN) | ((flags == BLANK) & (NO in flags or MINUS in flags))
    is_gap |= (flags == MINUS) & (NO in flags)
    is_unknown = is_gap.all(axis=1)

    def describe(is_odd: Bools) -> str:
        row, column = np.argwhere(is_odd)[0]
        cell = table[columns[column]][row]
        content = f"holds {quoted(cell)}" if cell else "is empty"
        return f"{table.place(columns[column], row)} is a label but {content}"

    if OTHER in flags:
        raise MIMLError(f"{describe(flags == OTHER)}. Write 1 or 0 there.")
    if COUNT in flags:
        warn(f"{describe(flags == COUNT)}. Any count above 0 is read as having the label.")
    is_single_gap = is_gap & ~is_unknown[:, None]
    if is_single_gap.any():
        problem = (
            f"{describe(is_single_gap)}, which means unknown. Bags with such a cell: "
            f"{len({*table.bag_of_row[is_single_gap.any(axis=1)]}):,}."
        )
        guess = Guess([], f"{problem} Count those labels as absent, or those bags as unlabelled.")
        way = request.settle("unknown_flags", guess)
        warn(f"{problem} They count as {way}.")
        if way == "unlabelled":
            is_unknown = np.isin(table.bag_of_row, table.bag_of_row[is_gap.any(axis=1)])
    is_present = np.isin(flags, (YES, COUNT)) & ~is_unknown[:, None]
    matrix = np.column_stack([*map(table.per_bag, columns, is_present.T)])
    return Annotations(table.ids, matrix, names, ~table.per_bag(columns[0], is_unknown))


def _from_names(
    table: BagTable, columns: Sequence[str], request: ReadRequest, long: bool
) -> Annotations:
    rows, codes = _distinct_rows([table[name] for name in columns])
    cells = {cell: restored_text(cell) for row in rows for cell in row}
    unknown = request.unknown_labels or UNKNOWN_LABELS[0]
    gaps = set() if unknown == "none" else {*filter(UNKNOWN_WORDS.fullmatch, cells)}
    cells |= dict.fromkeys(gaps, "")
    names_in = dict(zip(cells, _split(table, columns[0], [*cells.values()], request), strict=True))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    label_sets: list[LabelSet] = []
    for row, times in zip(checking(rows), np.bincount(codes), strict=True):
        names = [name for cell in row for name in names_in[cell]]
        for name in names:
            spellings[folded(name)][name] += times
        check_counts(labels=len(spellings))
        # In the slots after the first, NA is only how a program fills the row.
        label_sets.append(None if row[0] in gaps and not names else frozenset(map(folded, names)))
    if not spellings:
        raise MIMLError(f"Column {quoted(columns[0])} names no label. Fill it in.")
    if merged := [name for forms in spellings.values() if len(forms) > 1 for name in forms]:
        warn(f"Labels that differ only in letter case count as one: {listed(merged)}.")
    if alike := nearly_alike(spellings):
        warn(f"The labels {listed(alike)} are nearly alike, and are kept apart.")

    by_bag = _per_bag(table, columns[0], label_sets, codes, long)
    starts_blank = (not any(rows[code]) for code in codes[table.first_rows])
    blank = [id_ for id_ in compress(table.ids, starts_blank) if not by_bag[id_]]
    option = option_name("unknown_labels")
    if unknown == "empty":
        by_bag |= dict.fromkeys(blank)
    if table.declares_blanks or request.unknown_labels:
        blank = []
    if len(blank) > max(1, _MOST_BLANK * len(by_bag)) and not (gaps or request.like):
        raise MIMLError(
            f"{len(blank):,} of the {len(by_bag):,} bags have nothing in column "
            f"{quoted(columns[0])}. If their labels are unknown, set {option} to empty. If they "
            "have no label, set it to na."
        )
    if gaps or blank or request.unknown_labels:
        offer("unknown_labels", UNKNOWN_LABELS, unknown)
    if gaps:
        warn(
            f"{listed(sorted(gaps), 4)} means that a bag's labels are unknown. If it is a label, "
            f"set {option} to none."
        )
    if blank:
        warn(
            f"Bags whose cell of labels is empty, read as having no label: {len(blank):,}. If "
            f"their labels are unknown, set {option} to empty."
        )
    places = {folded(name): at for at, name in enumerate(table.name_order)}
    keys = sorted(spellings, key=lambda key: (places.get(key, len(places)), key))
    names = [spellings[key].most_common(1)[0][0] for key in keys]
    return replace(Annotations.of(by_bag, keys), names=names, are_names=True)


def _split(table: BagTable, column: str, cells: list[str], request: ReadRequest) -> list[list[str]]:
    """List the names in each cell, which has a list's syntax or some mark between them."""
    are_bracketed = all(cell[0] + cell[-1] in ("[]", "{}") for cell in cells if cell)
    lists = {cell: _quoted_names(cell) for cell in filter(_QUOTED_LIST.fullmatch, cells)}
    joined = {
        cell: cell[1:-1] if are_bracketed and '":' not in cell else cell
        for cell in cells
        if cell not in lists
    }
    if table.name_separator or (lists and not any(joined.values())):
        guess = Guess([table.name_separator or "none"])
    else:
        guess = name_separator([*joined.values()], column)
    mark = LABEL_SEPARATORS[request.settle("label_separator", guess)]
    for cell, text in joined.items():
        lists[cell] = [name for line in text.splitlines() for name in split_name(line, mark)]
    return [[" ".join(name.split()) for name in lists[cell] if name.strip()] for cell in cells]


def _quoted_names(cell: str) -> list[str]:
    """Read a list of quoted names, as JSON, Python or NumPy write one."""
    with suppress(ValueError):
        return list(json.loads(cell))
    return [re.sub(r"\\(.)", r"\1", double or single) for double, single in _QUOTED.findall(cell)]


def _distinct_rows(columns: Sequence[Cells]) -> tuple[list[tuple[str, ...]], Indices]:
    """List the distinct rows in the order in which they appear, and each row's place among them."""
    codes = columns[0].codes.astype(int)
    for cells in columns[1:]:
        _, codes = np.unique(codes * len(cells.distinct) + cells.codes, return_inverse=True)
    _, firsts = np.unique(codes, return_index=True)
    rows = np.sort(firsts)
    return [*zip(*(cells[rows] for cells in columns), strict=True)], rows.searchsorted(firsts)[
        codes
    ]


def _per_bag(
    table: BagTable, column: str, label_sets: list[LabelSet], codes: Indices, long: bool
) -> dict[str, LabelSet]:
    labels = [label_sets[code] for code in codes[table.first_rows]]
    for row in checking(np.flatnonzero(codes != table.as_first_rows(codes)).tolist()):
        bag, more = table.bag_of_row[row], label_sets[codes[row]]
        if more and more != labels[bag]:
            if not long:
                raise MIMLError(
                    f"{table.describe(column, row)} Give each bag an id of its own and the same "
                    "labels on every row. Or, if a bag is to have all the names on its rows, "
                    f"choose that column as {option_name('label_columns')}."
                )
            labels[bag] = more.union(labels[bag] or ())
    return dict(zip(table.ids, labels, strict=True))
