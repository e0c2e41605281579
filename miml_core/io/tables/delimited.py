"""The rows of a CSV file.

The dialect is that of Python's `csv` with `strict` and `skipinitialspace`, but a whole block of
text is cut at once, without an object per cell. The parsers of Arrow and pandas will not do: they
give neither rows of uneven width nor the line that a row starts on.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import MAX_INSTANCES, check_counts
from miml_core._runtime.progress import check
from miml_core.datasets.bags import Bools, Indices
from miml_core.io.findings import Findings
from miml_core.io.input_files import InputFile
from miml_core.io.options import SEPARATORS
from miml_core.io.tables.overlap import overlapped
from miml_core.io.tables.rows import MAX_CELL_LENGTH, SAMPLE_ROWS, Rows, cleaned

_MAX_LINE_LENGTH = 4_000_000
# Leaves room for an empty line after every row.
_MAX_LINES = 3 * MAX_INSTANCES
_NEWLINE, _SPACE, _QUOTE = b'\n "'
_WHITESPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))


@dataclass(frozen=True)
class _Stretch:
    """Bytes from the start of a row, which has this number. The last row may be unfinished."""

    number: int
    text: Any
    breaks: Indices
    is_end: Bools
    """Whether a byte is a separator or a line break, in quotes or not."""
    quoted: Indices
    """The (starts, ends) of what stands in quotes."""
    marks: Indices
    """The quotes that are not text."""
    strays: Indices
    """The closing quotes that do not end their cell."""


def text_rows(file: InputFile, findings: Findings) -> Iterator[Rows]:
    blocks = map(_checked, file.text_blocks("Reading the table"))
    head, n_lines = [re.sub(r'(?i)\A"?sep=.+', "", next(blocks, "\n"))], 0
    while (n_lines := n_lines + head[-1].count("\n")) < SAMPLE_ROWS and (more := next(blocks, "")):
        head.append(more)
    sample = list(islice(chain.from_iterable(map(StringIO, head)), SAMPLE_ROWS))
    likeliest = max(SEPARATORS, key=lambda name: _regularity(sample, SEPARATORS[name], findings))
    # The names in one of our exports may be full of other separators.
    if head[0].startswith("bag,") and any("label:" in line for line in sample):
        likeliest = "comma"
    separator = SEPARATORS[findings.settle("separator", list(SEPARATORS), [likeliest], "")]
    return split_rows(chain(head, blocks), separator)


def split_rows(blocks: Iterator[str], separator: str) -> Iterator[Rows]:
    """Each block ends with a line break, which may lie inside a quoted cell."""
    for rows, faulty_row in overlapped(_rows, _stretches(blocks, ord(separator))):
        yield rows
        if faulty_row:
            raise _faulty(faulty_row)


def _faulty(number: int) -> MIMLError:
    return MIMLError(
        f"Row {number} has a stray or unclosed quote, or a huge cell. Correct that row."
    )


def _checked(block: str) -> str:
    if "\0" in block:
        raise MIMLError("This is not UTF-8 text. Save the table as CSV UTF-8 or as .xlsx.")
    # Only a block's last line can be this long.
    if len(block) - block.rfind("\n", 0, -1) - 1 > _MAX_LINE_LENGTH:
        raise MIMLError(
            f"A row is past the limit of {_MAX_LINE_LENGTH:,} characters. Use fewer columns."
        )
    return cleaned(block if block.endswith("\n") else f"{block}\n")


def _regularity(lines: list[str], separator: str, findings: Findings) -> tuple[int, int]:
    """How many rows share a width under this separator, and that width."""
    widths: Counter[int] = Counter()
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            check()
            if len(cells) > 1 and any(cells):
                widths[len(cells)] += 1
    except csv.Error:
        return 0, 0
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _stretches(blocks: Iterator[str], separator: int) -> Iterator[_Stretch]:
    """A row that one leaves unfinished starts the next."""
    number, rest = 1, b""
    for block in blocks:
        if number > _MAX_LINES:
            check_counts(instances=_MAX_LINES)
        content = rest + block.encode()
        text = np.frombuffer(content, np.uint8)
        is_break = text == _NEWLINE
        is_end, breaks = is_break | (text == separator), np.flatnonzero(is_break)
        quoted, marks, strays = _quoting(text, is_end)
        row_ends = np.delete(breaks, _spanned(*breaks.searchsorted(quoted)))
        used = row_ends.max(initial=-1) + 1
        yield _Stretch(number, text, breaks, is_end, quoted, marks, strays)
        number, rest = number + int(breaks.searchsorted(used)), content[used:]
        if len(rest) > 4 * _MAX_LINE_LENGTH:
            break
    if rest:
        raise _faulty(number)


def _rows(stretch: _Stretch) -> tuple[Rows, int | None]:
    """The finished rows before any faulty one, and that one's number."""
    breaks, is_end = stretch.breaks, stretch.is_end
    ends = np.flatnonzero(is_end)
    if len(in_quotes := _spanned(*ends.searchsorted(stretch.quoted))):
        is_end[ends[in_quotes]] = False
        ends = np.delete(ends, in_quotes)
    cells = _cells(stretch.text * ~is_end, ends, stretch.marks)
    long = np.flatnonzero(np.asarray(pc.binary_length(cells)) > MAX_CELL_LENGTH)
    huge = long[np.asarray(pc.utf8_length(cells.take(long))) > MAX_CELL_LENGTH]
    faults = np.concatenate([stretch.strays, ends[huge]])
    lines = np.flatnonzero(is_end[breaks] & (breaks < faults.min(initial=len(is_end))))
    starts = np.append(0, ends.searchsorted(breaks[lines]) + 1)
    numbers = stretch.number + np.append(0, lines + 1)
    rows = Rows(numbers[:-1], starts[:-1], np.diff(starts), cells)
    return rows, int(numbers[-1]) if len(faults) else None


def _cells(text: Any, ends: Indices, marks: Indices) -> Any:
    """As an Arrow array. `text` has zeros at the cells' ends, and `marks` are dropped as well."""
    text[marks] = 0
    content = text.tobytes().translate(None, b"\0")
    offsets = np.arange(1, -len(ends), -1, dtype=np.int32)
    offsets[0] = 0
    offsets[1:] += ends
    n_until_next_mark = np.diff(ends.searchsorted(marks), prepend=-1, append=len(ends))
    offsets -= np.repeat(np.arange(len(marks) + 1, dtype=np.int32), n_until_next_mark)
    cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(content))
    # As signed bytes, all white space counts as no more than a space.
    may_be_padded = np.frombuffer(content, np.int8).min(initial=_QUOTE) <= _SPACE
    return pc.utf8_trim(cells, _WHITESPACE) if may_be_padded else cells


def _quoting(text: Any, is_end: Any) -> tuple[Indices, Indices, Indices]:
    """`quoted`, `marks` and `strays` for a stretch.

    Quotes come in runs. One of even length changes nothing. One of odd length closes the quotes
    if they are open, and otherwise opens them, provided that it is first in its cell.
    """
    starts, ends = _runs(text == _QUOTE)
    space_starts, space_ends = _runs(text[: starts.max(initial=0)] == _SPACE)
    before = starts - 1  # Before the first byte comes the last, which is a line break.
    padded = text[before] == _SPACE
    before[padded] = space_starts[space_ends.searchsorted(starts[padded])] - 1
    is_first, is_odd = is_end[before], (ends - starts) % 2 == 1
    switches = np.cumsum(is_odd & is_first)
    inside_after = (switches - np.maximum.accumulate(switches * (is_odd & ~is_first))) % 2 == 1
    inside_before = np.append(False, inside_after)[:-1]
    is_syntax = inside_before | is_first
    n_literal = (ends - starts - ~inside_before) // 2
    marks = _spanned((starts + n_literal)[is_syntax], ends[is_syntax])
    strays = starts[is_syntax & ~inside_after & ~is_end[ends]]
    following = np.append(starts, len(text))[1:]
    return np.array([ends[inside_after], following[inside_after]]), marks, strays


def _runs(mask: Any) -> tuple[Indices, Indices]:
    """Where each run of True starts, and the place after it."""
    places = np.flatnonzero(mask)
    is_apart = np.diff(places, prepend=-2, append=-2) != 1
    return places[is_apart[:-1]], places[is_apart[1:]] + 1


def _spanned(starts: Indices, ends: Indices) -> Indices:
    """All of range(start, end), for each pair."""
    lengths = ends - starts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
