"""Parquet."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core._runtime.progress import report
from miml_core.io.files import InputFile
from miml_core.io.formats.base import TableFormat
from miml_core.io.tables.frames import table_of_frame

if TYPE_CHECKING:
    import pandas as pd

_VALUES_A_BATCH = 2_000_000


def _frame(file: InputFile) -> "pd.DataFrame":
    from pyarrow.parquet import ParquetFile

    content = file.read()
    try:
        stored = ParquetFile(pa.BufferReader(content), pre_buffer=True)
        about = stored.metadata
        check_counts(instances=about.num_rows, features=about.num_columns)
        # Reading a row checks the footer. A damaged one would end the process in `column`.
        next(stored.iter_batches(1), None)
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        values = sum(g.column(n).num_values for g in groups for n in range(about.num_columns))
        check_unpacked(max(8 * values, sum(group.total_byte_size for group in groups)))
        n_rows = max(about.num_rows, 1)
        size = max(1, _VALUES_A_BATCH * n_rows // max(values, 1))
        _check_texts(content, groups, size)
        batches: list[Any] = []
        for batch in stored.iter_batches(size):
            report("Reading the table", len(batches) * size / n_rows)
            batch.validate(full=True)
            batches.append(batch)
        frame = pa.Table.from_batches(batches, stored.schema_arrow).to_pandas()
        return _with_class_names(frame, stored.schema_arrow.metadata or {})
    except MIMLError:
        raise
    except Exception as error:  # Damage surfaces in Arrow and pandas as almost any type.
        raise MIMLError("This is not a whole Parquet file. Save or copy it again.") from error


def _check_texts(content: bytes, groups: Sequence[Any], batch_size: int) -> None:
    """Measure the texts that are stored once and used in many rows, without spelling them out."""
    from pyarrow.parquet import ParquetFile

    columns = (group.column(n) for group in groups for n in range(group.num_columns))
    paths = {
        c.path_in_schema
        for c in columns
        if c.physical_type == "BYTE_ARRAY" and c.has_dictionary_page
    }
    stored, size = ParquetFile(pa.BufferReader(content), read_dictionary=list(paths)), 0
    for batch in stored.iter_batches(batch_size, columns=list(paths)) if paths else ():
        check_unpacked(size := size + sum(map(_spelled_size, batch.columns)))


def _spelled_size(array: Any) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_spelled_size, array.flatten()))
    return _spelled_size(array.values) if pa.types.is_nested(array.type) else 0


def _with_class_names(frame: "pd.DataFrame", metadata: Mapping[bytes, bytes]) -> "pd.DataFrame":
    """Hugging Face's sets hold class numbers, and name them in the schema. -1 means unknown."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    for column, about in features.items():
        about = about[0] if isinstance(about, list) else about.get("feature", about)
        if column in frame and isinstance(about, dict) and about.get("_type") == "ClassLabel":
            names = dict(enumerate(about["names"]))
            frame[column] = [
                [names[n] for n in np.ravel(own) if n in names] if np.all(own != -1) else "NA"
                for own in frame[column].fillna(-1)
            ]
    return frame


PARQUET = TableFormat((".parquet", ".pq"), lambda file: table_of_frame(_frame(file)))
