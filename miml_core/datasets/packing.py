"""Storing one value per bag in flat arrays, as a .miml file does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from miml_core.datasets.bags import unstack


def cut_rows(rows: Any, sizes: Any) -> list[Any]:
    if len(rows) != sizes.sum() or sizes.min() < 0:
        raise ValueError("the sizes do not add up")
    return unstack(rows, sizes)


def packed(name: str, blobs: Sequence[bytes]) -> dict[str, Any]:
    return {
        name: np.frombuffer(b"".join(blobs), np.uint8),
        f"{name}_lengths": np.array([len(blob) for blob in blobs], np.int64),
    }


def unpacked(name: str, arrays: Mapping[str, Any]) -> tuple[bytes, ...]:
    return tuple(part.tobytes() for part in cut_rows(arrays[name], arrays[f"{name}_lengths"]))
