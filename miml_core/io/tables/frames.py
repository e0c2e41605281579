"""Tables that come with typed columns: data frames, Parquet and JSON."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking, report
from miml_core.datasets.bags import Floats
from miml_core.io.guessing.columns import LABELS_NAME
from miml_core.io.names import cleaned, folded, keyword, quoted
from miml_core.io.tables.cells import Cells, NumberCells
from miml_core.io.tables.table import NARROWEST_VECTOR, Table

if TYPE_CHECKING:
    import pandas as pd


def table_of_frame(frame: "pd.DataFrame") -> Table:
    if frame.empty:
        raise MIMLError("This is empty. It needs columns and rows of data.")
    report("Finding the ids, labels and features", 0.0)
    names, columns, widths = zip(*_columns_of(frame), strict=True)
    vector = [name for name, width in zip(names, widths, strict=True) if width >= NARROWEST_VECTOR]
    return replace(Table.of(names, columns), vector=vector)


def table_of_records(records: Sequence[Mapping[str, Any]]) -> Table:
    import pandas as pd

    check_counts(instances=len(records), features=len({key for one in records for key in one}))
    return table_of_frame(pd.DataFrame(records, dtype=object))


def labels_by_file(
    names: Mapping[str, Iterable[str]],
    order: Sequence[str] = (),
    parts: Sequence[str] | None = None,
) -> Table:
    """The table that annotations come to. `parts` says of each file whether it is tested."""
    lists = [json.dumps(list(dict.fromkeys(own))) for own in names.values()]
    if not lists:
        raise MIMLError("This lists no file. Export it again.")
    columns = {"file": [_spelled(path) for path in names], "labels": lists} | (
        {"split": list(parts)} if parts else {}
    )
    table = Table.of(list(columns), list(map(Cells.of, columns.values())))
    order = order or sorted({name for own in names.values() for name in own}, key=folded)
    return replace(
        table, labels=["labels"], name_separator="none", name_order=order, declares_blanks=True
    )


def _columns_of(frame: "pd.DataFrame") -> Iterator[tuple[str, Cells, int]]:
    """Each column's name, its cells, and the length of its vector. A named index is a column."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        is_nameless = frame.index.nlevels == 1 and not frame.index.name
        frame = frame.reset_index(names="bag" if is_nameless else None, allow_duplicates=True)
    check_counts(instances=len(frame), features=frame.shape[1])
    for name, column in frame.items():
        if column.dtype.kind == "f":
            yield str(name), NumberCells(column.to_numpy(np.float64, na_value=np.nan)), 1
        elif _holds_measurements(str(name), column.dropna()):
            places = _spread(column)
            for number, values in enumerate(places, 1):
                yield f"{name}{number}", NumberCells(values), len(places)
        else:
            yield str(name), _as_texts(column), 1


def _as_texts(column: "pd.Series") -> Cells:
    """As a text file would spell them. Where values have one type, each is spelled only once."""
    if column.dtype == object or getattr(column.dtype, "type", None) in (list, dict):
        known = column.notna().to_numpy()
        codes, values = np.where(known, np.cumsum(known) - 1, -1), column[known]
    else:
        codes, values = column.factorize()
    texts = ["", *map(_spelled, checking(values.astype(object).tolist()))]
    return Cells.of(texts)[codes + 1]


def _spread(column: "pd.Series") -> Floats:
    """(places, rows), from a vector in each cell. What a vector lacks is missing."""
    vectors, rows = column.tolist(), np.flatnonzero(column.notna()).tolist()
    width = max(len(vectors[row]) for row in rows if _is_list(vectors[row]))
    check_counts(instances=len(column), features=width)
    values = np.full((len(column), width), np.nan)
    for row in checking(rows):
        try:
            values[row, : len(vectors[row])] = vectors[row]
        except (TypeError, ValueError) as error:
            raise MIMLError(
                f"Row {row + 1}, column {quoted(column.name)} is not a vector of numbers, as the "
                "others are. Correct it, or delete the row."
            ) from error
    return values.T


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | set | frozenset | np.ndarray)


def _holds_measurements(name: str, cells: "pd.Series") -> bool:
    """Whether each cell is a whole feature vector, as embeddings are stored."""
    if cells.empty or not all(map(_is_list, cells[:20])):
        return False
    vectors = [list(cell) for cell in cells[:20]]
    if not all(
        isinstance(one, Real) and not isinstance(one, bool) for own in vectors for one in own
    ):
        return False
    values = np.concatenate(vectors)
    # Whole numbers may also be the flags of labels, or lists of their numbers.
    are_labels = LABELS_NAME.fullmatch(keyword(name)) or np.isin(values, (-1, 0, 1)).all()
    return bool((values % 1 > 0).any() or (len(set(map(len, vectors))) == 1 and not are_labels))


def _spelled(cell: Any) -> str:
    """Names keep their quotes, since they may hold commas."""
    if _is_list(cell) and not any(isinstance(one, str | list | dict) for one in cell):
        return f"[{', '.join(map(str, cell))}]"
    if _is_list(cell) or isinstance(cell, dict):
        return json.dumps(cell if isinstance(cell, dict) else list(cell), default=str)
    return cleaned(str(cell)).strip().encode(errors="replace").decode()
