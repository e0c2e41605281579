"""A whole vector in one cell: as a list, or as text with or without brackets."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check
from miml_core.datasets.bags import Floats
from miml_core.io.guessing.columns import is_labels_name
from miml_core.io.names import name_test, quoted
from miml_core.io.tables.table import Table

_NUMBER = r"(?:[-+]?\d*\.?\d++\.?(?:e[-+]?\d+)?|nan|-?inf|\.\.\.)"
_VECTOR = re.compile(
    rf"(?i)(?:array|tensor)?[\[({{]*\s*({_NUMBER}(?:[\s,;|]++{_NUMBER}){{2,}})[\s,]*[\])}}]*"
    r"(?:, ?dtype=[\w.]+\))?"
)
# Brackets, two fractions or eight numbers tell a vector from 1,234,567.5 or a telephone number.
_SIGN_OF_A_VECTOR = re.compile(r"(?s)\w*[\[({]|[^.]*\.[^.]*\.|(?:[^\s,;|]++[\s,;|]++){7}")
_is_shape_name = name_test(r"b?box(es)?|boundingbox|rect|polygon|points|segmentation")


def with_vectors(table: Table) -> Table:
    """Take the columns of vectors that are written as text out from among the others."""
    vectors = dict(table.vectors)
    for name, cells in table.items():
        if any(_SIGN_OF_A_VECTOR.match(cell) and len(_vector(cell)) for cell in cells.sample[:1]):
            matrix = as_matrix(name, cells.distinct)
            if matrix is not None:
                vectors[name] = matrix[cells.codes]
    return replace(table.without(vectors), vectors=vectors)


def as_matrix(name: str, cells: Iterable[object]) -> Floats | None:
    """Stack a column's vectors, unless they are labels. Any other cell is a missing vector."""
    vectors = [*map(_vector, cells)]
    known = [*filter(len, vectors)]
    if 2 * len(known) < len(vectors) or is_labels_name(name) or _is_shape_name(name):
        return None
    sample = np.concatenate(known[:100])
    widths = {*map(len, known)}
    # Whole numbers may also be the flags of labels, or lists of their numbers.
    if not (sample % 1 > 0).any() and (len(widths) > 1 or np.isin(sample, (-1, 0, 1)).all()):
        return None
    if len(widths) > 1:
        raise MIMLError(
            f"The vectors in column {quoted(name)} have from {min(widths):,} to {max(widths):,} "
            "numbers. Give each row the same features."
        )
    check_counts(instances=len(vectors), features=max(widths))
    missing = known[0] * np.nan
    return np.stack([vector if len(vector) else missing for vector in vectors])


def _vector(cell: object) -> np.ndarray:
    check()
    if isinstance(cell, str) and (match := _VECTOR.fullmatch(cell)):
        if "..." in cell:
            raise MIMLError(
                f"The vector {quoted(cell)} was shortened with '...' as it was printed. Save all "
                "of its numbers, for example as a list or in a .npy file."
            )
        return np.array(re.split(r"[\s,;|]+", match[1]), float)
    with suppress(ValueError):
        vector = np.asarray(cell)
        if vector.ndim == 1 and vector.dtype.kind in "iuf":
            return vector
    return np.empty(0)
