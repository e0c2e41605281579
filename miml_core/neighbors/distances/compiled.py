"""The compiled kernel, if the install built one. It runs without the interpreter's lock."""

import ctypes
import os
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from miml_core.datasets.bags import Floats, Indices
from miml_core.neighbors.distances.compiling import library_path

if TYPE_CHECKING:
    from miml_core.neighbors.distances.matched import MatchedInstances

LARGEST_BAG = 64
"""With larger bags, a group leaves the cache. It is one less than SIZES in matching.c."""
_POOLS = (np.add, np.minimum, np.maximum)
_TITLES = {16: "compiled", 32: "compiled, AVX2", 64: "compiled, AVX-512"}


class _Bags(ctypes.Structure):
    _fields_ = (("values", ctypes.c_void_p), ("starts", ctypes.c_void_p), ("count", ctypes.c_int64))


class _Rule(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("features", "farthest", "pool", "both_ways")),
        *((name, ctypes.c_double) for name in ("doubt", "margin")),
        *((name, ctypes.c_void_p) for name in ("center", "weights")),
    )


class Kernel:
    """The library built from matching.c, at the widest vectors that this processor has."""

    def __init__(self, path: str | os.PathLike[str], vector_bytes: int | None = None) -> None:
        self._library = ctypes.CDLL(os.fspath(path))
        self._vector_bytes = vector_bytes or self._library.vector_bytes()
        self.title = _TITLES[self._vector_bytes]

    def fill(
        self,
        matrix: Floats,
        left: tuple[Floats, Indices],
        right: tuple[Floats, Indices],
        kind: "MatchedInstances",
        center: Floats,
        doubt: float,
        margin: float,
    ) -> None:
        """Write the distances between two runs of bags into `matrix`.

        `left` and `right` each hold the stacked instances, and the rows at which each bag starts
        and the last one ends. matching.c explains `doubt` and `margin`.
        """
        # These copies, if any are made, must live until the call is over.
        center, weights = np.ascontiguousarray(center, np.float64), _weights(kind)
        sides = [
            (np.ascontiguousarray(values, np.float64), np.ascontiguousarray(starts, np.int64))
            for values, starts in (left, right)
        ]
        for (values, starts), count in zip(sides, matrix.shape, strict=True):
            sizes = np.diff(starts)
            assert len(sizes) == count and 0 < sizes.min() <= sizes.max() <= LARGEST_BAG
            assert values.shape[1] == len(center) and starts[0] >= 0 and starts[-1] <= len(values)
        assert matrix.strides[1] == matrix.itemsize
        matching = kind.partner is np.maximum, _POOLS.index(kind.pool), kind.both_ways
        arguments = (
            *(
                _Bags(values.ctypes.data, starts.ctypes.data, len(starts) - 1)
                for values, starts in sides
            ),
            _Rule(len(center), *matching, doubt, margin, center.ctypes.data, weights.ctypes.data),
        )
        measure = self._library[f"measure_{matrix.dtype}_{self._vector_bytes}"]
        stride = ctypes.c_int64(matrix.strides[0] // matrix.itemsize)
        if measure(*map(ctypes.byref, arguments), matrix.ctypes, stride):
            raise MemoryError


@lru_cache
def _weights(kind: "MatchedInstances") -> Floats:
    """Compute what a match of length 1 comes to, by its way and the two bags' sizes."""
    n_first, n_second = np.indices((LARGEST_BAG + 1,) * 2, float).clip(1)
    forward, backward = np.eye(2)[:, :, None, None] * np.ones_like(n_first)
    return kind.join(forward, backward, n_first, n_second)


@cache
def _built() -> Kernel | None:
    with suppress(OSError):
        return Kernel(library_path())
    return None


def in_use() -> Kernel | None:
    """Return the compiled kernel, unless none was built or MIML_KERNEL asks for NumPy."""
    return None if os.environ.get("MIML_KERNEL", "").lower() == "numpy" else _built()


def describe_kernel() -> str:
    """Say which code measures the bag distances, for `miml --version`."""
    if kernel := in_use():
        return kernel.title
    reason = "MIML_KERNEL asks" if _built() else "none was built; install again with a C compiler"
    return f"NumPy, as {reason}"
