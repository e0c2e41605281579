"""The compiled kernel, if the install built one. It runs without the interpreter's lock."""

import ctypes
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.neighbors.distances.compiling import library_path
from miml_core.neighbors.tiles import Tile

_POOLS = (np.add, np.minimum, np.maximum)
_TITLES = {16: "compiled", 32: "compiled, AVX2", 64: "compiled, AVX-512"}


class Kernel:
    """The library built from matching.c, at the widest vectors that this processor has."""

    def __init__(self, path: Path, vector_bytes: int | None = None) -> None:
        library = ctypes.CDLL(str(path))
        vector_bytes = vector_bytes or library.vector_bytes()
        self.title, self._measure = _TITLES[vector_bytes], library[f"measure_{vector_bytes}"]

    def pooled(self, left: Tile, right: Tile, pool: np.ufunc) -> Floats:
        """Pool each way's distances to the nearest, as (2 ways, left bags, right bags).

        The tiles must be in double precision, and run slot by slot.
        """
        ways = np.empty((2, left.count, right.count))
        n_features, doubt = left.instances.shape[1], ctypes.c_double(min(left.doubt, right.doubt))
        if self._measure(
            _as_struct(left), _as_struct(right), n_features, _POOLS.index(pool), doubt, ways.ctypes
        ):
            raise MemoryError
        return ways


def _as_struct(tile: Tile) -> ctypes.Array:
    addresses = (array.ctypes.data for array in (tile.instances, tile.factor, tile.sizes))
    return (ctypes.c_size_t * 5)(*addresses, tile.slots, tile.count)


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
