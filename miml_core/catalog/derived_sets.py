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
    code = code_key(
        ("catalog", "datasets", "media"), ("scikit-image", "pillow", "snowballstemmer", "soundfile")
    )
    return data_dir() / f"{name}-{code[:16]}.miml"


def derived(name: str, compute: Callable[[], Dataset]) -> Dataset:
    with suppress(MIMLError, OSError):  # missing or damaged: compute it again
        return read_native(derived_path(name), check_sources=False)
    data = compute()
    try:
        for outdated in data_dir().glob(f"{name}-*.miml"):
            outdated.unlink()
        with replacing(derived_path(name)) as scratch, scratch.open("wb") as file:
            write_native(data, file)
    except OSError as error:
        fault = storage_fault(derived_path(name).name, error)
        warnings.warn(f"{fault} Until then it is computed anew each time.", stacklevel=2)
    return data
