"""Tables whose rows each stand for some content, such as a text or a row of an array."""

from collections.abc import Callable, Sequence

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.findings import Findings
from miml_core.io.guessing.columns import is_steady
from miml_core.io.join import Annotations
from miml_core.io.names import quoted
from miml_core.io.options import option_name
from miml_core.io.tables.annotations import group_rows, read_labelling, with_details
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import Table


def bags_of_rows(
    table: Table,
    contents: Sequence[str],
    guess_ids: Callable[[Table, Sequence[str]], list[str]],
    findings: Findings,
    *,
    labels: bool,
) -> tuple[Grouping, Annotations, str]:
    """Gather the rows that share an id. Without a column of ids, each row is a numbered bag.

    Args:
        contents: the columns that hold the content, if the table itself has it.
        guess_ids: gives those of some columns that may be the ids, the likeliest first.
        labels: false if another table has them.

    Returns:
        The bags, what the table says of them, and the column of ids or "".
    """
    roles = ColumnRoles(list(table.columns), findings)
    stated = roles.stated_labels() if labels else []
    free = [name for name in roles.usable if name not in (*contents, *stated)]
    named = roles.given_bag_column()
    id_column = named or next(iter(guess_ids(table.without(table.labels), free)), None)
    findings.offer("bag_column", free, id_column)
    rows = np.arange(len(table.row_numbers))
    if id_column is None:
        bags = Grouping.by(map(str, rows + 1), rows)
    else:
        bags = group_rows(table, id_column, findings)
    # Rows that repeat one text are a row for each label. Other rows may only share a source.
    repeat_content = bool(contents) and all(is_steady(table.columns[one], bags) for one in contents)
    may_be_apart = len(bags.ids) < len(rows) and not (named or repeat_content)
    free = [name for name in free if name != id_column]
    try:
        labelling, unused = read_labelling(
            table, roles, free, bags, findings, features=False, labels=labels, long=not may_be_apart
        )
    except MIMLError as error:
        if not (may_be_apart and "disagrees within bag" in str(error)):
            raise
        findings.offer("bag_column", list(table.columns), None)
        raise MIMLError(
            f"Rows with the same {quoted(id_column)} differ in their labels. If each row is a bag, "
            f"set {option_name('detail_columns')} to {quoted(id_column)}. If they are the parts of "
            f"one bag, which has all their labels, set {option_name('bag_column')} to it."
        ) from error
    return bags, with_details(labelling, table, roles, unused, bags, findings), id_column or ""
