"""What a table says of its bags besides their instances: ids, labels, folds, groups and details.

The table may hold the instances too, or only list bags that lie in other files.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.dataset import ALWAYS_TRAINING, MODEL, PERSON, as_folds
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import fold_column, is_numeric
from miml_core.io.guessing.labels import guess_group_columns, guess_label_columns
from miml_core.io.guessing.parts import SPLIT_WORDS, VALIDATION, are_tested
from miml_core.io.iterables import only, unique, without
from miml_core.io.join import Annotations
from miml_core.io.names import folded, listed, nearly_alike, quoted
from miml_core.io.report import advice, offer, question, warn
from miml_core.io.tables.grouping import BagTable, grouped_by_name
from miml_core.io.tables.roles import ColumnRoles, offer_details
from miml_core.io.tables.table import DETAIL_PREFIX, LABEL_PREFIX, Table
from miml_core.io.tables.table_labels import read_labels
from miml_core.io.train_test import split_notice
from miml_core.io.writing.spreadsheet import restored_text

SOURCE_COLUMN = "label_source"


def group_rows(table: Table, column: str) -> BagTable:
    """Gather the rows that have one id in this column."""
    cells, is_empty = table[column], table[column].is_empty
    if is_empty.any():
        given = cells[np.flatnonzero(~is_empty)]
        # Merged cells are saved as one id and then gaps. If an id recurs, a gap is a slip.
        if is_empty[0] or not given.is_unique:
            raise MIMLError(
                f"{table.place(column, int(is_empty.argmax()))} is empty. Give every row its bag's "
                "id, or delete the row."
            )
        cells = given[np.cumsum(~is_empty) - 1]
        warn(
            f"The ids in column {quoted(column)} are filled down into {is_empty.sum():,} empty "
            "cells."
        )
    bags = grouped_by_name(table, map(restored_text, cells.distinct), cells.codes)
    if alike := nearly_alike(bags.ids):
        warn(
            f"The ids {listed(alike)} are nearly alike, and are read as different bags. "
            "Spell them the same if they are one."
        )
    return bags


def model_rows(table: Table) -> tuple[Bools, list[str | None]]:
    """Tell which rows have a model's labels, by the columns that we write, and list those."""
    marks = [*map(table.called, ("certainty", "unusual", "accepted"))]
    if source := table.called(SOURCE_COLUMN):
        return table[source].matching(f"(?i)^{MODEL}$"), [source, *marks]
    are_predictions = all(marks[:2])
    rows = np.full(table.n_rows, are_predictions and not table.called("suggested"))
    return rows, marks if are_predictions else []


def read_annotations(
    table: BagTable,
    roles: ColumnRoles,
    free: Sequence[str],
    *,
    features: bool,
    long: bool,
    labels: bool,
) -> tuple[Annotations, list[str]]:
    """Read the labels, folds and groups, and list those of the `free` columns that are none.

    With `features`, some columns are those. Without `labels`, another table has the labels.
    In a `long` table, a bag has the labels of all its rows.
    """
    request, folds = roles.request, fold_column(table, free)
    from_model, marks = model_rows(table)
    free = without(free, [folds, *marks])
    groups = Guess([table.group]) if table.group in free else guess_group_columns(table, free)
    if not request.group_column:
        warn(groups.notice)

    def choose(passed_over: Collection[str]) -> list[str]:
        if request.label_columns == ():
            return []
        guess = guess_label_columns(table, without(free, passed_over), features)
        if guess.problem:
            error = question("label_columns", guess.likely, guess.problem)
            offer("label_columns", table)
            raise error
        return [*guess.likely]

    annotations = Annotations.unknown(table.ids)
    group = roles.group if labels else roles.group_among(groups.likely)
    if labels:
        guessed = ["bag_column", "label_columns"] if table.are_labels_sure else ["label_columns"]
        offer("label_columns", table)
        try:
            with request.guessing(*guessed):
                stated = _stated_labels(table, roles, free)
                columns, group = roles.labels_and_group(stated, choose, [*groups.likely])
                offer("label_columns", table, columns)
                if columns:
                    annotations = replace(
                        read_labels(table, columns, request, long=long),
                        columns=columns,
                        are_declared=bool(stated) and not request.label_columns,
                    )
        except MIMLError:
            # Bags that are to be labelled need no labels.
            if not request.like or request.label_columns:
                raise
            offer("label_columns", table)
    if annotations.columns and from_model.any():
        is_known = annotations.labelled & ~from_model[table.first_rows]
        matrix = annotations.matrix & is_known[:, None]
        annotations = replace(annotations, matrix=matrix, labelled=is_known)
        warn(f"Rows with a model's labels, read as unlabelled: {from_model.sum():,}.")
    if source := table.called(SOURCE_COLUMN):
        from_person = table[source].matching(f"(?i)^{PERSON}$")[table.first_rows]
        annotations = replace(annotations, by_person=[*compress(table.ids, from_person)])
    annotations = replace(
        annotations,
        folds=_folds(table, folds) if folds else None,
        groups=_groups(table, group) if group and group in table else None,
        is_export=table.is_export,
    )
    return annotations, without(free, [*annotations.columns, group])


def _stated_labels(table: Table, roles: ColumnRoles, free: Sequence[str]) -> list[str]:
    marked = table.labels or [name for name in table if folded(name).startswith(LABEL_PREFIX)]
    stated = roles.stated_labels(lambda: only(marked, [*free, *roles.ignored]))
    if absent := without(stated, table):
        raise question("label_columns", free, f"The table of labels has no {listed(absent)}.")
    if len(stated) > 1 and not (table.are_labels_sure or roles.request.label_columns):
        raise question("label_columns", stated, "Several columns could be the labels.")
    return stated


def _folds(table: BagTable, column: str) -> Indices | None:
    cells = table[column]
    words = [re.sub(r"[.,]0+$", "", cell.lower()) for cell in cells.distinct]
    if words[0] in SPLIT_WORDS:
        parts = [SPLIT_WORDS[word] for word in words]
        if VALIDATION in parts or table.name_order:
            warn(split_notice(cells.distinct.tolist(), parts))
        folds = np.where(are_tested(parts), 0, ALWAYS_TRAINING)
    else:
        folds = np.array(words, int)
    return as_folds(table.per_bag(column, folds[cells.codes]))


def _groups(table: BagTable, column: str) -> list[str]:
    cells = table.filled(column)
    if cells.is_empty.any():
        row = int(cells.is_empty.argmax())
        raise MIMLError(
            f"{table.place(column, row)} is empty. Give bag "
            f"{quoted(table.ids[table.bag_of_row[row]])} its group."
        )
    return [*map(restored_text, cells.distinct[table.per_bag(column, cells.codes)])]


def with_details(
    annotations: Annotations, table: BagTable, roles: ColumnRoles, unused: Sequence[str]
) -> Annotations:
    """Keep those of the `unused` columns that hold for a whole bag, and name the others."""
    wanted = [*roles.details, *(unused if roles.request.detail_columns is None else ())]
    details = {}
    for name in wanted:
        cells = table[name] if name.startswith(DETAIL_PREFIX) else table.filled(name)
        is_filled = name in roles.details or not cells.is_empty.all()
        if is_filled and not table.disagreement(cells.codes):
            details[name] = [*map(restored_text, cells[table.first_rows])]
    offer_details(table, wanted)
    if numbers := [name for name in without(details, roles.details) if is_numeric(table[name])]:
        warn(
            f"Kept as details, which are never features: {listed(numbers)}."
            f"{advice('detail_columns')}"
        )
    if left := without(unique([*wanted, *unused]), details):
        warn(
            "Left out columns that are no features, labels or details of a whole bag: "
            f"{listed(left)}.{advice('detail_columns')}"
        )
    details = {name.removeprefix(DETAIL_PREFIX): details[name] for name in details}
    return replace(annotations, details=details)
