"""A MATLAB file's variables, by their dotted paths."""

from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.formats.matlab.budget import Budget

_HDF5 = b"\x89HDF\r\n\x1a\n"


def load_variables(content: bytes) -> dict[str, Any]:
    """Numeric arrays, cell arrays (of dtype object) and text (lists of lines), out of structs."""
    if _HDF5 in (content[:8], content[512:520]):
        from miml_core.io.formats.matlab.hdf5 import load_hdf5 as load
    elif content[126:128] in (b"IM", b"MI"):
        from miml_core.io.formats.matlab.v5 import load_v5 as load
    else:
        raise MIMLError("This is not a MATLAB file of version 5 or later. Save it with save -v7.")
    try:
        return _flattened(load(content, Budget()))
    except MIMLError:
        raise
    except Exception as error:  # Damage surfaces in SciPy and h5py as almost any type.
        raise MIMLError("This MATLAB file is cut off or damaged. Save or copy it again.") from error


def _flattened(struct: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for name, value in struct.items():
        while is_cell(value) and value.size == 1 and _is_container(value.item()):
            value = value.item()
        if isinstance(value, dict):
            variables |= _flattened(value, f"{prefix}{name}.")
        elif value is not None:
            variables[f"{prefix}{name}"] = value
    return variables


def _is_container(value: Any) -> bool:
    return isinstance(value, dict) or is_cell(value)


def is_cell(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def is_matrix(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim == 2


def is_vector(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size == max(value.shape, default=0) > 0


def as_texts(value: Any) -> list[str] | None:
    """The entries of a cell array of text, a padded char matrix or a vector of whole numbers."""
    if isinstance(value, list):
        return [line.rstrip() for line in value]
    if is_cell(value) and all(isinstance(cell, list) for cell in value.flat):
        return ["".join(cell) for cell in value.flat]
    if is_matrix(value) and is_vector(value) and np.isfinite(value).all() and not (value % 1).any():
        return [str(int(number)) for number in value.flat]
    return None


def describe(value: Any) -> tuple[str, str]:
    """A variable's kind and size."""
    if isinstance(value, list):
        return "text", str(len(value))
    return "cell array" if is_cell(value) else "numbers", " × ".join(map(str, value.shape))
