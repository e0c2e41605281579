"""JSON with a record for each row: one a line, or all in a list."""

import json
from contextlib import suppress
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.base import TableFormat
from miml_core.io.guessing.columns import BAG_NAME, LABELS_NAME
from miml_core.io.names import keyword
from miml_core.io.tables.frames import table_of_records
from miml_core.io.tables.table import Table


def _parsed(file: InputFile) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(file.text())


def json_in(file: InputFile) -> Any:
    """None if it is no JSON."""
    return file.parsed_once(_parsed)


def records_in(file: InputFile) -> list[dict[str, Any]]:
    """Those of a JSON file that is a list of them."""
    found = json_in(file)
    return found if isinstance(found, list) and all(isinstance(one, dict) for one in found) else []


def _is_table(file: InputFile) -> bool:
    """Any list may lie beside the data, so a .json must have labels, a text or bag ids."""
    if file.suffix != ".json":
        return True
    keys = [keyword(key) for record in records_in(file)[:1] for key in record]
    known = (LABELS_NAME.fullmatch(key) or BAG_NAME.fullmatch(key) for key in keys)
    return any(known) or bool({"text", "annotationid"} & {*keys})


def _read(file: InputFile) -> Table:
    if file.suffix == ".json":
        return table_of_records(records_in(file))
    lines = (
        line for block in file.text_blocks("Reading the records") for line in block.split("\n")
    )
    records: list[dict[str, Any]] = []
    for line in filter(str.strip, lines):
        record = None
        with suppress(ValueError, RecursionError):
            record = json.loads(line)
        if not isinstance(record, dict):
            raise MIMLError(
                f"Record {len(records) + 1} is not a JSON object on one line. Correct it."
            )
        records.append(record)
    return table_of_records(records)


RECORDS = TableFormat((".jsonl", ".ndjson", ".json"), _read, _is_table)
