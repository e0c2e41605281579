"""Tables that come with typed columns: data frames, Parquet, and COCO's JSON."""

import json
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core.io.input_files import InputFile

if TYPE_CHECKING:
    import pandas as pd


def text_columns_of(frame: "pd.DataFrame") -> Iterator[tuple[str, Any]]:
    """Each column's name and cells, as a text file would spell them. A named index is a column."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(
            names=None if any(frame.index.names) else "bag", allow_duplicates=True
        )
    check_counts(instances=len(frame), features=frame.shape[1])
    for name, column in frame.items():
        known = column.dropna()
        if column.dtype.kind == "f":
            values = column.to_numpy(np.float64, na_value=np.nan)
            cells = np.where(np.isnan(values), "", values.astype(np.dtypes.StringDType()))
            # Whole numbers with gaps among them come as floats, and may be ids.
            yield str(name), np.where(np.strings.endswith(cells, ".0"), _without_end(cells), cells)
        elif _holds_measurements(known):
            check_counts(instances=len(frame), features=len(known.iloc[0]))
            spread = type(frame)(known.tolist(), known.index).reindex(frame.index)
            for number, cells in text_columns_of(spread.reset_index(drop=True)):
                yield f"{name}{int(number) + 1}", cells
        else:
            spelled = column.astype(object).map(_spelled, na_action="ignore").fillna("")
            yield str(name), np.array(spelled.tolist(), np.dtypes.StringDType())


def _without_end(cells: Any) -> Any:
    return np.strings.rstrip(np.strings.rstrip(cells, "0"), ".")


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
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        stored = ParquetFile(BytesIO(file.read()))
        about = stored.metadata
        check_counts(instances=about.num_rows, features=about.num_columns)
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        values = sum(g.column(n).num_values for g in groups for n in range(about.num_columns))
        check_unpacked(max(8 * values, sum(group.total_byte_size for group in groups)))
        return stored.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise MIMLError("This is not a whole Parquet file. Save or copy it again.") from error


def is_coco(file: InputFile) -> bool:
    with suppress(ValueError, RecursionError, AttributeError):
        return file.suffix == ".json" and json.loads(file.read()).keys() >= {"images", "categories"}
    return False


def coco_frame(file: InputFile, label_prefix: str) -> "pd.DataFrame":
    """A row per image, and a 0/1 column per category that some annotation uses."""
    import pandas as pd

    try:
        coco = json.loads(file.read())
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
