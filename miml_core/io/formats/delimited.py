"""Tables as text: CSV, and the same with other separators.

Python's csv reads the first rows, in which the separator and the header are found. Arrow reads all.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from io import StringIO
from itertools import chain, islice
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from miml_core._runtime import limits
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check, report
from miml_core.datasets.bags import Indices
from miml_core.io.files import InputFile
from miml_core.io.formats.base import TableFormat
from miml_core.io.guessing.layout import Header, header_among
from miml_core.io.guessing.marks import cell_separator
from miml_core.io.names import cleaned, numbered
from miml_core.io.options import SEPARATORS
from miml_core.io.request import ReadRequest
from miml_core.io.tables.rows import HeaderGuess, header_of, table_under
from miml_core.io.tables.table import SAMPLE_ROWS, Row, Table

MAX_CELL_LENGTH = csv.field_size_limit()
_MAX_LINE_LENGTH, _SAMPLE_LENGTH = 4_000_000, 1_000_000
# Leaves room for an empty line after every row.
_MAX_LINES = 3 * limits.MAX_INSTANCES
_BYTES_A_BATCH = 2**24
_SEPARATOR_LINE = re.compile(r'(?i)\A"?sep=.+')
_GAP = re.compile(r'("[^"]*")|^[ \t]+|[ \t]+$|([ \t]+)', re.MULTILINE)


Columns = tuple[Indices, list[pa.Array]]
"""The rows' numbers, and each column's cells."""


def read_delimited(
    file: InputFile, request: ReadRequest, guess: HeaderGuess = header_among
) -> Table:
    """Read the table in a text file. `guess` finds the header among its first rows."""
    blocks, head = map(_checked, file.text_blocks("Reading the table")), ""
    for block in blocks:
        head += block
        # Quoted cells may run over many lines.
        if len(head) > _SAMPLE_LENGTH or ('"' not in head and head.count("\n") > 2 * SAMPLE_ROWS):
            break
    head = _SEPARATOR_LINE.sub("", head)
    name = request.settle("separator", cell_separator(head, _single_spaced(head)))
    separator, spell = SEPARATORS[name], _single_spaced if name == "space" else str
    sample = [*islice((row for row in _rows(spell(head), separator) if any(row[1])), SAMPLE_ROWS)]
    if len(head) > _SAMPLE_LENGTH and len(sample) > 2:
        sample.pop()  # it may be cut
    header = header_of(sample, file, guess)
    with request.guessing("separator"):
        if request.is_sample:
            columns = _by_column([row for row in sample if row[0] > header.number], header)
        else:
            width = max(mode(len(cells) for _, cells in sample[-20:]), min(2, len(header.names)))
            content = _encoded(map(spell, chain([head], blocks)))
            columns = _parsed(content, separator, width, header)
    return replace(table_under(header, *columns), separator=name)


def _checked(block: str) -> str:
    # Only a block's last line can be this long.
    if len(block) - block.rfind("\n", 0, -1) - 1 > _MAX_LINE_LENGTH:
        raise MIMLError(
            f"A row is past the limit of {_MAX_LINE_LENGTH:,} characters. Use fewer columns."
        )
    return cleaned(block)


def _single_spaced(text: str) -> str:
    is_spaced = any(gap in text for gap in ("  ", "\t", " \n", "\n ")) or text.startswith(" ")
    return _GAP.sub(lambda gap: " " if gap[2] else gap[1] or "", text) if is_spaced else text


def _encoded(blocks: Iterable[str]) -> bytearray:
    content, n_lines = bytearray(), 0
    for block in blocks:
        content += block.encode(errors="replace")
        n_lines += block.count("\n")
        if n_lines > _MAX_LINES:
            check_counts(instances=n_lines)
    return content


def _rows(text: str, separator: str, first: int = 1, *, strict: bool = False) -> Iterator[Row]:
    number = first - 1
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for number, cells in enumerate(reader, first):
            check()
            yield number, [*map(str.strip, cells)]
    except csv.Error as error:
        raise MIMLError(
            f"Row {number + 1} has a stray or unclosed quote, or a huge cell. Correct that row."
        ) from error


def _by_column(rows: Sequence[Row], header: Header) -> Columns:
    """Turn rows into columns. A row may be shorter or longer than the header only by blanks."""
    width = len(header.names)
    for number, cells in rows:
        if any(cells[width:]) or (len(cells) < header.n_named and any(cells)):
            raise MIMLError(
                f"The header has {width} cells, but row {number} has {len(cells)}. Give it one "
                "cell a column, with quotes around any that holds the separator, or delete it."
            )
    columns = [
        pa.array([cells[at] if at < len(cells) else "" for _, cells in rows], pa.string())
        for at in range(width)
    ]
    return np.array([number for number, _ in rows], int), columns


def _parsed(content: bytearray, separator: str, width: int, header: Header) -> Columns:
    """Split all rows. Arrow leaves those that lack the usual `width` to Python."""
    names, aside = numbered(width), {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        aside[row.number] = row.text
        return "skip"

    batches: list[list[pa.Array]] = []
    has_quotes = b'"' in content
    may_be_padded = (
        has_quotes
        or not content.isascii()
        or any(gap in content for gap in {b" ", b"\t"} - {separator.encode()})
    )
    try:
        for batch in arrow_csv.open_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(use_threads=False, block_size=_BYTES_A_BATCH, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ):
            report("Reading the cells", len(batches) * _BYTES_A_BATCH / len(content))
            batches.append([*map(_trimmed, batch.columns)] if may_be_padded else batch.columns)
    except pa.ArrowInvalid:
        batches = []
    columns = [
        pa.chunked_array([batch[at] for batch in batches], pa.string()) for at in range(width)
    ]
    n_rows = len(columns[0]) + len(aside)
    # Arrow lets a stray quote swallow the rows after it, which shows as fewer rows than lines.
    if n_rows < content.count(b"\n") + (not content.endswith(b"\n")):
        deque(_rows(content.decode(), separator, strict=True), 0)
    numbers = np.delete(np.arange(n_rows) + 1, [number - 1 for number in aside])
    # If the usual row is too narrow, any is a misfit. Otherwise one with cells past the header is.
    surplus = columns if width < header.n_named else columns[len(header.names) :]
    is_filled = sum(np.asarray(pc.binary_length(cells)) for cells in surplus)
    misfits = np.flatnonzero((numbers > header.number) & (is_filled > 0))[:1].tolist()
    odd = [(int(numbers[row]), [cells[row].as_py() for cells in columns]) for row in misfits]
    odd += [
        next(_rows(text, separator, number))
        for number, text in aside.items()
        if number > header.number
    ]
    more, extras = _by_column(sorted(row for row in odd if any(row[1])), header)
    blank = pa.chunked_array([pa.repeat("", len(numbers))])
    columns = [*columns, *[blank] * len(extras)][: len(extras)]
    if not len(more):
        return numbers, columns
    numbers = np.r_[numbers, more]
    order = numbers.argsort()
    return numbers[order], [
        pa.chunked_array([*cells.chunks, extra]).take(order)
        for cells, extra in zip(columns, extras, strict=True)
    ]


def _trimmed(cells: pa.Array) -> pa.Array:
    """Strip spaces, and the quotes that Arrow takes for text after a space, as in: a, "b"."""
    if pc.any(pc.starts_with(cells, ' "')).as_py():
        cells = pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")
    return pc.utf8_trim_whitespace(cells)


DELIMITED = TableFormat((".csv", ".tsv", ".tab", ".txt"), read_delimited)
