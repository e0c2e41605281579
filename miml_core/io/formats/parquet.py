"""Parquet."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa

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


PARQUET = TableFormat((".parquet", ".pq"), lambda file: table_of_frame(_frame(file)))
