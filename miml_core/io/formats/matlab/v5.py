"""Loads MATLAB v5 to v7 files.

SciPy trusts a file's sizes and type codes: it allocates what they say, and a wrong code can crash
the process. So the file's outline is checked first.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from itertools import islice

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import report
from miml_core.io.files import ReportingBytes
from miml_core.io.formats.matlab.budget import Budget, Value, Variables, cell_array, dense
from miml_core.io.names import quoted

_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
# How many plain elements precede the matrices in each class that holds matrices.
_CONTAINERS = {_CELL: 3, _STRUCT: 5, _OBJECT: 6, _FUNCTION: 3, _OPAQUE: 4}
_COMPLEX = 0x800
_HEADER_BYTES = 128
_BYTES_A_STEP = 2**18


def load_v5(content: bytes, budget: Budget) -> Variables:
    from scipy.io import loadmat

    order = "<" if content[126:128] == b"IM" else ">"
    names: set[str] = set()
    for kind, body in _elements(memoryview(content)[_HEADER_BYTES:], order, padded=False):
        if kind == _COMPRESSED:
            kind, body = _inflated(body, order, budget)
        _check_matrix(kind, body, order, budget, 0)
        name = _variable_name(body, order)
        if name in names:
            raise MIMLError(f"Two variables are called {quoted(name)}. Save only one of them.")
        if name:
            names.add(name)
    # Asked for by name, because SciPy calls every object "None" and then warns of duplicates.
    stream = ReportingBytes(content, "Loading the MATLAB variables")
    loaded = loadmat(stream, variable_names=list(names), spmatrix=False)
    return {name: _plain(value, budget) for name, value in loaded.items() if name in names}


def _variable_name(matrix: memoryview, order: str) -> str:
    """Return the name, or nothing for what we never read: objects, and MATLAB's own variables."""
    (_, flags), _, (_, name) = islice(_elements(matrix, order), 3)
    is_object = struct.unpack_from(f"{order}I", flags)[0] & 0xFF == _OPAQUE
    return "" if is_object or name[:2] == b"__" else bytes(name).decode("latin1")


def _elements(
    data: memoryview, order: str, padded: bool = True
) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if packed_size := kind >> 16:
            yield kind & 0xFFFF, data[at + 4 : at + 4 + packed_size]
            at += 8
            continue
        if at + 8 + size > len(data):
            raise ValueError("cut off")
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (-size % 8 if padded else 0)


def _inflated(packed: memoryview, order: str, budget: Budget) -> tuple[int, memoryview]:
    stream = zlib.decompressobj()
    kind, size = struct.unpack(f"{order}II", stream.decompress(packed, 8))
    budget.unpack(size)
    body, rest = bytearray(), memoryview(stream.unconsumed_tail)
    for start in range(0, len(rest), _BYTES_A_STEP):
        report("Unpacking the MATLAB file", start / len(rest))
        body += stream.decompress(rest[start : start + _BYTES_A_STEP], size + 1 - len(body))
        if len(body) > size:
            raise ValueError("longer than declared")
    return kind, memoryview(body)


def _check_matrix(kind: int, body: memoryview, order: str, budget: Budget, depth: int) -> None:
    if kind != _MATRIX:
        raise ValueError("not a matrix")
    budget.visit(depth)
    if not body:
        return
    elements = _elements(body, order)
    flags, _ = struct.unpack(f"{order}II", next(elements)[1])
    array_class = flags & 0xFF
    n_plain = _CONTAINERS.get(array_class) or (
        (6 if array_class == _SPARSE else 4) + bool(flags & _COMPLEX)
    )
    plain = [next(elements) for _ in range(n_plain - 1)]
    if any(kind not in _DATA_TYPES for kind, _ in plain):
        raise ValueError("an unknown type")
    n_nested = 1 if array_class in (_FUNCTION, _OPAQUE) else 0
    if array_class != _OPAQUE:
        shape = np.frombuffer(plain[0][1], f"{order}u4").tolist()
        if len(shape) < 2:
            raise ValueError("too few dimensions")
        count = math.prod(shape)
        if array_class in (_STRUCT, _OBJECT):
            (name_length,) = struct.unpack(f"{order}I", plain[-2][1])
            n_nested = count * (len(plain[-1][1]) // max(name_length, 1))
        elif array_class == _CELL:
            n_nested = count
        if array_class in _CONTAINERS:
            budget.cells(count)
        if array_class != _SPARSE:
            budget.numbers(count)
    for _ in range(n_nested):
        _check_matrix(*next(elements), order, budget, depth + 1)
    if next(elements, None) is not None:
        raise ValueError("more than declared")


def _plain(value: Value, budget: Budget) -> Value:
    """Turn structs into dicts, text into lists of lines, and sparse matrices into dense ones."""
    if hasattr(value, "toarray"):
        return dense(value, budget)
    if isinstance(value, str):
        raise ValueError("SciPy put an error message in a variable's place")
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        if value.size == 1:
            return {name: _plain(value[name].item(), budget) for name in value.dtype.names}
        return {name: _plain(value[name], budget) for name in value.dtype.names}
    if value.dtype == object:
        return cell_array([_plain(cell, budget) for cell in value.flat], value.shape)
    return value.ravel().tolist() if value.dtype.kind == "U" else value
