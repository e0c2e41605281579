"""`Dataset.from_frame`: data frames through the same readers as files."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.checks import checked
from miml_core.io.formats.base import as_table
from miml_core.io.formats.registry import in_its_dialect
from miml_core.io.join import join
from miml_core.io.reading import request_for
from miml_core.io.report import about, recording
from miml_core.io.tables.frames import table_of_frame
from miml_core.io.tables.reader import read_table


def from_frames(
    instances: pd.DataFrame,
    labels: pd.DataFrame | pd.Series | Mapping | Sequence[str] | None,
    name: str,
    like: Dataset | None,
    options: dict[str, Any],
) -> Dataset:
    """Read a frame of instances, with labels from its own columns, a frame or a mapping."""
    if isinstance(labels, str | list | tuple):
        labels, options = None, {"label_columns": labels} | options
    if isinstance(labels, Mapping | pd.Series):
        rows = [(id_, "NA" if names is None else names) for id_, names in labels.items()]
        labels = pd.DataFrame(rows, columns=["bag", "labels"])
    if not isinstance(instances, pd.DataFrame) or not isinstance(labels, pd.DataFrame | None):
        raise MIMLError(
            "from_frame takes a DataFrame, and labels as a DataFrame, a dict or column names."
        )
    request = request_for(options, like)
    with recording() as told, about(name):
        table = in_its_dialect(table_of_frame(instances))
        label_files = []
        if labels is not None:
            label_table = in_its_dialect(table_of_frame(labels))
            request = replace(request, other_columns=[*table, *label_table])
            label_files = [as_table(name, lambda: label_table)]
        source, annotations = read_table(table, name, label_files, request)
        data = checked(join(source, annotations, request), annotations, request)
    for notice in told.notices:
        warnings.warn(notice, stacklevel=3)
    return data
