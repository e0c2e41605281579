"""Roboflow's multi-label export: a table in each part's folder, with a 0/1 column per class."""

from dataclasses import replace

from miml_core.io.names import keyword
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.table import Table


def as_exported(table: Table) -> Table | None:
    first, *classes = table.columns
    is_own = keyword(first) == "filename" and table.columns[first].matching(r"\.rf\.").all()
    if not (is_own and all(is_flag_column(table.columns[name]) for name in classes)):
        return None
    # Its mark for a photo without any class.
    table = table.without([table.called("Unlabeled")])
    return replace(table, labels=list(table.columns)[1:])
