"""An audit's table after a user has gone through it."""

import os

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.findings import Findings, find, finder, listed, quoted
from miml_core.io.input_files import full_path, on_disk
from miml_core.io.options import ReadOptions
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import read_table


def read_label_changes(path: str | os.PathLike[str], data: Dataset) -> dict[str, list[str]]:
    """By the id in each row's `bag`, the label names in its `suggested` or `labels`."""
    findings, find_label = Findings(ReadOptions()), finder(data.label_names)
    with findings.about(full_path(path).name):
        if full_path(path).is_dir():
            raise MIMLError("This is a folder. Name the table of changes.")
        table = read_table(on_disk(full_path(path))[0], findings)
        names = list(table.columns)
        ids, column = find("bag", names), find("suggested", names) or find("labels", names)
        if ids is None or column is None:
            raise MIMLError("The changes need the columns bag and suggested, as the audit writes.")
        changes = {}
        for row, (id_, cell) in enumerate(
            zip(table.columns[ids], table.columns[column], strict=True)
        ):
            typed = [part.strip() for part in restored_text(cell).split(";") if part.strip()]
            if unknown := [name for name in typed if find_label(name) is None]:
                raise MIMLError(
                    f"{table.place(column, row)}: {quoted(unknown[0])} is none of "
                    f"{listed(data.label_names)}. Separate labels by semicolons."
                )
            changes[restored_text(id_)] = [str(find_label(name)) for name in typed]
    return changes
