"""Storing one value per bag in flat arrays, as a .miml file does."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy import ndarray

from miml_core.datasets.bags import Indices, unstack


def cut_rows(rows: ndarray, sizes: Indices) -> list[ndarray]:
    """Cut a file's rows into bags, unless the sizes show that the file is damaged."""
    if len(rows) != sizes.sum() or sizes.min() < 0:
        raise ValueError("the sizes do not add up")
    return unstack(rows, sizes)


def packed(name: str, blobs: Sequence[bytes]) -> dict[str, ndarray]:
    """Join byte strings into one array, and list their lengths in another."""
    return {
        name: np.frombuffer(b"".join(blobs), np.uint8),
        f"{name}_lengths": np.array(list(map(len, blobs)), np.int64),
    }


def unpacked(name: str, arrays: Mapping[str, ndarray]) -> tuple[bytes, ...]:
    """Return the byte strings that were packed under this name."""
    return tuple(map(ndarray.tobytes, cut_rows(arrays[name], arrays[f"{name}_lengths"])))
