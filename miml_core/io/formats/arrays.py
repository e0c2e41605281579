"""NumPy and HDF5 arrays: a file for each bag, an archive keyed by bag, or one array of all bags."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from posixpath import basename

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_unpacked
from miml_core.io.files import (
    Files,
    InputFile,
    if_damaged,
    in_zip,
    open_zip,
    with_suffix,
)
from miml_core.io.formats.base import BagFormat, Instances
from miml_core.io.guessing import Guess
from miml_core.io.iterables import first, without
from miml_core.io.names import keyword, name_test, numbered, quoted
from miml_core.io.report import about
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import cell_text
from miml_core.io.tables.table import LABEL_PREFIX, Table

Arrays = dict[str, np.ndarray]
"""By name. Those of an HDF5 file are read only by `_values`."""

_is_features = name_test(r"feat(ure)?s?|embed(ding)?s?|instances|bags|vectors|patches|x|data")
_is_no_features = name_test(r".*(coord|position|location|label|index|indices).*|xy|y|targets?")
_is_ids = name_test(r"(bag|image)?ids|names|(file|image)(s|names|paths)|paths")
_is_labels = name_test(r"y|labels?|targets?")
_is_label_names = name_test(r"(label|class)names|classes")


def _read_bag(file: InputFile, request: ReadRequest) -> Instances:
    with _arrays(file) as arrays:
        return Instances(np.atleast_2d(_as_bags(_features(arrays, request)[None])[0]))


def _as_bags(values: np.ndarray) -> np.ndarray:
    """Check an array whose rows are bags. Models often leave an axis of length one in those."""
    if values.ndim > 3:
        values = values.squeeze(tuple(n for n in range(1, values.ndim - 1) if values.shape[n] == 1))
    shape = values.shape[1:]
    if len(shape) > 3 or (len(shape) == 3 and shape[0] > shape[1] == shape[2]):
        raise MIMLError(
            f"A bag has the shape {shape}. Save it as instances × features, or as rows × columns × "
            "features, with the features last."
        )
    return values


def _values(array: np.ndarray) -> np.ndarray:
    check_unpacked(8 * max(array.size, math.prod(getattr(array, "chunks", None) or ())))
    return np.asarray(array)


@contextmanager
def _arrays(file: InputFile) -> Iterator[Arrays]:
    """Open a file's arrays. Any fault within the block is put down to the file."""
    fault = (
        "This is damaged, or holds Python objects, which are never loaded. Save a plain array of "
        "numbers in it."
    )
    with file.seekable() as content, if_damaged(fault):
        if file.suffix == ".npy":
            yield {"features": np.lib.format.read_array(content, allow_pickle=False)}
        elif file.suffix == ".npz":
            open_zip(content, ".npz")
            yield dict(np.lib.npyio.NpzFile(content, allow_pickle=False))
        else:
            import h5py

            nodes: dict[str, h5py.HLObject] = {}
            with h5py.File(content, "r") as stored:
                # Links are not followed, and neither are data sets that lie in other files.
                stored.visititems(nodes.__setitem__)
                yield {
                    name: node
                    for name, node in nodes.items()
                    if isinstance(node, h5py.Dataset) and not (node.external or node.is_virtual)
                }


def _features(arrays: Arrays, request: ReadRequest) -> np.ndarray:
    name = first(arrays)
    if not name or len(arrays) > 1 or _is_no_features(name):
        matrices = [name for name in arrays if arrays[name].ndim > 1]
        likely = [name for name in matrices if _is_features(basename(name))]
        likely = likely or [name for name in matrices if not _is_no_features(basename(name))]
        guess = Guess(likely, "It is not clear which array has the features.")
        name = request.settle("bags_variable", guess, [*arrays])
    values = _values(arrays[name])
    if not (values.size and values.ndim) or values.dtype.kind not in "biuf":
        raise MIMLError(f"This is no table of numbers, instances by features: {values.shape}.")
    return values


def _has_a_role(name: str) -> bool:
    return _is_ids(name) or _is_labels(name) or _is_label_names(name)


def with_archive_opened(files: Files, request: ReadRequest) -> Files:
    """If the only array file is an .npz keyed by bag, put its arrays in its place, as files."""
    arrays = ARRAYS.among(files)
    if len(arrays) != 1 or arrays[0].suffix != ".npz" or request.bags_variable:
        return files
    with about(arrays[0].name):
        members = in_zip(arrays[0])
    names = [keyword(member.stem) for member in members]
    is_keyed = len(names) > 2 and not any(
        _is_features(name) or _has_a_role(name) or name == "coords" for name in names
    )
    return [*without(files, arrays), *members] if is_keyed else files


def whole_set_among(files: Files) -> Files:
    """List the only file of vectors, and after it any arrays of ids and labels; or else nothing."""
    beside = [file for file in with_suffix(files, ".npy") if _has_a_role(file.stem)]
    vectors = without(ARRAYS.among(files), beside)
    if len(vectors) != 1:
        return []
    is_other = vectors[0].suffix == ".npy" and _is_no_features(vectors[0].stem)
    return [] if is_other else vectors + beside


def read_stack(files: Files, request: ReadRequest) -> tuple[np.ndarray, Table]:
    """Read the vectors that `whole_set_among` has found, and a table of any ids and labels."""
    with _arrays(files[0]) as arrays:
        values = _as_bags(_features(arrays, request))
        others = {name: _values(arrays[name]) for name in filter(_has_a_role, arrays)}
    for file in files[1:]:
        with about(file.name), _arrays(file) as arrays:
            others[file.stem] = arrays["features"]
    if request.labels_variable:
        others = {
            "labels": others[request.settle("labels_variable", Guess([]), [*others])],
            **others,
        }
    return values, _table_of(others, len(values))


def _table_of(arrays: Arrays, n_rows: int) -> Table:
    """Make a table of the ids, and of the labels: a matrix, or one class for each row."""
    ids, labels, names = (
        first([*filter(test, arrays)]) for test in (_is_ids, _is_labels, _is_label_names)
    )
    for name in filter(None, (ids, labels)):
        if arrays[name].shape[:1] != (n_rows,):
            raise MIMLError(
                f"There are {n_rows:,} rows of vectors, but {quoted(name)} has "
                f"{len(np.atleast_1d(arrays[name])):,}. Give each row of vectors one."
            )
    columns = {"bag": _texts(arrays[ids])} if ids else {}
    titles = _texts(arrays[names]) if names else []
    if labels and arrays[labels].size == n_rows:
        by_number = {str(number): title for number, title in enumerate(titles)}
        columns["labels"] = [by_number.get(cell, cell) for cell in _texts(arrays[labels])]
    elif labels:
        flags = arrays[labels].T
        titles = titles or numbered(len(flags), "label")
        if len(titles) != len(flags):
            raise MIMLError(
                f"{quoted(labels)} must hold 0 or 1 for each of {len(titles):,} labels."
            )
        for title, column in zip(titles, flags, strict=True):
            columns[LABEL_PREFIX + title] = _texts(column)
    if {*map(len, columns.values())} - {n_rows}:
        raise MIMLError("The ids must be one list, and the labels a list or a matrix.")
    return replace(Table.of_texts(columns), row_numbers=np.arange(n_rows) + 1)


def _texts(values: np.ndarray) -> list[str]:
    return [
        cell.decode(errors="replace") if isinstance(cell, bytes) else cell_text(cell)
        for cell in values.ravel().tolist()
    ]


ARRAYS = BagFormat((".npy", ".npz", ".h5", ".hdf5"), "feature file", _read_bag)
