"""Loads MATLAB v7.3 files, which are HDF5, into the same values as the v5 loader."""

import math
from io import BytesIO

import h5py
import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.formats.matlab.values import Budget, Value, Variables, cell_array, dense, text_of

_ELSEWHERE = "This points to data in other files. Save the values themselves in it."


def load_hdf5(content: bytes, budget: Budget) -> Variables:
    with h5py.File(BytesIO(content), "r") as file:
        return _value(file, budget)


def _value(node: h5py.HLObject, budget: Budget) -> Value:
    if isinstance(node, h5py.Group):
        budget.array(())
        names = [name for name in node if not name.startswith("#")]
        if not all(isinstance(node.get(name, getlink=True), h5py.HardLink) for name in names):
            raise MIMLError(_ELSEWHERE)
        fields = {name: _value(node[name], budget) for name in names}
        if "MATLAB_sparse" not in node.attrs:
            return fields
        rows, starts, values = (np.ravel(fields.get(name, [])) for name in ("ir", "jc", "data"))
        n_rows = int(node.attrs["MATLAB_sparse"])
        budget.array((n_rows, len(starts)))
        return dense(n_rows, rows, starts, values)
    if node.external or node.is_virtual:
        raise MIMLError(_ELSEWHERE)
    is_cell = h5py.check_ref_dtype(node.dtype) is h5py.Reference
    if "MATLAB_object_decode" in node.attrs or not (is_cell or node.dtype.kind in "biuf"):
        return None
    is_text = node.attrs.get("MATLAB_class") in (b"char", "char")
    if node.attrs.get("MATLAB_empty"):
        return [] if is_text else np.empty((0, 0))
    budget.array(max(node.shape, node.chunks or (), key=math.prod))
    # HDF5 lists the dimensions in the opposite order.
    array = np.atleast_2d(node[()]).T
    if is_cell:
        file = node.file
        return cell_array([_value(file[link], budget) for link in array.T.flat], array.shape)
    return [*map(text_of, array)] if is_text else array
