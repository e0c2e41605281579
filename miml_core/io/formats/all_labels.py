"""Our own table of each bag's labels and who gave them, written so that it reads back as it is."""

import json
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from miml_core.datasets.dataset import Dataset
from miml_core.io.tables.annotations import SOURCE_COLUMN
from miml_core.io.tables.flags import UNKNOWN_WORDS
from miml_core.io.tables.table import Table


def label_table(data: Dataset) -> pd.DataFrame:
    """Tabulate each `bag`, its `labels` joined by "; ", and who gave them."""
    cells = [
        label_cell(data.by_model.get(id_, data.labels_of(bag))) if data.label_sources[bag] else "NA"
        for bag, id_ in enumerate(data.bag_ids)
    ]
    return pd.DataFrame({"bag": data.bag_ids, "labels": cells, SOURCE_COLUMN: data.label_sources})


def label_cell(names: Sequence[str]) -> str:
    """Join names by semicolons, or as a JSON list if they would not read back that way."""
    cell = "; ".join(names)
    if UNKNOWN_WORDS.fullmatch(cell) or cell.startswith(("[", "{", "(")) or ";" in "".join(names):
        return json.dumps(list(names), ensure_ascii=False)
    return cell


def all_labels_dialect(table: Table) -> Table | None:
    labels = table.called("labels")
    if not (labels and table.called(SOURCE_COLUMN)):
        return None
    return replace(table, labels=[labels], name_separator="semicolon", declares_blanks=True)
