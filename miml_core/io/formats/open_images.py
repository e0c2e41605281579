"""Open Images' tables: a row for each photo and label, with a confidence of 0 if it is absent."""

from dataclasses import replace

from miml_core.io.names import folded
from miml_core.io.tables.table import Table


def open_images_dialect(table: Table) -> Table | None:
    image, label, confidence = map(table.called, ("ImageID", "LabelName", "Confidence"))
    if not (image and label and confidence):
        return None
    # People verify with 0 or 1. A model's confidence lies between.
    is_absent = table[confidence].numbers() < 0.5
    columns = {image: table[image], label: table[label].where(~is_absent, "[]")}
    order = sorted(table[label].distinct, key=folded)
    return replace(table, columns=columns, labels=[label], name_separator="none", name_order=order)
