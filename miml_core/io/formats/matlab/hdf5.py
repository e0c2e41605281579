"""Loads MATLAB v7.3 files, which are HDF5, into the same values as the v5 loader."""

import math
from io import BytesIO

import h5py
import numpy as np
from scipy.sparse import csc_array

from miml_core._runtime.errors import MIMLError
from miml_core.io.formats.matlab.budget import Budget, Value, Variables, cell_array, dense

_ELSEWHERE = "This points to data in other files. Save the values themselves in it."


def load_hdf5(content: bytes, budget: Budget) -> Variables:
    with h5py.File(BytesIO(content), "r") as file:
        return _fields(file, budget, 0)


def _fields(group: h5py.Group, budget: Budget, depth: int) -> Variables:
    names = [name for name in group if not name.startswith("#")]
    if not all(isinstance(group.get(name, getlink=True), h5py.HardLink) for name in names):
        raise MIMLError(_ELSEWHERE)
    return {name: _value(group[name], budget, depth + 1) for name in names}


def _value(node: h5py.HLObject, budget: Budget, depth: int) -> Value:
    budget.visit(depth)
    if isinstance(node, h5py.Group):
        fields = _fields(node, budget, depth)
        if "MATLAB_sparse" in node.attrs:
            return dense(_sparse(fields, int(node.attrs["MATLAB_sparse"])), budget)
        return fields
    if node.external or node.is_virtual:
        raise MIMLError(_ELSEWHERE)
    is_cell = h5py.check_ref_dtype(node.dtype) is h5py.Reference
    if "MATLAB_object_decode" in node.attrs or not (is_cell or node.dtype.kind in "biuf"):
        return None
    is_text = node.attrs.get("MATLAB_class") in (b"char", "char")
    if node.attrs.get("MATLAB_empty"):
        return [] if is_text else np.empty((0, 0))
    if is_cell:
        budget.cells(node.size)
    budget.numbers(max(node.size, math.prod(node.chunks or ())))
    # HDF5 lists the dimensions in the opposite order.
    array = np.atleast_2d(node[()]).T
    if is_cell:
        file = node.file
        return cell_array([_value(file[ref], budget, depth + 1) for ref in array.flat], array.shape)
    if is_text:
        return [line.astype("<u2").tobytes().decode("utf-16-le") for line in array]
    return array


def _sparse(fields: Variables, n_rows: int) -> csc_array:
    values, rows, starts = (np.ravel(fields.get(name, [])) for name in ("data", "ir", "jc"))
    return csc_array((values, rows, starts), (n_rows, len(starts) - 1), float)
