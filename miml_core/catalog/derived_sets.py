"""Sets that take long to put together, kept in the data folder until our code for that changes."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import data_dir, replacing, storage_fault
from miml_core._runtime.keys import code_key
from miml_core.datasets.dataset import Dataset
from miml_core.io.formats.native import read_native, write_native


def derived_path(name: str) -> Path:
    """Return where a derived set is kept, under a name that changes with our code."""
    code = code_key(
        ("catalog", "datasets", "media"), ("scikit-image", "pillow", "snowballstemmer", "soundfile")
    )
    return data_dir() / f"{name}-{code[:16]}.miml"


def derived(name: str, compute: Callable[[], Dataset]) -> Dataset:
    """Read a derived set, or compute and keep it if its file is missing or damaged."""
    path = derived_path(name)
    with suppress(MIMLError, OSError):
        return read_native(path, check_sources=False)
    data = compute()
    try:
        for outdated in data_dir().glob(f"{name}-*.miml"):
            outdated.unlink()
        with replacing(path) as scratch, scratch.open("wb") as file:
            write_native(data, file)
    except OSError as error:
        fault = storage_fault(path.name, error)
        warnings.warn(f"{fault} Until then it is computed anew each time.", stacklevel=2)
    return data
