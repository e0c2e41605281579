"""Tables as text: CSV, and the same with other separators.

Python's csv reads the first rows, in which the separator and the header are found. Arrow reads all.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice
from typing import Any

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
from miml_core.io.findings import Findings
from miml_core.io.formats.base import RowFormat
from miml_core.io.guessing.layout import Header, header_among
from miml_core.io.guessing.marks import cell_separator
from miml_core.io.names import cleaned
from miml_core.io.options import SEPARATORS
from miml_core.io.tables.rows import HeaderGuess, header_of, table_under
from miml_core.io.tables.table import SAMPLE_ROWS, Row, Table

MAX_CELL_LENGTH = csv.field_size_limit()
_MAX_LINE_LENGTH, _SAMPLE_LENGTH = 4_000_000, 1_000_000
# Leaves room for an empty line after every row.
_MAX_LINES = 3 * limits.MAX_INSTANCES
_BYTES_A_BATCH = 2**24
_SEPARATOR_LINE = re.compile(r'(?i)\A"?sep=.+')
_GAP = re.compile(r'("[^"]*")|^[ \t]+|[ \t]+$|([ \t]+)', re.MULTILINE)


def read_delimited(
    file: InputFile, findings: Findings, is_sample: bool, guess: HeaderGuess = header_among
) -> Table:
    blocks, head = map(_checked, file.text_blocks("Reading the table")), ""
    for block in blocks:
        # Quoted cells may run over many lines.
        if len(head := head + block) > _SAMPLE_LENGTH or (
            '"' not in head and head.count("\n") > 2 * SAMPLE_ROWS
        ):
            break
    head = _SEPARATOR_LINE.sub("", head)
    name = findings.settle(
        "separator", list(SEPARATORS), cell_separator(head, _single_spaced(head))
    )
    separator, spell = SEPARATORS[name], _single_spaced if name == "space" else str
    rows = list(islice((row for row in _rows(spell(head), separator) if any(row[1])), SAMPLE_ROWS))
    sample = rows[: max(2, len(rows) - 1)] if len(head) > _SAMPLE_LENGTH else rows  # it may be cut
    header = header_of(sample, findings, guess)
    with findings.guessing("separator"):
        if is_sample:
            body = [row for row in sample if row[0] > header.number]
            return table_under(header, *_by_column(body, header.names))
        usual = Counter(len(cells) for _, cells in sample[-20:]).most_common(1)[0][0]
        content = _encoded(map(spell, chain([head], blocks)))
        numbers, columns = _parsed(
            content, separator, max(usual, min(2, len(header.names))), header
        )
    return table_under(header, numbers, columns)


def _checked(block: str) -> str:
    # Only a block's last line can be this long.
    if len(block) - block.rfind("\n", 0, -1) - 1 > _MAX_LINE_LENGTH:
        raise MIMLError(
            f"A row is past the limit of {_MAX_LINE_LENGTH:,} characters. Use fewer columns."
        )
    return cleaned(block)


def _single_spaced(text: str) -> str:
    is_spaced = any(gap in text for gap in ("  ", "\t", " \n", "\n ")) or text.startswith(" ")
    return _GAP.sub(lambda gap: gap[1] or " " * bool(gap[2]), text) if is_spaced else text


def _encoded(blocks: Iterable[str]) -> bytearray:
    content, n_lines = bytearray(), 0
    for block in blocks:
        content += block.encode(errors="replace")
        if (n_lines := n_lines + block.count("\n")) > _MAX_LINES:
            check_counts(instances=n_lines)
    return content


def _rows(text: str, separator: str, first: int = 1, *, strict: bool = False) -> Iterator[Row]:
    number = first - 1
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for number, cells in enumerate(reader, first):
            check()
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise MIMLError(
            f"Row {number + 1} has a stray or unclosed quote, or a huge cell. Correct that row."
        ) from error


def _by_column(rows: Sequence[Row], header: Sequence[str]) -> tuple[Indices, list[Any]]:
    """A row may have fewer cells than the header has blanks at its end, or more if those are."""
    width, named = len(header), max(at for at, name in enumerate(header, 1) if name)
    for number, cells in rows:
        if any(cells[width:]) or (len(cells) < named and any(cells)):
            raise MIMLError(
                f"The header has {width} cells, but row {number} has {len(cells)}. Give it one "
                "cell a column, with quotes around any that holds the separator, or delete it."
            )
    columns = ([cells[at] if at < len(cells) else "" for _, cells in rows] for at in range(width))
    return np.array([number for number, _ in rows], np.intp), [
        pa.array(c, pa.string()) for c in columns
    ]


def _parsed(
    content: bytearray, separator: str, width: int, header: Header
) -> tuple[Indices, list[Any]]:
    """The rows' numbers, and the columns. Arrow sets aside the rows that lack the usual `width`."""
    names, aside = list(map(str, range(width))), {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        aside[row.number] = row.text
        return "skip"

    batches: list[list[Any]] = []
    has_quotes = b'"' in content
    may_be_padded = not content.isascii() or any(
        gap in content for gap in {b" ", b"\t"} - {separator.encode()}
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
            batches.append(
                [
                    _trimmed(one, has_quotes) if may_be_padded or has_quotes else one
                    for one in batch.columns
                ]
            )
    except pa.ArrowInvalid:
        batches = []
    columns = [pa.chunked_array([one[at] for one in batches], pa.string()) for at in range(width)]
    n_rows = len(columns[0]) + len(aside)
    # Arrow lets a stray quote swallow the rows after it, which shows as fewer rows than lines.
    if n_rows < content.count(b"\n") + (not content.endswith(b"\n")):
        deque(_rows(content.decode(), separator, strict=True), 0)
    numbers = np.delete(np.arange(n_rows) + 1, np.array(list(aside), np.intp) - 1)
    n_named = max(at for at, name in enumerate(header.names, 1) if name)
    is_filled = sum(
        np.asarray(pc.binary_length(one))
        for one in columns[len(header.names) * (width >= n_named) :]
    )
    misfits = np.flatnonzero((numbers > header.number) & (is_filled > 0))[:1].tolist()
    odd = [(int(numbers[row]), [cells[row].as_py() for cells in columns]) for row in misfits]
    odd += [
        next(_rows(text, separator, number))
        for number, text in aside.items()
        if number > header.number
    ]
    more, extras = _by_column(sorted(row for row in odd if any(row[1])), header.names)
    blank = pa.chunked_array([pa.repeat("", len(numbers))])
    columns = [*columns, *[blank] * len(extras)][: len(extras)]
    if len(more):
        order = np.argsort(numbers := np.r_[numbers, more])
        joined = (
            pa.chunked_array([*own.chunks, extra])
            for own, extra in zip(columns, extras, strict=True)
        )
        return numbers[order], [cells.take(order) for cells in joined]
    return numbers, columns


def _trimmed(cells: Any, has_quotes: bool) -> Any:
    """Arrow takes a quote after a space for text, as in: a, "b"."""
    if has_quotes and pc.any(pc.starts_with(cells, ' "')).as_py():
        cells = pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")
    return pc.utf8_trim_whitespace(cells)


DELIMITED = RowFormat((".csv", ".tsv", ".tab", ".txt"), read_delimited)
