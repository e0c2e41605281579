"""What a table says of its bags besides their instances: ids, labels, folds, groups and details.

The table may hold the instances too, or only list bags that lie in other files.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.dataset import MODEL, PERSON, as_folds
from miml_core.io.findings import Findings
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import fold_column, is_numeric
from miml_core.io.guessing.labels import guess_group_columns, guess_label_columns
from miml_core.io.guessing.parts import SPLIT_WORDS, VALIDATION, folds_of
from miml_core.io.join import Annotations
from miml_core.io.names import folded, listed, nearly_alike, quoted
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import DETAIL_PREFIX, LABEL_PREFIX, Table
from miml_core.io.tables.table_labels import read_labels
from miml_core.io.train_test import split_notice
from miml_core.io.writing.spreadsheet import restored_text

SOURCE_COLUMN = "label_source"
_PREDICTION_MARKS = ("certainty", "unusual", "accepted")


def group_rows(table: Table, column: str, findings: Findings) -> Grouping:
    cells = table.columns[column]
    if (is_empty := cells.is_empty).any():
        given = cells[np.flatnonzero(~is_empty)]
        # Merged cells are saved as one id and then gaps. If an id recurs, a gap is a slip.
        if is_empty[0] or len(given.distinct) < len(given):
            place = table.place(column, int(is_empty.argmax()))
            raise MIMLError(f"{place} is empty. Give every row its bag's id, or delete the row.")
        cells = given[np.cumsum(~is_empty) - 1]
        findings.notice(
            f"The ids in column {quoted(column)} are filled down into {is_empty.sum():,} empty "
            f"cells."
        )
    bags = Grouping.by(map(restored_text, cells.distinct), cells.codes)
    if alike := nearly_alike(bags.ids):
        findings.notice(
            f"The ids {listed(alike)} are nearly alike, and are read as different bags. "
            "Spell them the same if they are one."
        )
    return bags


def model_rows(table: Table) -> tuple[Bools, list[str]]:
    """The rows whose labels a model gave, by the columns that we write; and those columns."""
    marks = [name for name in map(table.called, _PREDICTION_MARKS) if name]
    if source := table.called(SOURCE_COLUMN):
        return table.columns[source].matching(f"(?i)^{MODEL}$"), [source, *marks]
    are_predictions = bool(table.called("certainty") and table.called("unusual"))
    is_reviewed = table.called("suggested") is not None
    rows = np.full(len(table.row_numbers), are_predictions and not is_reviewed)
    return rows, marks * are_predictions


def read_labelling(
    table: Table,
    roles: ColumnRoles,
    free: Sequence[str],
    bags: Grouping,
    findings: Findings,
    *,
    features: bool,
    long: bool,
    labels: bool = True,
) -> tuple[Annotations, list[str]]:
    """Also returns those of the `free` columns that it has no use for.

    With `features`, some of them are. Without `labels`, only folds and groups are looked for.
    In a `long` table, a bag has the labels of all its rows.
    """
    folds = fold_column(table, free)
    from_model, marks = model_rows(table)
    free = [name for name in free if name != folds and name not in marks]
    guess = (
        Guess([table.group])
        if table.group and table.group in free
        else guess_group_columns(table, free, bags)
    )
    groups = list(guess.likely) if roles.group.is_open else []
    findings.notice(guess.notice * roles.group.is_open)
    columns, labelling = [], Annotations.unknown(bags.ids)
    if labels:
        offered = findings.choices.copy()
        try:
            with findings.guessing(*["bag_column"] * table.are_labels_sure, "label_columns"):
                columns = _label_columns(table, roles, free, bags, findings, features, groups)
                if columns:
                    labelling = read_labels(table, columns, bags, findings, long=long)
        except MIMLError:
            # Bags that are to be labelled need no labels.
            if findings.like is None or findings.options.label_columns:
                raise
            columns, findings.choices = [], offered
    else:
        roles.group.settle(groups)
    if columns and from_model.any():
        is_known = labelling.labelled & ~from_model[bags.first_rows]
        labelling = replace(
            labelling, matrix=labelling.matrix & is_known[:, None], labelled=is_known
        )
        findings.notice(f"Rows with a model's labels, read as unlabelled: {from_model.sum():,}.")
    if source := table.called(SOURCE_COLUMN):
        from_person = table.columns[source].matching(f"(?i)^{PERSON}$")[bags.first_rows]
        labelling = replace(labelling, by_person=np.compress(from_person, bags.ids).tolist())
    labelling = replace(
        labelling,
        folds=_folds(table, folds, bags, findings),
        groups=_groups(table, roles.group.column, bags),
    )
    return labelling, [name for name in free if name not in (*columns, roles.group.column)]


def with_details(
    labelling: Annotations,
    table: Table,
    roles: ColumnRoles,
    unused: Sequence[str],
    bags: Grouping,
    findings: Findings,
) -> Annotations:
    """Keep those of the `unused` columns that hold for a whole bag, and name the others."""
    wanted = [*roles.details, *(unused if roles.are_details_open else ())]
    details = {}
    for name in wanted:
        cells = table.columns[name]
        cells = cells if name.startswith(DETAIL_PREFIX) else bags.from_first_rows(cells)
        is_filled = name in roles.details or not cells.is_empty.all()
        if is_filled and bags.first_disagreement(cells.codes) is None:
            details[name] = list(map(restored_text, cells[bags.first_rows]))
    before = findings.choices.get("detail_columns")
    offered = [*(before.candidates if before else ()), *table.columns]
    taken = [*((before and before.value) or ()), *wanted]
    findings.offer("detail_columns", dict.fromkeys(offered), dict.fromkeys(taken))
    if numbers := [n for n in details if n in unused and is_numeric(table.columns[n])]:
        findings.notice(
            f"Kept as details, which are never features: {listed(numbers)}."
            f"{findings.advice('detail_columns')}"
        )
    if left := [name for name in dict.fromkeys([*wanted, *unused]) if name not in details]:
        findings.notice(
            f"Left out columns that are no features, labels or details of a whole bag: "
            f"{listed(left)}.{findings.advice('detail_columns')}"
        )
    named = {name.removeprefix(DETAIL_PREFIX): own for name, own in details.items()}
    return replace(labelling, details=named)


def _label_columns(
    table: Table,
    roles: ColumnRoles,
    free: Sequence[str],
    bags: Grouping,
    findings: Findings,
    features: bool,
    likely_groups: Sequence[str],
) -> list[str]:
    """The first of `likely_groups` that is no label becomes the group column of `roles`."""
    everything, candidates = list(table.columns), {*free, *roles.ignored}
    findings.offer("label_columns", everything, None)
    marked = table.labels or [name for name in everything if folded(name).startswith(LABEL_PREFIX)]
    findings.is_our_export = table.is_our_export
    stated = roles.stated_labels(lambda: [name for name in marked if name in candidates])
    if len(stated) > 1 and not (table.are_labels_sure or findings.options.label_columns):
        raise findings.question("label_columns", stated, "Several columns could be the labels.")

    def choose(passed_over: Collection[str]) -> list[str]:
        if stated or findings.options.label_columns == ():
            return list(stated or ())
        guess = guess_label_columns(
            table, [n for n in free if n not in passed_over], bags, features
        )
        if guess.problem:
            raise findings.question("label_columns", guess.likely, guess.problem)
        findings.notice(guess.notice)
        return list(guess.likely)

    try:
        chosen = roles.group.choose_labels(likely_groups, choose)
    except MIMLError:
        findings.offer("label_columns", everything, None)
        raise
    findings.offer("label_columns", everything, chosen)
    return chosen


def _folds(table: Table, column: str | None, bags: Grouping, findings: Findings) -> Indices | None:
    if column is None:
        return None
    cells = table.columns[column]
    words = [re.sub(r"[.,]0+$", "", cell.lower()) for cell in cells.distinct]
    if words[0] not in SPLIT_WORDS:
        return as_folds(bags.per_bag(table, column, np.array(list(map(int, words)))[cells.codes]))
    parts = [SPLIT_WORDS[word] for word in words]
    if VALIDATION in parts or table.name_order:
        findings.notice(split_notice(cells.distinct.tolist(), parts))
    return as_folds(bags.per_bag(table, column, folds_of(parts)[cells.codes]))


def _groups(table: Table, column: str | None, bags: Grouping) -> list[str] | None:
    if column is None or column not in table.columns:
        return None
    cells = bags.from_first_rows(table.columns[column])
    if cells.is_empty.any():
        row = int(cells.is_empty.argmax())
        bag = quoted(bags.ids[bags.bag_of_row[row]])
        raise MIMLError(f"{table.place(column, row)} is empty. Give bag {bag} its group.")
    return [
        restored_text(cell) for cell in cells.distinct[bags.per_bag(table, column, cells.codes)]
    ]
