"""Long results kept on disk, so that an interrupted run resumes."""

import hashlib
import zipfile
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from miml_core import __version__
from miml_core._runtime.files import data_dir, replacing

Arrays = dict[str, Any]


@dataclass(frozen=True)
class ResultStore:
    """One .npz file a key and release. A damaged file counts as missing, and is rebuilt."""

    folder: Path = field(default_factory=lambda: data_dir() / "results")

    def _path(self, key: Hashable) -> Path:
        return self.folder / f"{hashlib.sha256(repr((__version__, key)).encode()).hexdigest()}.npz"

    def _read(self, key: Hashable) -> Arrays | None:
        try:
            with self._path(key).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                found = dict(arrays)
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        # The archive checksums its members' content, but not the list of them.
        names = found.pop("names", np.array([]))
        return found if found and list(names) == list(found) else None

    def __contains__(self, key: Hashable) -> bool:
        return self._read(key) is not None

    def get(self, key: Hashable, compute: Callable[[], Arrays]) -> Arrays:
        arrays = self._read(key)
        if arrays is None:
            arrays = compute()
            with replacing(self._path(key)) as scratch, scratch.open("wb") as file:
                np.savez(file, names=list(arrays), **arrays)
        return arrays
