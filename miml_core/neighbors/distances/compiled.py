"""The compiled kernel, if the install built one. It runs without the interpreter's lock."""

import ctypes
import os
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.neighbors.distances.compiling import library_path
from miml_core.neighbors.tiles import Tile

if TYPE_CHECKING:
    from miml_core.neighbors.distances.matched import MatchedInstances

_POOLS = (np.add, np.minimum, np.maximum)
_TITLES = {16: "compiled", 32: "compiled, AVX2", 64: "compiled, AVX-512"}


class _Tile(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("instances", "factor", "sizes")),
        *((name, ctypes.c_int64) for name in ("slots", "count")),
    )


class _Rule(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("features", "farthest", "pool", "both_ways")),
        ("doubt", ctypes.c_double),
    )


class Kernel:
    """The library built from matching.c, at the widest vectors that this processor has."""

    def __init__(self, path: str | os.PathLike[str], vector_bytes: int | None = None) -> None:
        library = ctypes.CDLL(os.fspath(path))
        vector_bytes = vector_bytes or library.vector_bytes()
        self.title, self._measure = _TITLES[vector_bytes], library[f"measure_{vector_bytes}"]

    def pooled(self, left: Tile, right: Tile, kind: "MatchedInstances") -> Floats:
        """Pool the matches of each way, as (2 ways, left bags, right bags).

        The tiles must be in double precision, and run slot by slot.
        """
        tiles = [
            _Tile(
                *(array.ctypes.data for array in (tile.instances, tile.factor, tile.sizes)),
                tile.slots,
                tile.count,
            )
            for tile in (left, right)
        ]
        rule = _Rule(
            left.instances.shape[1],
            kind.partner is np.maximum,
            _POOLS.index(kind.pool),
            kind.both_ways,
            min(left.doubt, right.doubt),
        )
        ways = np.empty((2, left.count, right.count))
        if self._measure(*map(ctypes.byref, (*tiles, rule)), ways.ctypes):
            raise MemoryError
        return ways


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
