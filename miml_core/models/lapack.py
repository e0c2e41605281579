"""Three LAPACK routines that let other threads run meanwhile, which SciPy's own wrappers do not.

Matrices are in Fortran order, and factors are upper triangles.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import cython_lapack

from miml_core.datasets.bags import Floats, Indices


@cache
def _routine(name: str) -> Callable[..., None]:
    capsule = cython_lapack.__pyx_capi__[name]
    function = ctypes.PYFUNCTYPE
    signature = function(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    address = function(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.CFUNCTYPE(None)(address(capsule, signature(capsule)))


def _whole(value: int = 0) -> "ctypes._CArgObject":
    return ctypes.byref(ctypes.c_int(value))


def _data(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def pivoted_cholesky(matrix: Floats, least_pivot: float) -> tuple[Floats, Indices, int]:
    """The factor, the order of its rows, and the rank. The matrix may be overwritten."""
    factor, n, rank = np.asfortranarray(matrix, np.float64), len(matrix), ctypes.c_int()
    order, scratch, least = np.empty(n, np.intc), np.empty(2 * n), ctypes.c_double(least_pivot)
    _routine("dpstrf")(
        *(b"U", _whole(n), _data(factor), _whole(n), _data(order)),
        *(ctypes.byref(rank), ctypes.byref(least), _data(scratch), _whole()),
    )
    return factor, order.astype(np.intp) - 1, rank.value


def solved(factor: Floats, columns: Floats, *, both_ways: bool) -> Floats:
    """The inverse of UᵀU, or of U alone, times `columns`. U is the factor's first corner."""
    factor, found = np.asfortranarray(factor), np.array(columns, np.float64, order="F")
    (n, count), lead = found.shape, len(factor)
    routine, flags = ("dpotrs", [b"U"]) if both_ways else ("dtrtrs", [b"U", b"N", b"N"])
    if found.size:
        sizes = _whole(n), _whole(count), _data(factor), _whole(lead), _data(found), _whole(n)
        _routine(routine)(*flags, *sizes, _whole())
    return found
