"""What the two MATLAB loaders share: the limits, and the form of their values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import MAX_BAGS, check_counts, check_unpacked
from miml_core._runtime.progress import report

Value = Any
"""A numeric array, a cell array (of dtype object), text (a list of lines), a struct, or None."""
Variables = dict[str, Value]

_MAX_DEPTH = 16
_MAX_ARRAYS = 10 * MAX_BAGS


@dataclass
class Budget:
    """Running totals of what a file says it holds."""

    unpacked_bytes: int = 0
    n_numbers: int = 0
    n_arrays: int = 0
    n_cells: int = 0

    def unpack(self, size: int) -> None:
        self.unpacked_bytes += size
        check_unpacked(self.unpacked_bytes)

    def numbers(self, count: int) -> None:
        self.n_numbers += count
        check_unpacked(8 * self.n_numbers)

    def cells(self, count: int) -> None:
        check_counts(bags=count)
        self.n_cells += count

    def visit(self, depth: int) -> None:
        if self.n_arrays % 16 == 0:
            report("Reading the MATLAB file", self.n_arrays / (self.n_cells + 16))
        self.n_arrays += 1
        if depth > _MAX_DEPTH or self.n_arrays > _MAX_ARRAYS:
            raise MIMLError(
                f"This holds over {_MAX_ARRAYS:,} arrays, or nests them over {_MAX_DEPTH} deep. "
                "Save only the bags and the labels."
            )


def cell_array(cells: Sequence[Value], shape: tuple[int, ...]) -> np.ndarray:
    """Make an array of objects. np.array would merge cells of one shape."""
    return np.fromiter(cells, object, len(cells)).reshape(shape)


def dense(matrix: Value, budget: Budget) -> np.ndarray:
    """Make a sparse matrix dense, once its indices are known to lie within it."""
    budget.numbers(math.prod(matrix.shape))
    matrix.check_format(full_check=True)
    # SciPy's check does not look at the column starts if the last one is 0.
    if (np.diff(matrix.indptr.astype(np.int64)) < 0).any():
        raise ValueError("column starts out of order")
    return matrix.toarray()
