"""What a table says of its bags besides their instances: ids, labels, folds, groups and details.

The table may hold the instances too, or only list bags that lie in other files.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import ALWAYS_TRAINING, MODEL, PERSON
from miml_core.datasets.events import Event
from miml_core.io.facts import Annotations, Facts
from miml_core.io.guessing.columns import fold_column, is_numeric
from miml_core.io.guessing.labels import guess_label_columns, likely_groups
from miml_core.io.guessing.parts import SPLIT_WORDS, VALIDATION, are_tested
from miml_core.io.iterables import only, without
from miml_core.io.names import listed, quoted
from miml_core.io.options import option_name
from miml_core.io.report import advice, offer, question, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.grouping import BagTable, grouped_by_ids
from miml_core.io.tables.roles import guessed_group
from miml_core.io.tables.table import DETAIL_PREFIX, Table
from miml_core.io.tables.table_labels import read_labels
from miml_core.io.train_test import split_notice

SOURCE_COLUMN = "label_source"


def group_rows(table: Table, column: str | None) -> BagTable:
    """Gather the rows that have one id in this column. Without one, each row is a bag."""
    if not column:
        return grouped_by_ids(table)
    cells = table[column]
    is_empty = table[column].is_empty
    if is_empty.any():
        given = cells[np.flatnonzero(~is_empty)]
        # Merged cells are saved as one id and then gaps. If an id recurs, a gap is a slip.
        if is_empty[0] or not given.is_unique:
            raise MIMLError(
                f"{table.place(column, int(is_empty.argmax()))} is empty. Give every row its bag's "
                f"id, delete the row, or set {option_name('bag_column')} to another column."
            )
        cells = given[np.cumsum(~is_empty) - 1]
        warn(
            f"The ids in column {quoted(column)} are filled down into {is_empty.sum():,} empty "
            "cells."
        )
    return grouped_by_ids(replace(table, bag_column=column), cells)


def label_sources(table: Table) -> tuple[list[str], list[str | None]]:
    """List who gave each row its labels, by the columns that we write, and list those columns."""
    called = table.without(table.labels).called
    source, *marks = columns = [*map(called, (SOURCE_COLUMN, "certainty", "unusual", "accepted"))]
    if source:
        return [*map(str.lower, table[source])], columns
    are_predictions = all(marks[:2])
    source = MODEL if are_predictions and not table.called("suggested") else ""
    return [source] * table.n_rows, columns if are_predictions else []


def read_annotations(
    table: BagTable,
    request: ReadRequest,
    numbers: Sequence[str] = (),
    no_labels: Sequence[str] = (),
    *,
    long: bool = False,
) -> tuple[Annotations, list[str]]:
    """Read the bags' facts, and list those of the `numbers` that are left to be features.

    The labels are not looked for among `no_labels`. In a `long` table, a bag has the labels of all
    its rows.
    """
    sources, marks = label_sources(table)
    fold = fold_column(table, table.free)
    free = without(table.free, [fold, *marks])
    groups = [] if request.group_column else likely_groups(table, free)
    labels = Annotations({})
    columns = [*table.labels]
    try:
        if len(table.labels) > 1 and not table.are_labels_sure:
            raise question("label_columns", table.labels, "Several columns could be the labels.")
        if not table.labels and request.label_columns is None:
            candidates = without(free, no_labels)
            columns = _likely_labels(table, candidates, groups, bool(numbers), long)
        offer("label_columns", (), columns)
        if columns:
            labels = read_labels(table, columns, request, long=long)
    except MIMLError:
        # Bags that are to be labelled need no labels.
        if not request.like or request.label_columns:
            raise
    group = table.group or guessed_group(without(groups, columns), request)
    offer("group_column", (), group)
    rest = without(free, [*columns, group])
    sources = [sources[row] for row in table.first_rows]
    if columns and MODEL in sources:
        warn(f"Bags with a model's labels, read as unlabelled: {sources.count(MODEL):,}.")
    facts = map(
        Facts,
        (
            None if sources[bag] == MODEL else labels[id_].labels
            for bag, id_ in enumerate(table.ids)
        ),
        _folds(table, fold) if fold else repeat(ALWAYS_TRAINING),
        _groups(table, group) if group else repeat(""),
        _details(table, without(rest, numbers), request),
        (source == PERSON for source in sources),
        _events(table, columns, request) if table.times and columns else repeat(None),
    )
    return replace(
        labels,
        bags=dict(zip(table.ids, facts, strict=True)),
        single_label="keep" if table.labels and not request.label_columns else "",
        is_export=table.is_export,
    ), only(rest, numbers)


def _likely_labels(
    table: BagTable, free: list[str], groups: Sequence[str], features: bool, long: bool
) -> list[str]:
    """Guess the label columns. The likely `groups` step aside only if they make those unclear.

    A table's only column of names is its labels, even if it is called `subject`.
    """
    for candidates in (free, without(free, groups)):
        guess = guess_label_columns(table, candidates, features, long)
        if not guess.problem:
            return [*guess.likely]
    raise question("label_columns", guess.likely, guess.problem)


def _folds(table: BagTable, column: str) -> list[int]:
    cells = table[column]
    words = [re.sub(r"[.,]0+$", "", cell.lower()) for cell in cells.distinct]
    if words[0] in SPLIT_WORDS:
        parts = [SPLIT_WORDS[word] for word in words]
        if len({*parts}) > 1 and (VALIDATION in parts or table.name_order):
            warn(split_notice([*cells.distinct], parts))
        folds = np.where(are_tested(parts), 0, ALWAYS_TRAINING)
    else:
        folds = np.array(words, int)
    return table.per_bag(column, folds[cells.codes]).tolist()


def _groups(table: BagTable, column: str) -> list[str]:
    cells = table.filled(column)
    if cells.is_empty.any():
        warn(
            f"{table.place(column, int(cells.is_empty.argmax()))} is empty. A bag without a group "
            "is a group of its own, so fill in any that belong together."
        )
    return [*cells.distinct[table.per_bag(column, cells.codes)]]


def _details(table: BagTable, unused: list[str], request: ReadRequest) -> list[dict[str, str]]:
    """Keep those of the `unused` columns that hold for a whole bag, and name the others."""
    wanted = [*table.details, *(unused if request.detail_columns is None else ())]
    offer("detail_columns", (), wanted)
    details: list[dict] = [{} for _ in table.ids]
    kept = []
    for name in wanted:
        cells = table.filled(name)
        if (name in table.details or cells.sample) and not table.disagreement(cells.codes):
            kept.append(name)
            for bag, cell in zip(details, cells[table.first_rows], strict=True):
                bag[name.removeprefix(DETAIL_PREFIX)] = cell
    if numbers := [name for name in only(kept, unused) if is_numeric(table[name])]:
        warn(
            f"Kept as details, which are never features: {listed(numbers)}."
            f"{advice('detail_columns')}"
        )
    if left := without([*table.details, *unused], kept):
        warn(
            "Left out columns that are no features, labels or details of a whole bag: "
            f"{listed(left)}.{advice('detail_columns')}"
        )
    return details


def _events(table: BagTable, columns: list[str], request: ReadRequest) -> list[list[Event] | None]:
    """List each bag's rows as labels with a time. A bag with an untimed label has no such list."""
    start, end = (table[name] for name in table.times)
    starts = start.numbers()
    ends = end.numbers()
    is_valid = (starts >= 0) & (starts <= ends) & np.isfinite(ends) | start.is_empty & end.is_empty
    if not is_valid.all():
        raise MIMLError(
            f"{table.place(table.times[0], int(is_valid.argmin()))} and the end beside it must be "
            "seconds, and the end must not come first. If they are no times, leave them out with "
            f"{option_name('ignore_columns')}."
        )
    events: list[list[Event]] = [[] for _ in table.ids]
    rows = read_labels(grouped_by_ids(table), columns, request, long=True)
    for row, facts in enumerate(rows.bags.values()):
        for name in facts.labels or ():
            events[table.bag_of_row[row]].append(Event(starts[row], ends[row], name))
    return [own if all(event.start >= 0 for event in own) else None for own in events]
