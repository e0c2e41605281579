"""Tables as text: CSV, and the same with other separators.

Python's csv reads the first rows, in which the separator and the header are found. Arrow reads the
rest if each line is one row of the header's width. Otherwise Python does, and names any fault.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from io import BytesIO, StringIO
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from miml_core._runtime import limits
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check, report
from miml_core.io.files import InputFile
from miml_core.io.formats.base import TableFormat
from miml_core.io.guessing.layout import Header, header_among
from miml_core.io.guessing.marks import cell_separator
from miml_core.io.names import cleaned, numbered
from miml_core.io.options import SEPARATORS, option_name
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import SAMPLE_ROWS, Cells
from miml_core.io.tables.rows import first_rows, table_under
from miml_core.io.tables.table import Row, Table
from miml_core.io.writing.spreadsheet import DEFUSED

MAX_CELL_LENGTH = csv.field_size_limit()
_MAX_LINE_LENGTH = 4_000_000
_SAMPLE_LENGTH = 1_000_000
# Leaves room for an empty line after every row.
_MAX_LINES = 3 * limits.MAX_INSTANCES
_CELLS_A_BATCH = 2**17
_GAP = re.compile(r'("[^"]*")|^[ \t]+|[ \t]+$|([ \t]{2,}|\t)', re.MULTILINE)

Batch = list[pa.Array]
"""Some rows, by column."""


def read_delimited(
    file: InputFile, request: ReadRequest, guess: Callable[[Sequence[Row]], Header] = header_among
) -> Table:
    """Read the table in a text file. `guess` finds the header among its first rows."""
    blocks = _checked(file.text_blocks("Reading the table"))
    head = ""
    for block in blocks:
        head += block
        # Quoted cells may run over many lines.
        if len(head) > _SAMPLE_LENGTH or ('"' not in head and head.count("\n") > 2 * SAMPLE_ROWS):
            break
    head = re.sub(r'(?i)\A"?sep=.+', "", head)
    name = request.settle("separator", cell_separator(head, _single_spaced(head)))
    separator = SEPARATORS[name]
    spell = _single_spaced if name == "space" else str
    rows = _rows(StringIO(spell(head)), separator, strict=False)
    sample = first_rows(((number, [*map(str.strip, cells)]) for number, cells in rows), file)
    if len(head) > _SAMPLE_LENGTH and len(sample) > 2:
        sample.pop()  # it may be cut
    header = guess(sample)
    if request.is_sample:
        batches = _by_python(sample, header)
    else:
        content = BytesIO()
        content.writelines(spell(text).encode(errors="replace") for text in chain([head], blocks))
        content.seek(0)
        batches = _by_arrow(content.getvalue(), separator, header) or _by_python(
            _rows(map(bytes.decode, content), separator, strict=True), header
        )
    columns = [Cells(pa.chunked_array(chunks)) for chunks in zip(*batches, strict=True)]
    return replace(table_under(header, columns or [Cells.of([])]), separator=name)


def _checked(blocks: Iterable[str]) -> Iterator[str]:
    n_lines = 0
    for block in blocks:
        # Only a block's last line can be this long.
        if len(block) - block.rfind("\n", 0, -1) - 1 > _MAX_LINE_LENGTH:
            raise MIMLError(
                f"A row is past the limit of {_MAX_LINE_LENGTH:,} characters. Use fewer columns."
            )
        n_lines += block.count("\n")
        if n_lines > _MAX_LINES:
            check_counts(instances=n_lines)
        yield cleaned(block)


def _single_spaced(text: str) -> str:
    return _GAP.sub(lambda gap: " " if gap[2] else gap[1] or "", text)


def _rows(lines: Iterable[str], separator: str, *, strict: bool) -> Iterator[Row]:
    number = 0
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for number, cells in enumerate(rows, 1):
            yield number, cells
    except csv.Error as error:
        raise MIMLError(
            f"Row {number + 1} has a stray or unclosed quote, or a huge cell. Correct that row."
        ) from error


def _by_arrow(content: bytes, separator: str, header: Header) -> list[Batch] | None:
    # Arrow takes a quote after a space for text, as in: a, "b".
    if separator != " " and b'"' in content and b' "' in content:
        return None
    report("Reading the cells", 0.0)
    names = numbered(len(header.names))
    try:
        parsed = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(column_names=names, skip_rows_after_names=header.number),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    # A stray quote swallows the rows after it, which shows as fewer rows than lines.
    if header.number + len(parsed) != content.count(b"\n", 0, -1) + 1:
        return None
    marks = {b" ", b"\t", b"'"} - {separator.encode()}
    is_tidy = content.isascii() and not any(mark in content for mark in marks)
    return [
        batch.columns if is_tidy else [*map(_tidied, batch.columns)]
        for batch in parsed.to_batches()
    ]


def _by_python(rows: Iterable[Row], header: Header) -> list[Batch]:
    """Turn rows into columns. A row may be shorter or longer than the header only by blanks."""
    width = len(header.names)
    n_named = header.n_named

    def fitted(number: int, cells: list[str]) -> list[str]:
        if "".join(cells if len(cells) < n_named else cells[width:]).strip():
            raise MIMLError(
                f"The header has {width} cells, but row {number} has {len(cells)}. Give it one "
                "cell a column, with quotes around any that holds the separator, or delete it. If "
                f"the cells were split wrongly, set {option_name('separator')}."
            )
        return cells[:width] + [""] * (width - len(cells))

    body = (fitted(*row) for row in rows if row[0] > header.number)
    batches = []
    while some := [*islice(body, _CELLS_A_BATCH // width + 100)]:
        check()
        batches.append([_tidied(pa.array(cells)) for cells in zip(*some, strict=True)])
    return batches


def _tidied(cells: pa.Array) -> pa.Array:
    """Strip spaces, and the apostrophe that keeps a spreadsheet from running a text."""
    cells = pc.utf8_trim_whitespace(cells)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        return pc.replace_substring_regex(cells, DEFUSED, r"\1")
    return cells


DELIMITED = TableFormat((".csv", ".tsv", ".tab", ".txt"), read_delimited)
