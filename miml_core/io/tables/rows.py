"""Rows of a CSV file or an Excel sheet as text, some thousands at a time."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core.datasets.bags import Indices, bag_starts
from miml_core.io.input_files import InputFile

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *EXCEL_SUFFIXES, *PARQUET_SUFFIXES)
SAMPLE_ROWS = 200
MAX_COLUMNS = 100_000
MAX_CELL_LENGTH = 2**17
_INVISIBLE = "\ufeff\u200b\x1a"


@dataclass(frozen=True)
class Rows:
    """A row has `widths` of the Arrow array `cells`, from `starts` on. Cells are stripped."""

    numbers: Indices
    starts: Indices
    widths: Indices
    cells: Any

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        offsets = bag_starts(np.array([len(part.cells) for part in parts]))
        return cls(
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.starts + at for part, at in zip(parts, offsets, strict=True)]),
            np.concatenate([part.widths for part in parts]),
            pa.concat_arrays([part.cells for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Any) -> "Rows":
        return replace(
            self, numbers=self.numbers[rows], starts=self.starts[rows], widths=self.widths[rows]
        )

    def __iter__(self) -> Iterator[Row]:
        for number, start, width in zip(self.numbers, self.starts, self.widths, strict=True):
            yield int(number), self.cells[start : start + width].to_pylist()

    def filled_from(self, column: int) -> Any:
        """Which rows have some text in this column or a later one."""
        offsets = np.frombuffer(self.cells.buffers()[1], np.int32)[self.cells.offset :]
        ends = self.starts + self.widths
        return offsets[np.minimum(self.starts + column, ends)] < offsets[ends]

    def without(self, row: list[str]) -> "Rows":
        """Those that differ from this one."""
        same = np.flatnonzero(self.widths == len(row))
        for column, cell in enumerate(row):
            if not len(same):
                return self
            same = same[np.asarray(pc.equal(self.cells.take(self.starts[same] + column), cell))]
        return self[np.delete(np.arange(len(self)), same)]

    def by_column(self, width: int) -> Any:
        """The first cell of every row, then the second, and so on. Short rows get empty cells."""
        columns = np.arange(width)[:, None]
        if (self.widths >= width).all():
            return self.cells.take((self.starts + columns).ravel())
        places = np.where(columns < self.widths, self.starts + columns, len(self.cells))
        return pa.concat_arrays([self.cells, pa.array([""])]).take(places.ravel())


def cleaned(text: str) -> str:
    """Without what cannot be seen, and with one spelling of each accent."""
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text)


def may_be_readme(file: InputFile) -> bool:
    """A .txt that merely lies in a folder or zip is a readme more often than a table."""
    return file.suffix == ".txt" and not file.loose
