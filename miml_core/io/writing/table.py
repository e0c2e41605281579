"""A set as a table with one row per instance."""

from typing import BinaryIO

import numpy as np
import pandas as pd

from miml_core.datasets.dataset import Dataset
from miml_core.io.guessing.columns import is_bag_name, is_counter_name, is_group_name
from miml_core.io.names import folded, keyword
from miml_core.io.tables.table import DETAIL_PREFIX, FEATURE_PREFIX, LABEL_PREFIX
from miml_core.io.writing.spreadsheet import spreadsheet_csv


def write_csv(data: Dataset, file: BinaryIO) -> None:
    """Write a set as CSV. Prefixes in the header mark the roles, so it reads back as it is."""
    flags = np.where(data.labelled[:, None], np.where(data.labels, "1", "0"), "NA")
    per_bag = pd.DataFrame(flags, columns=data.label_names).add_prefix(LABEL_PREFIX)
    per_bag = per_bag.assign(fold=data.folds, group=data.groups).dropna(axis="columns")
    per_bag = per_bag.join(data.details.add_prefix(DETAIL_PREFIX)).assign(bag=data.bag_ids)
    rows = per_bag.loc[per_bag.index.repeat(data.sizes)].reset_index(drop=True)
    headings = [*map(feature_heading, data.feature_names)]
    features = pd.DataFrame(np.concatenate(data.bags, dtype=float), columns=headings)
    parts = [rows.pop("bag"), features, rows]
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
