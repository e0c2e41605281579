"""A bag's instances in a file of their own: NumPy or HDF5, as slide pipelines write them."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_unpacked
from miml_core.io.files import InputFile, open_zip
from miml_core.io.findings import Findings
from miml_core.io.formats.base import BagFormat, Instances
from miml_core.io.guessing import Guess
from miml_core.io.names import keyword

_FEATURES = re.compile(r"feat(ure)?s?|embed(ding)?s?|instances|x|data")
_NOT_FEATURES = re.compile(r".*(coord|position|location|label|index|indices).*|xy")


def _read(file: InputFile, findings: Findings) -> Instances:
    try:
        with _arrays(file) as arrays:
            array = arrays[_chosen(arrays, findings)]
            check_unpacked(8 * max(array.size, math.prod(getattr(array, "chunks", None) or ())))
            values = np.asarray(array)
    except MIMLError:
        raise
    except Exception as error:  # Damage surfaces in NumPy and h5py as almost any type.
        is_pickle = "pickle" in str(error)
        fault = "holds Python objects, which are never loaded" if is_pickle else "is damaged"
        raise MIMLError(f"This {fault}. Save a plain array of numbers in it.") from error
    # Models often leave an axis of length one in their output.
    values = np.atleast_2d(values.squeeze() if values.ndim > 2 else values)
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise MIMLError(f"This is no table of numbers, instances by features: {values.shape}.")
    return Instances(values.astype(np.float64))


@contextmanager
def _arrays(file: InputFile) -> Iterator[dict[str, Any]]:
    content = file.read()
    if file.suffix == ".npy":
        yield {"features": np.lib.format.read_array(BytesIO(content), allow_pickle=False)}
    elif file.suffix == ".npz":
        open_zip(content, ".npz")
        yield dict(np.load(BytesIO(content), allow_pickle=False))
    else:
        import h5py

        found: dict[str, Any] = {}
        with h5py.File(BytesIO(content), "r") as stored:
            # Links are not followed, and neither are data sets that lie in other files.
            stored.visititems(found.__setitem__)
            yield {
                name: one
                for name, one in found.items()
                if isinstance(one, h5py.Dataset) and not (one.external or one.is_virtual)
            }


def _chosen(arrays: dict[str, Any], findings: Findings) -> str:
    if len(arrays) == 1 and not _NOT_FEATURES.fullmatch(keyword(only := next(iter(arrays)))):
        return only
    last = {name: keyword(name.rpartition("/")[2]) for name in arrays if arrays[name].ndim > 1}
    likely = [name for name in last if _FEATURES.fullmatch(last[name])]
    likely = likely or [name for name in last if not _NOT_FEATURES.fullmatch(last[name])]
    guess = Guess(likely, "It is not clear which array has the features.")
    return findings.settle("bags_variable", list(arrays), guess)


ARRAYS = BagFormat("feature file", (".npy", ".npz", ".h5", ".hdf5"), _read)
