"""Tables that come with typed columns: data frames, Parquet, and COCO's JSON."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core._runtime.progress import checking, report
from miml_core.datasets.bags import Floats
from miml_core.io.findings import quoted
from miml_core.io.input_files import InputFile
from miml_core.io.tables.cells import Cells, NumberCells

if TYPE_CHECKING:
    import pandas as pd

_VALUES_A_BATCH = 2_000_000


def columns_of(frame: "pd.DataFrame") -> Iterator[tuple[str, Cells]]:
    """Each column's name and cells. A named index is a column."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        is_nameless = frame.index.nlevels == 1 and not frame.index.name
        frame = frame.reset_index(names="bag" if is_nameless else None, allow_duplicates=True)
    check_counts(instances=len(frame), features=frame.shape[1])
    for name, column in frame.items():
        if column.dtype.kind == "f":
            yield str(name), NumberCells(column.to_numpy(np.float64, na_value=np.nan))
        elif _holds_measurements(column.dropna()):
            for number, values in enumerate(_spread(column), 1):
                yield f"{name}{number}", NumberCells(values)
        else:
            yield str(name), _as_texts(column)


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


def _holds_measurements(cells: "pd.Series") -> bool:
    """Whether each cell is a whole feature vector, as embeddings are stored."""
    if cells.empty or not all(map(_is_list, cells[:20])):
        return False
    values = np.concatenate([np.ravel(list(cell)) for cell in cells[:20]])
    return values.dtype.kind == "f" and bool((values % 1 > 0).any())


def _spelled(cell: Any) -> str:
    return f"[{', '.join(map(str, cell))}]" if _is_list(cell) else str(cell).strip()


def parquet_frame(file: InputFile) -> "pd.DataFrame":
    return file.parsed_once(_parquet_frame)


def _parquet_frame(content: bytes) -> "pd.DataFrame":
    from pyarrow.parquet import ParquetFile

    try:
        stored = ParquetFile(pa.BufferReader(content), pre_buffer=True)
        about = stored.metadata
        check_counts(instances=about.num_rows, features=about.num_columns)
        # Reading a row checks the footer. A damaged one would end the process in `column`.
        next(stored.iter_batches(1), None)
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        values = sum(g.column(n).num_values for g in groups for n in range(about.num_columns))
        check_unpacked(max(8 * values, sum(group.total_byte_size for group in groups)))
        batches: list[Any] = []
        n_rows = max(about.num_rows, 1)
        size = max(1, _VALUES_A_BATCH * n_rows // max(values, 1))
        for batch in stored.iter_batches(size):
            report("Reading the table", len(batches) * size / n_rows)
            batch.validate(full=True)
            batches.append(batch)
        return pa.Table.from_batches(batches, stored.schema_arrow).to_pandas()
    except MIMLError:
        raise
    except Exception as error:  # Damage surfaces in Arrow and pandas as almost any type.
        raise MIMLError("This is not a whole Parquet file. Save or copy it again.") from error


def _json(file: InputFile) -> Any:
    return file.parsed_once(json.loads)


def is_coco(file: InputFile) -> bool:
    with suppress(ValueError, RecursionError, AttributeError):
        return file.suffix == ".json" and _json(file).keys() >= {"images", "categories"}
    return False


def coco_frame(file: InputFile, label_prefix: str) -> "pd.DataFrame":
    """A row per image, and a 0/1 column per category that some annotation uses."""
    import pandas as pd

    try:
        coco = _json(file)
        files = {image["id"]: str(image["file_name"]) for image in coco["images"]}
        names = {one["id"]: f"{label_prefix}{one['name']}" for one in coco["categories"]}
        pairs = {(files[a["image_id"]], names[a["category_id"]]) for a in coco["annotations"]}
    except (LookupError, TypeError) as error:
        raise MIMLError(f"This COCO file lacks or misspells {error}. Export it again.") from error
    used = {name for _, name in pairs}
    check_counts(bags=len(files), labels=len(used))
    flags = {
        name: [int((image, name) in pairs) for image in files.values()]
        for name in names.values()
        if name in used
    }
    return pd.DataFrame({"file": list(files.values())} | flags)
