"""Loads MATLAB v5 to v7 files, as MathWorks' "MAT-File Format" describes them.

SciPy trusts a file's sizes and type codes: it allocates what they say, and a wrong code can crash
the process. To check a file for it is as much work as to read it.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from miml_core._runtime.progress import report
from miml_core.io.formats.matlab.values import Budget, Value, Variables, cell_array, dense, text_of

_MATRIX = 14
_COMPRESSED = 15
_UTF8 = 16
_TYPES = dict(zip((1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18), "bBhHiIfdqQBHI", strict=True))
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _DOUBLE, _SINGLE = range(1, 8)
_LAST_NUMERIC = 15
_COMPLEX = 0x800
_LOGICAL = 0x200
_HEADER_BYTES = 128


def load_v5(content: bytes, budget: Budget) -> Variables:
    parser = _Parser("<" if content[126:128] == b"IM" else ">", budget)
    variables = parser.elements(memoryview(content)[_HEADER_BYTES:])
    return {name: value for name, value in variables if name}


@dataclass(frozen=True)
class _Parser:
    byte_order: str
    budget: Budget

    def elements(self, data: memoryview) -> Iterator[Value]:
        """Yield plain elements as vectors, and matrices as their names and values."""
        tag = struct.Struct(f"{self.byte_order}II")
        while data:
            start, (kind, size) = tag.size, tag.unpack_from(data)
            if kind >> 16:  # a small element, which lies within its tag
                start, (size, kind) = 4, divmod(kind, 2**16)
            end = start + size
            if end > len(data):
                raise ValueError("cut off")
            body = data[start:end]
            data = data[end if kind == _COMPRESSED else end + -end % 8 :]
            if kind == _COMPRESSED:
                _, size = tag.unpack(zlib.decompressobj().decompress(body, tag.size))
                self.budget.spend("unpacked", size)
                inflated = zlib.decompressobj().decompress(body, tag.size + size + 1)
                yield from self.elements(memoryview(inflated))
            elif kind == _MATRIX:
                yield self._matrix(self.elements(body)) if body else ("", np.empty((0, 0)))
            elif kind == _UTF8:
                yield np.frombuffer(str(body, "utf-8", "replace").encode("utf-32-le"), "<u4")
            else:
                dtype = np.dtype(self.byte_order + _TYPES[kind])
                yield np.frombuffer(body, dtype, size // dtype.itemsize)

    def _matrix(self, elements: Iterator[Value]) -> tuple[str, Value]:
        flags = int(next(elements)[0])
        kind = flags & 0xFF
        if kind == _OBJECT or kind > _LAST_NUMERIC or flags & _COMPLEX:
            return "", None
        shape = next(elements).tolist()
        name = text_of(next(elements))
        self.budget.array(shape)
        count = math.prod(shape)
        if kind == _CELL:
            cells = []
            for at, (_, cell) in enumerate(elements):
                report("Reading the MATLAB file", at / count)
                cells.append(cell)
            return name, cell_array(cells, shape)
        if kind == _STRUCT:
            [length], titles, *fields = elements
            keys = titles.view(f"S{length}")
            values = [value for _, value in fields]
            return name, {
                key.decode(): values[at]
                if count == 1
                else cell_array(values[at :: len(keys)], shape)
                for at, key in enumerate(keys)
            }
        if kind == _SPARSE:
            rows, starts, stored = elements
            # MATLAB declares the values of a logical matrix to be wider than they are.
            stored = np.ones(len(rows)) if flags & _LOGICAL else stored
            return name, dense(shape[0], rows, starts[: shape[1] + 1], stored)
        [stored] = elements
        if kind == _CHAR:
            return name, [
                text_of(stored[row :: shape[0]]) for row in range(shape[0])[: len(stored)]
            ]
        return name, stored.reshape(shape, order="F").astype("f" if kind == _SINGLE else "d")
