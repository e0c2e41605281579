"""`Dataset.from_frame`: data frames through the same readers as files."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.checks import checked, checked_groups
from miml_core.io.formats.base import in_its_dialect
from miml_core.io.formats.registry import DIALECTS
from miml_core.io.join import join
from miml_core.io.reading import findings_for
from miml_core.io.tables.frames import table_of_frame
from miml_core.io.tables.label_table import from_table
from miml_core.io.tables.reader import labelled_elsewhere, table_source


def from_frames(
    instances: Any, labels: Any, name: str, like: Dataset | None, options: dict[str, Any]
) -> Dataset:
    if isinstance(labels, str | list | tuple):
        labels, options = None, {"label_columns": labels} | options
    if isinstance(labels, Mapping | pd.Series):
        ids, cells = zip(*labels.items(), strict=True)
        labels = pd.DataFrame({"bag": ids, "labels": ["NA" if c is None else c for c in cells]})
    if not isinstance(instances, pd.DataFrame) or not isinstance(labels, pd.DataFrame | None):
        raise MIMLError(
            "from_frame takes a DataFrame, and labels as a DataFrame, a dict or column names."
        )
    findings = findings_for(options, like)
    with findings.about(name):
        label_table = None if labels is None else in_its_dialect(table_of_frame(labels), DIALECTS)
        table = in_its_dialect(table_of_frame(instances), DIALECTS)
        if label_table is not None:
            findings.other_columns = [*table.columns, *label_table.columns]
        found = table_source(table, name, findings, labels=label_table is None)
        if label_table is not None:
            found = labelled_elsewhere(
                *found, lambda index: from_table(label_table, index, findings), findings
            )
        data = checked(checked_groups(join(*found, findings), findings), findings)
    for notice in dict.fromkeys(findings.notices):
        warnings.warn(notice, UserWarning, stacklevel=3)
    return data
