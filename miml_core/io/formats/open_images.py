"""Open Images' tables: a row for each photo and label, with a confidence of 0 if it is absent."""

from dataclasses import replace

import numpy as np

from miml_core.io.names import folded
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table


def as_exported(table: Table) -> Table | None:
    image, label, confidence = map(table.called, ("ImageID", "LabelName", "Confidence"))
    if not (image and label and confidence):
        return None
    # People verify with 0 or 1. A model's confidence lies between.
    is_present = ~(table.columns[confidence].plain_numbers(".,") < 0.5)
    names = Cells.of(["[]", *table.columns[label].distinct])
    present = names[np.where(is_present, table.columns[label].codes + 1, 0)]
    columns = {image: table.columns[image], label: present}
    order = sorted(table.columns[label].distinct, key=folded)
    return replace(table, columns=columns, labels=[label], name_separator="none", name_order=order)
