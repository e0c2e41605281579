"""What a table's label columns say about each bag."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Bools, Indices
from miml_core.io.facts import Annotations, Facts, LabelSet, label_sets
from miml_core.io.guessing import Guess
from miml_core.io.guessing.labels import are_slots, is_long_with_amounts
from miml_core.io.guessing.marks import name_separator, split_name
from miml_core.io.iterables import only, unique, without
from miml_core.io.names import folded, listed, numbered, quoted
from miml_core.io.options import LABEL_SEPARATORS, option_name
from miml_core.io.report import warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import joined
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

_MOST_BLANK = 0.1
_NO_NAME = re.compile(r"(?i)\W+|and|none|unknown|tbd|not \w+ed")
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
    main, *others = names = columns
    cells = [table[name] for name in columns]
    if table.name_separator:
        return _from_names(table, columns, request, long)
    if not others and (vectors := vector_flags(table[main])) is not None:
        width = vectors.shape[1]
        return _from_flags(table, [main] * width, vectors, numbered(width, "label"), request)
    if len(others) == 1 and long and is_long_with_amounts(table, main, others[0]):
        present = table[main].where(np.isin(read_flags(cells[1]), (YES, COUNT, OTHER)), "")
        table = replace(table, columns={main: present}, declares_blanks=True)
        return _from_names(table, [main], request, long)
    if not table.are_flags:
        is_unknown_label = main.startswith(LABEL_PREFIX) and is_blank(table[main])
        are_flags = is_unknown_label or any(map(is_flag_column, cells))
        if not are_flags and (not others or are_slots(table, columns)):
            # Whoever names the column of names may have one name per instance in it.
            return _from_names(table, columns, request, long or bool(request.label_columns))
        names = [re.sub(f"(?i)^{LABEL_PREFIX} *", "", name) for name in columns]
    return _from_flags(table, columns, np.column_stack([*map(read_flags, cells)]), names, request)


def _from_flags(
    table: BagTable,
    columns: Sequence[str],
    flags: Flags,
    names: Sequence[str],
    request: ReadRequest,
) -> Annotations:
    """Read flags of (rows, labels). Each label has a name, and a column that it came from."""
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
        raise MIMLError(
            f"{describe(flags == OTHER)}. Write 1 or 0 there, or set "
            f"{option_name('label_columns')}."
        )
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
    labels = label_sets(matrix, names, table.per_bag(columns[0], is_unknown))
    return Annotations(dict(zip(table.ids, map(Facts, labels), strict=True)), names)


def _from_names(
    table: BagTable, columns: Sequence[str], request: ReadRequest, long: bool
) -> Annotations:
    column = columns[0]
    rows = joined((table[name] for name in columns), "\0")
    slots = [row.split("\0") for row in rows.distinct]
    cells = unique(chain(*slots))
    option = option_name("unknown_labels")
    gaps = [] if request.unknown_labels == "none" else [*filter(UNKNOWN_WORDS.fullmatch, cells)]
    names_in = _split(table, column, without(cells, gaps), request)
    lists = [[name for cell in row for name in names_in.get(cell, ())] for row in slots]
    uses: Counter[str] = Counter()
    for names, times in zip(checking(lists), np.bincount(rows.codes), strict=True):
        uses.update(dict.fromkeys(names, times))
    spelled = {folded(name): name for name, _ in reversed(uses.most_common())}
    if not spelled:
        raise MIMLError(f"Column {quoted(column)} names no label. Fill it in.")
    if merged := without(uses, spelled.values()):
        warn(f"Labels that differ only in letter case count as one: {listed(merged)}.")
    if not table.name_separator and (odd := [*filter(_NO_NAME.fullmatch, spelled.values())]):
        warn(
            f"Read as labels: {listed(odd, 6)}. If they are none, write NA for unknown labels, "
            "and nothing for no label."
        )
    if gaps:
        warn(
            f"{listed(gaps, 4)} means that a bag's labels are unknown. If it is a label, set "
            f"{option} to none."
        )
    # In the slots after the first, NA is only how a program fills the row.
    distinct = [
        frozenset(spelled[folded(name)] for name in names) if names or row[0] in names_in else None
        for row, names in zip(slots, lists, strict=True)
    ]
    labels = _per_bag(table, column, distinct, rows.codes, long)
    starts_blank = rows.matching(r"^\x00*$")[table.first_rows]
    blank = [id_ for id_ in compress(table.ids, starts_blank) if not labels[id_]]
    if request.unknown_labels == "empty":
        labels |= dict.fromkeys(blank)
    if blank and not (table.declares_blanks or request.unknown_labels):
        problem = (
            f"{len(blank):,} of the {len(labels):,} bags have nothing in column {quoted(column)}. "
            f"If their labels are unknown, set {option} to empty."
        )
        if len(blank) > max(1, _MOST_BLANK * len(labels)) and not (gaps or request.like):
            raise MIMLError(f"{problem} If they have no label, set it to na.")
        warn(f"{problem} They are read as having no label.")
    order = unique([*only(map(folded, table.name_order), spelled), *sorted(spelled)])
    bags = {id_: Facts(labels[id_]) for id_ in labels}
    return Annotations(bags, [spelled[key] for key in order], are_names=True)


def _split(
    table: BagTable, column: str, cells: list[str], request: ReadRequest
) -> dict[str, list[str]]:
    """List the names in each cell, which has a list's syntax or some mark between them."""
    are_bracketed = all(cell[0] + cell[-1] in ("[]", "{}") for cell in cells if cell)
    lists = {cell: _quoted_names(cell) for cell in filter(_QUOTED_LIST.fullmatch, cells)}
    plain = {
        cell: cell[1:-1] if are_bracketed and '":' not in cell else cell
        for cell in cells
        if cell not in lists
    }
    if table.name_separator or (lists and not any(plain.values())):
        guess = Guess([table.name_separator or "none"])
    else:
        guess = name_separator([*plain.values()], column)
    mark = LABEL_SEPARATORS[request.settle("label_separator", guess)]
    for cell, text in plain.items():
        lists[cell] = [name for line in text.splitlines() for name in split_name(line, mark)]
    return {
        cell: [" ".join(name.split()) for name in filter(str.strip, lists[cell])] for cell in cells
    }


def _quoted_names(cell: str) -> list[str]:
    """Read a list of quoted names, as JSON, Python or NumPy write one."""
    with suppress(ValueError):
        return list(json.loads(cell))
    return [re.sub(r"\\(.)", r"\1", double or single) for double, single in _QUOTED.findall(cell)]


def _per_bag(
    table: BagTable, column: str, distinct: list[LabelSet], codes: Indices, long: bool
) -> dict[str, LabelSet]:
    labels = [distinct[code] for code in codes[table.first_rows]]
    for row in checking(np.flatnonzero(codes != table.as_first_rows(codes)).tolist()):
        bag = table.bag_of_row[row]
        more = distinct[codes[row]]
        if more and more != labels[bag]:
            if not long:
                raise MIMLError(
                    f"{table.describe(column, row)} Or, if a bag is to have all the names on its "
                    f"rows, choose {quoted(column)} as {option_name('label_columns')}."
                )
            labels[bag] = more.union(labels[bag] or ())
    return dict(zip(table.ids, labels, strict=True))
