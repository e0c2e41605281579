"""Tables that come with typed columns: data frames, Parquet and JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking, report
from miml_core.io.tables.cells import LISTS, Cells, NumberCells, cell_text
from miml_core.io.tables.table import Table
from miml_core.io.tables.vector_cells import as_matrix


def table_of_frame(frame: pd.DataFrame) -> Table:
    """Make a table of a frame. A named index is a column."""
    if frame.empty:
        raise MIMLError("This is empty. It needs columns and rows of data.")
    report("Finding the ids, labels and features", 0.0)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        is_nameless = frame.index.names == [None]
        frame = frame.reset_index(names="bag" if is_nameless else None, allow_duplicates=True)
    check_counts(instances=len(frame), features=frame.shape[1])
    names = []
    columns = []
    vectors = {}
    for name, column in frame.rename(columns=str).items():
        has_lists = any(isinstance(cell, LISTS) for cell in column.dropna()[:1])
        if has_lists and (matrix := as_matrix(name, column)) is not None:
            vectors[name] = matrix
        else:
            names.append(name)
            columns.append(_cells(column, has_lists))
    return replace(Table.of(names, columns, len(frame)), vectors=vectors)


def table_of_records(records: Sequence[Mapping]) -> Table:
    """Make a table with a row for each record."""
    check_counts(instances=len(records), features=len({*chain(*records)}))
    return table_of_frame(pd.DataFrame(records, dtype=object))


def _cells(column: pd.Series, has_lists: bool) -> Cells:
    """Keep floats, and spell other values as a text file would. Each is spelled only once."""
    if column.dtype.kind == "f":
        return NumberCells(column.to_numpy(na_value=np.nan))
    if has_lists or column.dtype == object:
        return Cells.of(map(cell_text, checking(column.astype(object).fillna("").tolist())))
    codes, values = column.factorize()
    return Cells.of(["", *map(cell_text, checking(values.tolist()))])[codes + 1]
