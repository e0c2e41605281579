"""What the two MATLAB loaders share: the form of their values, and the limits."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.progress import check

Value = Any
"""A numeric array, a cell array (of dtype object), text (a list of lines), a struct, or None."""
Variables = dict[str, Value]

_BYTES_AN_ARRAY = 2000


class Budget(Counter[str]):
    """Running totals of what a file says it holds, which are checked before that is made."""

    def spend(self, what: str, size: int) -> None:
        check()
        self[what] += size
        check_unpacked(self[what])

    def array(self, shape: Sequence[int]) -> None:
        self.spend("arrays", _BYTES_AN_ARRAY)
        self.spend("numbers", 8 * math.prod(filter(None, shape)))


def cell_array(cells: Sequence[Value], shape: Sequence[int]) -> np.ndarray:
    """Make an array of objects. np.array would merge cells of one shape."""
    return np.fromiter(cells, object, len(cells)).reshape(shape, order="F")


def text_of(codes: np.ndarray) -> str:
    """Join characters, of which two may be the halves of one."""
    return "".join(map(chr, codes)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def dense(n_rows: int, rows: np.ndarray, starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Make a dense matrix of one that is stored as each column's start, rows and values."""
    counts = np.diff(starts.astype(int))
    end = starts[-1]
    if counts.min(initial=0) < 0 or counts.sum() > len(rows):
        raise ValueError("column starts out of order")
    matrix = np.zeros((n_rows, len(counts)))
    matrix[rows[:end].astype(int), np.arange(len(counts)).repeat(counts)] = values[:end]
    return matrix
