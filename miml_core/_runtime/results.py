"""Results as files: one .npz a key. A damaged file counts as missing."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from miml_core._runtime.files import replacing

Arrays = dict[str, Any]
DISK_BUDGET_BYTES = 2**30


def read_result(path: Path) -> Arrays | None:
    """Read a result, or return None if its file is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None
    # The archive checksums its members' content, but not the list of them.
    names = arrays.pop("names", [])
    return arrays if arrays and list(names) == list(arrays) else None


def write_result(path: Path, arrays: Arrays) -> None:
    """Write a result whole or not at all."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, names=list(arrays), **arrays)


def trim_results(folder: Path, budget_bytes: int = DISK_BUDGET_BYTES) -> None:
    """Delete the oldest results past the budget, which those of earlier code soon are."""
    with suppress(FileNotFoundError):  # another process is trimming
        files = {file: file.stat() for file in folder.rglob("*.npz")}
        for file in sorted(files, key=lambda file: -files[file].st_mtime):
            budget_bytes -= files[file].st_size
            if budget_bytes < 0:
                file.unlink()
