"""A table's column of groups."""

import re
from collections.abc import Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.findings import Findings, option_name, quoted
from miml_core.io.groups import OPTION, named_like_groups
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import Table

_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*")


def likely_group_columns(
    table: Table, free: Sequence[str], bags: Grouping, findings: Findings
) -> list[str]:
    """Those that are named like groups, hold no measurements, and have one value per bag."""
    likely = []
    for name in named_like_groups(free) if findings.options.group_column is None else ():
        cells = bags.from_first_rows(table.columns[name])
        values = set(cells.distinct)
        is_measured = any(map(_FRACTION.fullmatch, values)) and name != "group"
        if is_measured or values == {""} or bags.first_disagreement(cells.codes) is not None:
            continue
        if "" in values:
            findings.notice(
                f"{table.place(name, int(cells.is_empty.argmax()))} is empty, so this column is "
                f"not read as the groups. Fill it in if it is the {option_name(OPTION)}."
            )
        else:
            likely.append(name)
    return likely


def read_groups(table: Table, column: str | None, bags: Grouping) -> list[str] | None:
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
