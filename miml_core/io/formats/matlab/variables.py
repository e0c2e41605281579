"""A MATLAB file's variables, by their dotted paths."""

from typing import TypeGuard

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import if_damaged
from miml_core.io.formats.matlab.values import Budget, Value, Variables

_HDF5 = b"\x89HDF\r\n\x1a\n"


def load_variables(content: bytes) -> Variables:
    """Load a file of either version, and take the variables out of their structs."""
    if _HDF5 in (content[:8], content[512:520]):
        from miml_core.io.formats.matlab.hdf5 import load_hdf5 as load
    elif content[126:128] in (b"IM", b"MI"):
        from miml_core.io.formats.matlab.v5 import load_v5 as load
    else:
        raise MIMLError("This is not a MATLAB file of version 5 or later. Save it with save -v7.")
    with if_damaged("This MATLAB file is cut off or damaged. Save or copy it again."):
        return _flattened(load(content, Budget()))


def _flattened(struct: Variables, prefix: str = "") -> Variables:
    variables: Variables = {}
    for name, value in struct.items():
        while (
            is_cell(value)
            and value.size == 1
            and (isinstance(value.item(), dict) or is_cell(value.item()))
        ):
            value = value.item()
        if isinstance(value, dict):
            variables |= _flattened(value, f"{prefix}{name}.")
        elif value is not None:
            variables[prefix + name] = value
    return variables


def is_cell(value: Value) -> TypeGuard[np.ndarray]:
    return isinstance(value, np.ndarray) and value.dtype == object


def is_matrix(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim == 2


def is_vector(array: np.ndarray) -> bool:
    return array.size == max(array.shape, default=0) > 0


def as_texts(value: Value) -> list[str]:
    """List the entries of a cell array of text, a char matrix or a vector of whole numbers."""
    if isinstance(value, list):
        return [*map(str.rstrip, value)]
    if is_cell(value) and all(isinstance(cell, list) for cell in value.flat):
        return [*map("".join, value.flat)]
    if is_matrix(value) and is_vector(value) and np.isfinite(value).all() and not (value % 1).any():
        return [str(int(number)) for number in value.flat]
    return []


def size_of(value: Value) -> str:
    """Give a variable's size as MATLAB shows it."""
    return " × ".join(map(str, np.shape(value)))
