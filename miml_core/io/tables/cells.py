"""A table's column. Its cells stay in Arrow or NumPy, and become Python strings only on request."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from math import isnan
from typing import overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.progress import check
from miml_core.datasets.bags import Bools, Floats, Indices

_CELLS_A_STEP = 10_000
_PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


class Cells:
    """A column of texts. Every look checks for a stop, since guessing roles has no known end."""

    def __init__(self, values: pa.Array | pa.ChunkedArray | Floats) -> None:
        self._values = values

    @staticmethod
    def of(texts: Iterable[str]) -> "Cells":
        return Cells(pa.array(list(texts), pa.string()))

    def __len__(self) -> int:
        return len(self._values)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | np.ndarray) -> "Cells": ...
    def __getitem__(self, rows: int | slice | np.ndarray) -> "str | Cells":
        """Return one cell's text, or the cells of a slice or of an array of row numbers."""
        check()
        if isinstance(rows, slice):
            return type(self)(self._values[rows])
        if isinstance(rows, np.ndarray):
            return type(self)(self._values.take(rows))
        return self[rows : rows + 1].tolist()[0]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _CELLS_A_STEP):
            yield from self[start : start + _CELLS_A_STEP].tolist()

    def _texts(self) -> pa.Array:
        """Return them as one Arrow array, with buffers of its own."""
        check()
        return pa.concat_arrays(getattr(self._values, "chunks", [self._values]))

    def tolist(self) -> list[str]:
        return self._texts().to_pylist()

    @cached_property
    def is_empty(self) -> Bools:
        return np.asarray(pc.binary_length(self._values)) == 0

    def first_filled(self, count: int) -> list[str]:
        head = self[:count].tolist()
        if "" not in head:
            return head
        return self[np.flatnonzero(~self.is_empty)[:count]].tolist()

    def matching(self, pattern: str) -> Bools:
        """Tell which cells contain a pattern, in RE2's syntax."""
        return np.asarray(pc.match_substring_regex(self._texts(), pattern))

    def contain(self, pattern: str) -> bool:
        """Tell whether any cell contains a pattern."""
        return bool(self.matching(pattern).any())

    def where(self, is_kept: Bools, other: str) -> "Cells":
        """Keep some cells, and put another text into the rest."""
        return Cells(pc.if_else(is_kept, self._texts(), other))

    def are_digits(self) -> bool:
        return all(pc.all(pc.utf8_is_digit(part._texts())).as_py() for part in (self[:20], self))

    @cached_property
    def _encoded(self) -> tuple["Cells", Indices]:
        encoded = self._texts().dictionary_encode()
        return Cells(encoded.dictionary), encoded.indices.to_numpy()

    @property
    def distinct(self) -> "Cells":
        """Each value once, in the order of their first rows."""
        return self._encoded[0]

    @property
    def codes(self) -> Indices:
        """Each row's place in `distinct`."""
        return self._encoded[1]

    @property
    def is_unique(self) -> bool:
        """Whether no value repeats."""
        return len(self.distinct) == len(self)

    def plain_numbers(self, decimal_marks: str = ".") -> Floats:
        """Parse the cells that are spelled as a program would. The rest are not finite."""
        texts = self._texts()
        if decimal_marks != ".":
            marks = bytes(ord("." if mark in decimal_marks else "x") for mark in ".,")
            _, offsets, content = texts.buffers()
            content = pa.py_buffer(content.to_pybytes().translate(bytes.maketrans(b".,", marks)))
            texts = pa.StringArray.from_buffers(len(texts), offsets, content)
        with suppress(pa.ArrowInvalid):
            return np.asarray(texts.cast(pa.float64()))
        plain = pc.if_else(pc.match_substring_regex(texts, _PLAIN_NUMBER), texts, None)
        return np.asarray(plain.cast(pa.float64()))


class NumberCells(Cells):
    """Floats, which read as a text file would spell them. NaN is an empty cell."""

    def _texts(self) -> pa.Array:
        check()
        return spelled(self._values)

    @cached_property
    def is_empty(self) -> Bools:
        return np.isnan(self._values)

    @cached_property
    def _encoded(self) -> tuple[Cells, Indices]:
        check()
        bits = np.where(self.is_empty, np.nan, self._values).view(np.int64)
        encoded = pa.array(bits).dictionary_encode()
        distinct = encoded.dictionary.to_numpy().view(np.float64)
        return NumberCells(distinct), encoded.indices.to_numpy()

    def plain_numbers(self, decimal_marks: str = ".") -> Floats:
        return self._values


def spelled(numbers: Floats) -> pa.Array:
    """Spell numbers as `repr` does. Whole numbers may be ids, and get no ".0"."""
    texts = pa.array(numbers).cast(pa.string())
    # Arrow has the same digits, but other rules for when to use an exponent.
    is_far = ~((abs(numbers) >= 1e-4) & (abs(numbers) < 1e9)) & (numbers != 0)
    far = ["" if isnan(n) else repr(n).removesuffix(".0") for n in numbers[is_far].tolist()]
    return pc.replace_with_mask(texts, is_far, pa.array(far, pa.string()))
