"""What a table says of its bags besides their instances: labels, folds and groups.

The table may hold the instances too, or only list bags that lie in other files.
"""

from collections.abc import Sequence
from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import Findings
from miml_core.io.join import Annotations
from miml_core.io.tables.group_column import likely_group_columns, read_groups
from miml_core.io.tables.grouping import Grouping, fold_column, read_folds
from miml_core.io.tables.label_columns import choose_label_columns
from miml_core.io.tables.table import Table
from miml_core.io.tables.table_labels import read_labels


def read_labelling(
    table: Table,
    roles: ColumnRoles,
    free: Sequence[str],
    bags: Grouping,
    findings: Findings,
    *,
    features: bool,
    labels: bool = True,
) -> tuple[Annotations, list[str]]:
    """Also returns those of the `free` columns that it has no use for.

    With `features`, some of them are. Without `labels`, only folds and groups are looked for.
    """
    folds = fold_column(table, free)
    free = [name for name in free if name != folds]
    groups = likely_group_columns(table, free, bags, findings)
    columns, labelling = [], Annotations.unknown(bags.ids)
    if labels:
        offered = findings.choices.copy()
        try:
            with findings.guessing("bag_column", "label_columns"):
                columns = choose_label_columns(
                    table, roles, free, bags, findings, features=features, likely_groups=groups
                )
                labelling = read_labels(table, columns, bags, findings, long=not features)
        except MIMLError:
            # Bags that are to be labelled need no labels.
            if findings.like is None or findings.options.label_columns:
                raise
            columns, findings.choices = [], offered
    else:
        roles.group.settle(groups)
    labelling = replace(
        labelling,
        folds=read_folds(table, folds, bags),
        groups=read_groups(table, roles.group.column, bags),
    )
    return labelling, [name for name in free if name not in (*columns, roles.group.column)]
