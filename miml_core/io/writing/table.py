"""A set as a table with one row per instance."""

import numpy as np

from miml_core.datasets.dataset import Dataset
from miml_core.io.guessing.columns import BAG_NAME, COUNTER_NAME, named_like_groups
from miml_core.io.names import folded, keyword
from miml_core.io.tables.table import DETAIL_PREFIX, FEATURE_PREFIX, LABEL_PREFIX
from miml_core.io.writing.spreadsheet import spreadsheet_csv


def instance_table_csv(data: Dataset) -> str:
    """Prefixes in the header mark the roles, so the file reads back without options."""
    import pandas as pd

    bag_of_row = np.repeat(np.arange(len(data)), data.sizes)
    header = [f"{LABEL_PREFIX}{name}" for name in data.label_names]
    flags = pd.DataFrame(data.labels[bag_of_row].astype(np.int8), columns=header)
    parts = [
        pd.DataFrame({"bag": np.array(data.bag_ids, object)[bag_of_row]}),
        pd.DataFrame(
            np.concatenate(data.bags), columns=list(map(feature_heading, data.feature_names))
        ),
        flags
        if data.labelled.all()
        else flags.astype(object).where(pd.Series(data.labelled[bag_of_row]), "NA", axis=0),
    ]
    if data.folds is not None:
        parts.append(pd.DataFrame({"fold": data.folds[bag_of_row]}))
    if data.groups is not None:
        parts.append(pd.DataFrame({"group": np.array(data.groups, object)[bag_of_row]}))
    parts.append(data.details.iloc[bag_of_row].reset_index(drop=True).add_prefix(DETAIL_PREFIX))
    return spreadsheet_csv(pd.concat(parts, axis="columns"))


def feature_heading(feature: str) -> str:
    """A feature's header: with a prefix if the reader would take its name for another role."""
    mistakable = (
        feature != feature.strip()
        or keyword(feature) in ("", "fold")
        or BAG_NAME.fullmatch(keyword(feature))
        or named_like_groups([feature])
        or folded(feature).startswith((LABEL_PREFIX, FEATURE_PREFIX, DETAIL_PREFIX))
        or COUNTER_NAME.fullmatch(keyword(feature))
    )
    return f"{FEATURE_PREFIX}{feature}" if mistakable else feature
