"""A set as a table with one row per instance."""

from typing import BinaryIO

import numpy as np

from miml_core.datasets.dataset import Dataset
from miml_core.io.guessing.columns import is_bag_name, is_counter_name, is_group_name
from miml_core.io.names import folded, keyword
from miml_core.io.tables.table import DETAIL_PREFIX, FEATURE_PREFIX, LABEL_PREFIX
from miml_core.io.writing.spreadsheet import spreadsheet_csv


def write_csv(data: Dataset, file: BinaryIO) -> None:
    """Write a set as CSV. Prefixes in the header mark the roles, so it reads back as it is."""
    import pandas as pd

    flags = np.where(data.labelled[:, None], np.where(data.labels, "1", "0"), "NA")
    per_bag = pd.DataFrame(flags, columns=data.label_names).add_prefix(LABEL_PREFIX)
    for name, values in (("fold", data.folds), ("group", data.groups)):
        if values is not None:
            per_bag[name] = values
    per_bag = per_bag.join(data.details.add_prefix(DETAIL_PREFIX))
    bag_of_row = np.repeat(np.arange(len(data)), data.sizes)
    parts = [
        pd.DataFrame({"bag": np.array(data.bag_ids, object)[bag_of_row]}),
        pd.DataFrame(
            np.concatenate(data.bags), columns=[*map(feature_heading, data.feature_names)]
        ),
        per_bag.iloc[bag_of_row].reset_index(drop=True),
    ]
    # Excel shows accents rightly only after a byte-order mark.
    file.write(spreadsheet_csv(pd.concat(parts, axis="columns")).encode("utf-8-sig"))


def feature_heading(feature: str) -> str:
    """Return a feature's name, with a prefix if the reader would take it for another role."""
    mistakable = (
        feature != feature.strip()
        or keyword(feature) == "fold"
        or is_bag_name(feature)
        or is_group_name(feature)
        or folded(feature).startswith((LABEL_PREFIX, FEATURE_PREFIX, DETAIL_PREFIX))
        or is_counter_name(feature)
    )
    return f"{FEATURE_PREFIX}{feature}" if mistakable else feature
