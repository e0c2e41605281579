"""JSON with a record for each row: one a line, or all in a list."""

import json
from contextlib import suppress
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile, once_per_file
from miml_core.io.formats.base import TableFormat
from miml_core.io.guessing.columns import is_bag_name, is_labels_name
from miml_core.io.names import keyword
from miml_core.io.tables.frames import table_of_records
from miml_core.io.tables.table import Table


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)


@once_per_file
def json_in(file: InputFile) -> Any:
    """Parse a file, or return None if it is no JSON."""
    with suppress(MIMLError):
        return _parsed(file.text())


def records_in(file: InputFile) -> list[dict]:
    """List the records of a JSON file that is a list of them."""
    records = json_in(file)
    return records if isinstance(records, list) and {*map(type, records)} == {dict} else []


def _is_table(file: InputFile) -> bool:
    """Tell a table by its labels, texts or bag ids, since any .json may lie beside the data."""
    return file.suffix != ".json" or any(
        is_labels_name(key) or is_bag_name(key) or keyword(key) in ("text", "annotationid")
        for record in records_in(file)[:1]
        for key in record
    )


@once_per_file
def _read(file: InputFile) -> Table:
    if file.suffix == ".json":
        return table_of_records(records_in(file))
    records = []
    for block in file.text_blocks("Reading the records"):
        for record in map(_parsed, filter(str.strip, block.split("\n"))):
            records.append(record)
            if not isinstance(record, dict):
                raise MIMLError(
                    f"Record {len(records)} is not a JSON object on one line. Correct it."
                )
    return table_of_records(records)


RECORDS = TableFormat((".jsonl", ".ndjson", ".json"), _read, _is_table)
