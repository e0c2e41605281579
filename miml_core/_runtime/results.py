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
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            found = dict(arrays)
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None
    # The archive checksums its members' content, but not the list of them.
    names = found.pop("names", np.array([]))
    return found if found and list(names) == list(found) else None


def write_result(path: Path, arrays: Arrays) -> None:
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
