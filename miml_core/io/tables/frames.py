"""Tables that come with typed columns: data frames, Parquet and JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking, report
from miml_core.io.guessing.columns import is_labels_name
from miml_core.io.names import cleaned
from miml_core.io.tables.cells import Cells, NumberCells
from miml_core.io.tables.table import NARROWEST_VECTOR, Table
from miml_core.io.tables.vector_cells import vector_columns

if TYPE_CHECKING:
    import pandas as pd

_LISTS = (list, tuple, set, frozenset, np.ndarray)


def table_of_frame(frame: "pd.DataFrame") -> Table:
    """Make a table of a frame. A named index is a column, and a vector gets one for each place."""
    if frame.empty:
        raise MIMLError("This is empty. It needs columns and rows of data.")
    report("Finding the ids, labels and features", 0.0)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        is_nameless = frame.index.nlevels == 1 and not frame.index.name
        frame = frame.reset_index(names="bag" if is_nameless else None, allow_duplicates=True)
    check_counts(instances=len(frame), features=frame.shape[1])
    columns: list[tuple[str, Cells]] = []
    embedding: list[str] = []
    for name, column in frame.set_axis([*map(str, frame)], axis=1).items():
        if column.dtype.kind == "f":
            made: Mapping = {name: NumberCells(column.to_numpy(float, na_value=np.nan))}
        elif _holds_measurements(name, column.dropna()[:20].tolist()):
            vectors = [
                cell if known else () for cell, known in zip(column, column.notna(), strict=True)
            ]
            width = max(len(cell) for cell in vectors if isinstance(cell, _LISTS))
            made = vector_columns(name, vectors, len(frame), width)
        else:
            made = {name: _as_texts(column)}
        columns += made.items()
        if len(made) >= NARROWEST_VECTOR:
            embedding += made
    return replace(Table.of(*zip(*columns, strict=True)), vector=embedding)


def table_of_records(records: Sequence[Mapping]) -> Table:
    """Make a table with a row for each record."""
    import pandas as pd

    check_counts(instances=len(records), features=len({*chain(*records)}))
    return table_of_frame(pd.DataFrame(records, dtype=object))


def _as_texts(column: "pd.Series") -> Cells:
    """Spell values as a text file would. Where they have one type, each is spelled only once."""
    if column.dtype == object or getattr(column.dtype, "type", None) in (list, dict):
        known = column.notna().to_numpy()
        codes, values = np.where(known, np.cumsum(known) - 1, -1), column[known]
    else:
        codes, values = column.factorize()
    return Cells.of(["", *map(cell_text, checking(values.astype(object).tolist()))])[codes + 1]


def _holds_measurements(name: str, sample: list) -> bool:
    """Tell whether each cell is a whole feature vector, as embeddings are stored."""
    if not (sample and all(isinstance(cell, _LISTS) for cell in sample)):
        return False
    values = [*chain(*sample)]
    if not all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        return False
    # Whole numbers may also be the flags of labels, or lists of their numbers.
    are_labels = is_labels_name(name) or {*values} <= {-1, 0, 1}
    has_one_width = len({*map(len, sample)}) == 1
    return any(value % 1 > 0 for value in values) or (has_one_width and not are_labels)


def cell_text(cell: object) -> str:
    """Spell any value. Names in a list keep their quotes, since they may hold commas."""
    if isinstance(cell, dict):
        return json.dumps(cell, default=str)
    if not isinstance(cell, _LISTS):
        return cleaned(str(cell)).strip().encode(errors="replace").decode()
    if any(isinstance(value, str | list | dict) for value in cell):
        return json.dumps([*cell], default=str)
    return f"[{', '.join(map(str, cell))}]"
