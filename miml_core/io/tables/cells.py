"""A table's column. Its cells stay in Arrow or NumPy, and become Python strings only on request."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miml_core._runtime.progress import check
from miml_core.datasets.bags import Bools, Floats

_CELLS_A_STEP = 10_000
_PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


class Cells:
    """Texts. Every look at them checks for a stop, since guessing their roles has no known end."""

    def __init__(self, values: Any) -> None:
        self._values = values

    @staticmethod
    def of(texts: Sequence[str]) -> "Cells":
        return Cells(pa.array(texts, pa.string()))

    def __len__(self) -> int:
        return len(self._values)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | np.ndarray) -> "Cells": ...
    def __getitem__(self, rows: Any) -> Any:
        """One cell's text, or the cells of a slice or of an array of row numbers."""
        check()
        if isinstance(rows, slice):
            return type(self)(self._values[rows])
        if isinstance(rows, np.ndarray):
            return type(self)(self._values.take(rows))
        return str(self[rows : rows + 1 or None].tolist()[0])

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _CELLS_A_STEP):
            yield from self[start : start + _CELLS_A_STEP].tolist()

    def _texts(self) -> Any:
        """As one Arrow array, with buffers of its own."""
        check()
        return pa.concat_arrays(getattr(self._values, "chunks", [self._values]))

    def tolist(self) -> list[str]:
        return list(self._texts().to_pylist())

    @cached_property
    def is_empty(self) -> Bools:
        return np.asarray(pc.binary_length(self._values)) == 0

    def first_filled(self, count: int) -> list[str]:
        if "" not in (head := self[:count].tolist()):
            return head
        return self[np.flatnonzero(~self.is_empty)[:count]].tolist()

    def matching(self, pattern: str) -> Bools:
        """Which cells contain a pattern, in RE2's syntax."""
        return np.asarray(pc.match_substring_regex(self._texts(), pattern))

    def are_digits(self) -> bool:
        return all(pc.all(pc.utf8_is_digit(part._texts())).as_py() for part in (self[:20], self))

    @cached_property
    def _encoded(self) -> tuple["Cells", Any]:
        encoded = self._texts().dictionary_encode()
        return Cells(encoded.dictionary), encoded.indices.to_numpy()

    @property
    def distinct(self) -> "Cells":
        """Each value once, in the order of their first rows."""
        return self._encoded[0]

    @property
    def codes(self) -> Any:
        """Each row's place in `distinct`."""
        return self._encoded[1]

    def plain_numbers(self, decimal_marks: str = ".") -> Floats:
        """The values of the cells that are spelled as a program would. The rest are not finite."""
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

    def _texts(self) -> Any:
        check()
        return spelled(self._values)

    @cached_property
    def is_empty(self) -> Bools:
        return np.asarray(np.isnan(self._values))

    @cached_property
    def _encoded(self) -> tuple[Cells, Any]:
        check()
        bits = np.where(self.is_empty, np.nan, self._values).view(np.int64)
        encoded = pa.array(bits).dictionary_encode()
        distinct = encoded.dictionary.to_numpy().view(np.float64)
        return NumberCells(distinct), encoded.indices.to_numpy()

    def plain_numbers(self, decimal_marks: str = ".") -> Floats:
        return np.asarray(self._values)


def spelled(numbers: Floats) -> Any:
    """An Arrow array of what `repr` gives. Whole numbers may be ids, and get no ".0"."""
    texts = pa.array(numbers).cast(pa.string())
    # Arrow has the same digits, but other rules for when to use an exponent.
    is_far = ~((np.abs(numbers) >= 1e-4) & (np.abs(numbers) < 1e9)) & (numbers != 0)
    far = ["" if one != one else repr(one).removesuffix(".0") for one in numbers[is_far].tolist()]
    return pc.replace_with_mask(texts, is_far, pa.array(far, pa.string()))
