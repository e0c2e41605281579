"""Parquet files, with the names that Hugging Face gives to class numbers."""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core._runtime.progress import report
from miml_core.io.files import InputFile, if_damaged, once_per_file
from miml_core.io.formats.base import TableFormat
from miml_core.io.iterables import unique
from miml_core.io.tables.frames import table_of_frame
from miml_core.io.tables.table import Table


@once_per_file
def _read(file: InputFile) -> Table:
    from pyarrow.parquet import ParquetFile

    report("Reading the table", 0.0)
    content = file.read()
    with if_damaged("This is not a whole Parquet file. Save or copy it again."):
        stored = ParquetFile(pa.BufferReader(content), pre_buffer=True)
        about = stored.metadata
        check_counts(instances=about.num_rows, features=about.num_columns)
        # Reading a row checks the footer. A damaged one would end the process in `column`.
        next(stored.iter_batches(1), None)
        groups = [*map(about.row_group, range(about.num_row_groups))]
        chunks = [group.column(n) for group in groups for n in range(about.num_columns)]
        n_values = sum(chunk.num_values for chunk in chunks)
        check_unpacked(max(8 * n_values, sum(group.total_byte_size for group in groups)))
        # Texts that are stored once and used in many rows are measured before they are spelled out.
        if shared := unique(
            chunk.path_in_schema
            for chunk in chunks
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
        ):
            encoded = ParquetFile(pa.BufferReader(content), read_dictionary=shared)
            size = 0
            for batch in encoded.iter_batches(columns=shared):
                size += sum(map(_spelled_size, batch.columns))
                check_unpacked(size)
        whole = stored.read()
        whole.validate(full=True)
        frame = whole.to_pandas()
        _name_classes(frame, stored.schema_arrow.metadata or {})
    return table_of_frame(frame)


def _spelled_size(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_spelled_size, array.flatten()))
    return _spelled_size(array.values) if pa.types.is_nested(array.type) else 0


def _name_classes(frame: pd.DataFrame, metadata: Mapping[bytes, bytes]) -> None:
    """Replace class numbers by the names in a Hugging Face schema. -1 means unknown."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    for column, about in features.items():
        about = about[0] if isinstance(about, list) else about.get("feature", about)
        if column in frame and isinstance(about, dict) and about.get("_type") == "ClassLabel":
            names = dict(enumerate(about["names"]))
            frame[column] = [
                "NA" if -1 in cell else [*filter(None, map(names.get, cell))]
                for cell in map(np.ravel, frame[column].fillna(-1))
            ]


PARQUET = TableFormat((".parquet", ".pq"), _read)
