"""NumPy and HDF5 arrays: a file for each bag, an archive keyed by bag, or one array of all bags."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import NamedTuple

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_unpacked
from miml_core.io.files import Files, InputFile, base_name, in_zip, open_zip, with_suffix
from miml_core.io.formats.base import BagFormat, Instances
from miml_core.io.guessing import Guess
from miml_core.io.iterables import first, without
from miml_core.io.names import keyword, name_test, numbered, quoted
from miml_core.io.report import about
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import Cells, NumberCells
from miml_core.io.tables.table import LABEL_PREFIX, Table

Arrays = dict[str, np.ndarray]
"""By name. Those of an HDF5 file are read only by `_values`."""

_is_features = name_test(r"feat(ure)?s?|embed(ding)?s?|instances|bags|vectors|patches|x|data")
_is_no_features = name_test(r".*(coord|position|location|label|index|indices).*|xy|y|targets?")
_is_ids = name_test(r"(bag|image)?ids|names|(file|image)(s|names|paths)|paths")
_is_labels = name_test(r"y|labels?|targets?")
_is_label_names = name_test(r"(label|class)names|classes")
_MOST_FILES_OF_A_SET = 4


class Stack(NamedTuple):
    """The vectors of all bags, and a table of any ids and labels that are stored with them."""

    files: Files
    values: np.ndarray
    table: Table | None


def _read_bag(file: InputFile, request: ReadRequest) -> Instances:
    with _arrays(file) as arrays:
        values = _features(arrays, request)
    # Models often leave an axis of length one in their output.
    values = np.atleast_2d(values.squeeze() if values.ndim > 2 else values)
    return Instances(values.reshape(-1, values.shape[-1]).astype(float), grid=grid_of(values.shape))


def grid_of(shape: Sequence[int]) -> tuple[int, int] | None:
    """Return the rows and columns of a bag of this shape, if it has any."""
    if len(shape) < 3:
        return None
    if len(shape) > 3 or shape[0] > shape[1] == shape[2]:
        raise MIMLError(
            f"A bag has the shape {tuple(shape)}. Save it as instances × features, or as rows × "
            "columns × features, with the features last."
        )
    return shape[0], shape[1]


def _values(array: np.ndarray) -> np.ndarray:
    check_unpacked(8 * max(array.size, math.prod(getattr(array, "chunks", None) or ())))
    return np.asarray(array)


@contextmanager
def _arrays(file: InputFile) -> Iterator[Arrays]:
    """Open a file's arrays. Any fault within the block is put down to the file."""
    content = BytesIO(file.read())
    try:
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
    except MIMLError:
        raise
    except Exception as error:  # Damage surfaces in NumPy and h5py as almost any type.
        is_pickle = "pickle" in str(error)
        fault = "holds Python objects, which are never loaded" if is_pickle else "is damaged"
        raise MIMLError(f"This {fault}. Save a plain array of numbers in it.") from error


def _features(arrays: Arrays, request: ReadRequest) -> np.ndarray:
    name = first(arrays)
    if not name or len(arrays) > 1 or _is_no_features(name):
        matrices = [name for name in arrays if arrays[name].ndim > 1]
        likely = [name for name in matrices if _is_features(base_name(name))]
        likely = likely or [name for name in matrices if not _is_no_features(base_name(name))]
        guess = Guess(likely, "It is not clear which array has the features.")
        name = request.settle("bags_variable", guess, [*arrays])
    values = _values(arrays[name])
    if not values.size or values.dtype.kind not in "biuf":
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
    if len(vectors) != 1 or len(beside) >= _MOST_FILES_OF_A_SET:
        return []
    is_other = vectors[0].suffix == ".npy" and _is_no_features(vectors[0].stem)
    return [] if is_other else vectors + beside


def read_stack(files: Files, request: ReadRequest) -> Stack:
    """Read the files that `whole_set_among` has listed."""
    with _arrays(files[0]) as arrays:
        values = _features(arrays, request)
        others = {name: _values(arrays[name]) for name in filter(_has_a_role, arrays)}
    for file in files[1:]:
        with about(file.name), _arrays(file) as arrays:
            others[file.stem] = arrays["features"]
    if labels := request.given("labels_variable", [*others]):
        others = {"labels": others.pop(labels), **others}
    if values.ndim > 3:
        values = values.squeeze(tuple(n for n in range(1, values.ndim - 1) if values.shape[n] == 1))
    return Stack(files, values, _table_of(others, len(values)) if values.ndim > 1 else None)


def _table_of(arrays: Arrays, n_rows: int) -> Table | None:
    """Make a table of the ids, and of the labels: a matrix, or one class for each row."""
    ids, labels, names = (
        first([*filter(test, arrays)]) for test in (_is_ids, _is_labels, _is_label_names)
    )
    for name in filter(None, (ids, labels)):
        count = len(np.atleast_1d(arrays[name]))
        if count != n_rows or arrays[name].ndim > 2:
            raise MIMLError(
                f"There are {n_rows:,} rows of vectors, but {quoted(name)} has {count:,}. "
                "Give each row of vectors one."
            )
    columns = {"bag": Cells.of(_texts(arrays[ids]))} if ids else {}
    titles = _texts(arrays[names]) if names else []
    if labels and arrays[labels].size == n_rows:
        by_number = {str(number): title for number, title in enumerate(titles)}
        columns["labels"] = Cells.of(by_number.get(cell, cell) for cell in _texts(arrays[labels]))
    elif labels:
        flags = arrays[labels].T
        titles = titles or numbered(len(flags), "label")
        if len(titles) != len(flags) or flags.dtype.kind not in "biuf":
            raise MIMLError(
                f"{quoted(labels)} must hold 0 or 1 for each of {len(titles):,} labels."
            )
        for title, column in zip(titles, flags.astype(float), strict=True):
            columns[LABEL_PREFIX + title] = NumberCells(column)
    return Table.of(columns, columns.values()) if columns else None


def _texts(values: np.ndarray) -> list[str]:
    return [
        cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell).removesuffix(".0")
        for cell in values.ravel().tolist()
    ]


ARRAYS = BagFormat((".npy", ".npz", ".h5", ".hdf5"), "feature file", _read_bag)
