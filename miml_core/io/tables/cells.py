"""A table's column. Its cells stay in Arrow or NumPy, and become Python strings only on request."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.progress import check
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.io.names import cleaned
from miml_core.io.writing.spreadsheet import restored_text

SAMPLE_ROWS = 200
LISTS = (list, tuple, set, frozenset, np.ndarray)
_PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


class Cells:
    """A column of texts. Every look checks for a stop, since guessing roles has no known end."""

    def __init__(self, values: pa.Array | Floats) -> None:
        self.values = values

    @staticmethod
    def of(texts: Iterable[str]) -> "Cells":
        return Cells(pa.array([*texts], pa.string()))

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | Indices) -> "Cells": ...
    def __getitem__(self, rows: int | slice | Indices) -> "str | Cells":
        """Return one cell's text, or the cells of a slice or of an array of row numbers."""
        check()
        if isinstance(rows, slice):
            return type(self)(self.values[rows])
        if isinstance(rows, np.ndarray):
            return type(self)(self.values.take(rows))
        return next(iter(self[rows:]))

    def __iter__(self) -> Iterator[str]:
        return map(str, self.values)

    @property
    def texts(self) -> pa.Array:
        return self.values

    @cached_property
    def is_empty(self) -> Bools:
        return np.asarray(pc.equal(self.values, ""))

    @cached_property
    def sample(self) -> list[str]:
        """The first cells that are not empty."""
        head = [*filter(None, self[:SAMPLE_ROWS])]
        return head or [*self[np.flatnonzero(~self.is_empty)[:SAMPLE_ROWS]]]

    @cached_property
    def distinct(self) -> "Cells":
        """Each value once, in the order of their first rows."""
        return Cells(pc.unique(self.texts))

    @cached_property
    def codes(self) -> Indices:
        """Each row's place in `distinct`."""
        return np.asarray(pc.index_in(self.texts, self.distinct.texts))

    @property
    def is_unique(self) -> bool:
        """Whether no value repeats."""
        return len(self.distinct) == len(self)

    def matching(self, pattern: str) -> Bools:
        """Tell which cells contain a pattern, in RE2's syntax."""
        return np.asarray(pc.match_substring_regex(self.texts, pattern))

    def contain(self, pattern: str) -> bool:
        """Tell whether any cell contains a pattern."""
        return bool(self.matching(pattern).any())

    def where(self, is_kept: Bools, other: str) -> "Cells":
        """Keep some cells, and put another text into the rest."""
        return Cells(pc.if_else(is_kept, self.texts, other))

    def are_digits(self) -> bool:
        return all(map(str.isdigit, self[:20])) and not self.contain(r"^$|\D")

    def numbers(self, decimal: str = "either") -> Floats:
        """Parse the cells that are spelled as a program would. The rest are not finite."""
        texts = self.texts
        if decimal == "comma":
            texts = pc.replace_substring(texts, ".", "x")
        if decimal != "point":
            texts = pc.replace_substring(texts, ",", ".")
        with suppress(pa.ArrowInvalid):
            return np.asarray(texts.cast(pa.float64()))
        plain = pc.if_else(pc.match_substring_regex(texts, _PLAIN_NUMBER), texts, None)
        return np.asarray(plain.cast(pa.float64()))


class NumberCells(Cells):
    """Floats, which read as a text file would spell them. NaN is an empty cell."""

    def __iter__(self) -> Iterator[str]:
        return map(cell_text, map(float, self.values))

    @cached_property
    def texts(self) -> pa.Array:
        return Cells.of(self).texts

    @cached_property
    def is_empty(self) -> Bools:
        return np.isnan(self.values)

    def numbers(self, decimal: str = "either") -> Floats:
        return self.values


def joined(columns: Iterable[Cells], separator: str) -> Cells:
    """Make one cell of those in each row."""
    return Cells(pc.binary_join_element_wise(*(cells.texts for cells in columns), separator))


def cell_text(cell: object) -> str:
    """Spell any value. Whole numbers may be ids, and get no ".0"; names in a list keep quotes."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").removesuffix("nan")
    if isinstance(cell, dict):
        return json.dumps(cell, default=str)
    if not isinstance(cell, LISTS):
        return restored_text(cleaned(str(cell)).strip().encode(errors="replace").decode())
    if any(isinstance(value, str | list | dict) for value in cell):
        return json.dumps([*cell], default=str)
    return f"[{', '.join(map(str, cell))}]"
