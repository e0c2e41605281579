"""Roboflow's multi-label export: a table in each part's folder, with a 0/1 column per class."""

from dataclasses import replace

from miml_core.io.names import keyword
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.table import Table


def roboflow_dialect(table: Table) -> Table | None:
    files, *classes = table
    is_signed = keyword(files) == "filename" and table[files].matching(r"\.rf\.").all()
    if not (is_signed and all(is_flag_column(table[name]) for name in classes)):
        return None
    # Its mark for a photo without any class.
    table = table.without([table.called("Unlabeled")])
    return replace(table, labels=[*table][1:])
