"""Tables with one row an instance: a bag id, features and labels."""

import re
from collections.abc import Sequence

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import unstack
from miml_core.datasets.dataset import Dataset
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import (
    Findings,
    folded,
    keyword,
    listed,
    nearly_alike,
    option_name,
)
from miml_core.io.groups import named_like_groups
from miml_core.io.tables.group_column import likely_group_columns, read_groups
from miml_core.io.tables.grouping import Grouping, fold_column, read_folds
from miml_core.io.tables.label_columns import choose_label_columns
from miml_core.io.tables.numbers import is_numeric, plain_numbers, read_numbers
from miml_core.io.tables.spreadsheet import restored_text, spreadsheet_csv
from miml_core.io.tables.table import (
    BAG_NAME,
    ID_NAME,
    LABEL_PREFIX,
    Table,
    Texts,
)
from miml_core.io.tables.table_labels import read_labels

_FEATURE_PREFIX = "feature:"
_INSTANCE_NAME = re.compile(r"(instance|inst|row)(id|no|nr|num|number|index|idx)?|id|unnamed\d+")
_COUNTER_NAME = re.compile(r"|index|idx|no|nr|n|num|number|line|column\d+")
_ID_SUFFIX = re.compile(r"(?i:[\W_]id)$|[a-z]I[dD]$")
_LONG_COUNT = 10


def read_instance_table(table: Table, set_name: str, findings: Findings) -> Dataset:
    names = list(table.columns)
    findings.offer("bag_column", names, None)
    findings.offer("label_columns", names, None)
    findings.offer("ignore_columns", names, ())
    roles = ColumnRoles(names, findings)
    taken = {*roles.ignored, *roles.stated_labels(), roles.group.column}
    bag_column = _bag_column(table, [name for name in names if name not in taken], roles)
    bags = group_rows(table, bag_column, findings)
    free = [name for name in names if name != bag_column and name not in taken]
    folds = fold_column(table, free)
    likely_groups = likely_group_columns(table, free, bags, findings)
    numbering = [name for name in free if is_numbering(name, table.columns[name])]
    # Whoever lists the columns to leave out has the last word, on row numbers too.
    skipped = numbering if findings.options.ignore_columns is None else []
    free = [name for name in free if name != folds and name not in skipped]
    label_columns = choose_label_columns(
        table, roles, free, bags, findings, features=True, likely_groups=likely_groups
    )
    if bag_column in label_columns:
        raise MIMLError(f"The bag column cannot be a label too. Set {option_name('bag_column')}.")
    labels, label_names = read_labels(table, label_columns, bags, findings)
    taken = {*taken, *label_columns, bag_column, folds, roles.group.column}
    features = [name for name in free if name not in taken and is_numeric(table.columns[name])]
    taken |= set(features)
    unused = [name for name in names if name not in taken]
    findings.offer("ignore_columns", names, [*roles.ignored, *unused])
    if not features:
        raise findings.question(
            "label_columns", names, "No column of numbers is left to be a feature. Add features."
        )
    instances = read_numbers(table, features, findings)
    _report_columns(table, features, unused, numbering, findings)
    order = np.argsort(bags.bag_of_row, kind="stable")
    return Dataset(
        bags=unstack(instances[order], np.bincount(bags.bag_of_row)),
        labels=labels,
        label_names=label_names,
        name=set_name,
        feature_names=[name.removeprefix(_FEATURE_PREFIX) for name in features],
        bag_ids=bags.ids,
        folds=read_folds(table, folds, bags),
        groups=read_groups(table, roles.group.column, bags),
    )


def _bag_column(table: Table, free: Sequence[str], roles: ColumnRoles) -> str:
    likely = [name for name in free if BAG_NAME.fullmatch(keyword(name))]
    if not likely:
        first = [name for name in free if not is_numbering(name, table.columns[name])][:1]
        named = [
            name for name in free if ID_NAME.fullmatch(keyword(name)) or _ID_SUFFIX.search(name)
        ]
        repeating = [name for name in named if _repeats(table.columns[name])]
        # An id that never repeats may only name the rows, and the first column the bags.
        unnamed = [name for name in first if name not in named and _could_group(table, name)]
        if unnamed:
            second = free[free.index(unnamed[0]) + 1 :][:1]
            unnamed += [name for name in second if _subdivides(table, name, unnamed[0])]
        if named and not repeating:
            likely = named + [name for name in unnamed if not is_numeric(table.columns[name])]
        else:
            likely = repeating or unnamed
    problem = f"Each of {listed(likely)} could be the bag id." if likely else "No bag id was found."
    return roles.settle_bag_column(likely, problem)


def _repeats(cells: Texts) -> bool:
    return len(set(cells.tolist())) < len(cells)


def _subdivides(table: Table, inner: str, outer: str) -> bool:
    """Whether `inner` groups rows within `outer`'s groups, as slides do within patients."""
    inside, outside = table.columns[inner].tolist(), table.columns[outer].tolist()
    nested = len(set(zip(inside, outside, strict=True))) == len(set(inside))
    finer = len(set(outside)) < len(set(inside)) < len(inside)
    return nested and finer and _could_group(table, inner)


def _could_group(table: Table, name: str) -> bool:
    cells = table.columns[name]
    if not is_numeric(cells):
        return True
    is_feature_name = re.fullmatch(r"\D+\d+|[xyz]", keyword(name))
    return not is_feature_name and bool(np.strings.isdigit(cells).all()) and _repeats(cells)


def group_rows(table: Table, column: str, findings: Findings) -> Grouping:
    cells = table.columns[column]
    if (cells == "").any():
        place = table.place(column, int((cells == "").argmax()))
        raise MIMLError(f"{place} is empty. Give every row its bag's id, or delete the row.")
    bags = Grouping.by([restored_text(cell) for cell in cells.tolist()])
    if alike := nearly_alike(bags.ids):
        findings.notice(
            f"The ids {listed(alike)} are nearly alike, and are read as different bags. "
            "Spell them the same if they are one."
        )
    return bags


def _counts_rows(cells: Texts) -> bool:
    values = plain_numbers(cells) if cells[0] in ("0", "1") else None
    return values is not None and bool((np.diff(values) == 1).all())


def is_numbering(name: str, cells: Texts) -> bool:
    """Whether a column only numbers the rows or instances."""
    if name.startswith((LABEL_PREFIX, _FEATURE_PREFIX)):
        return False
    if _names_a_numbering(name):
        return bool(np.strings.isdigit(cells).all())
    unnamed_index = name == "column 1" and bool(np.strings.isdigit(cells).all())
    return unnamed_index or (bool(_COUNTER_NAME.fullmatch(keyword(name))) and _counts_rows(cells))


def _names_a_numbering(name: str) -> bool:
    return bool(_INSTANCE_NAME.fullmatch(keyword(name)) or _ID_SUFFIX.search(name))


def _report_columns(
    table: Table,
    features: Sequence[str],
    unused: Sequence[str],
    numbering: Sequence[str],
    findings: Findings,
) -> None:
    if unused:
        findings.notice(f"Left out columns of text, row numbers or nothing: {listed(unused)}.")
    is_long = len(table.row_numbers) >= _LONG_COUNT
    counters = [
        name
        for name in features
        if name in numbering or (is_long and _counts_rows(table.columns[name]))
    ]
    if counters:
        findings.notice(
            f"Read as features, although they look like a numbering: {listed(counters)}. "
            f"Leave them out with {option_name('ignore_columns')} if they are."
        )


def instance_table_csv(data: Dataset) -> str:
    """Prefixes in the header mark the roles, so the file reads back without options."""
    import pandas as pd

    bag_of_row = np.repeat(np.arange(len(data)), data.sizes)
    header = [f"{LABEL_PREFIX}{name}" for name in data.label_names]
    parts = [
        pd.DataFrame({"bag": np.array(data.bag_ids, object)[bag_of_row]}),
        pd.DataFrame(np.concatenate(data.bags), columns=list(map(_heading, data.feature_names))),
        pd.DataFrame(data.labels[bag_of_row].astype(np.int8), columns=header),
    ]
    if data.folds is not None:
        parts.append(pd.DataFrame({"fold": data.folds[bag_of_row]}))
    if data.groups is not None:
        parts.append(pd.DataFrame({"group": np.array(data.groups, object)[bag_of_row]}))
    return spreadsheet_csv(pd.concat(parts, axis="columns"))


def _heading(feature: str) -> str:
    """A feature's header: with a prefix if the reader would take its name for another role."""
    mistakable = (
        feature != feature.strip()
        or keyword(feature) in ("", "fold")
        or BAG_NAME.fullmatch(keyword(feature))
        or named_like_groups([feature])
        or folded(feature).startswith((LABEL_PREFIX, _FEATURE_PREFIX))
        or _COUNTER_NAME.fullmatch(keyword(feature))
    )
    return f"{_FEATURE_PREFIX}{feature}" if mistakable else feature
