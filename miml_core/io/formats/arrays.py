"""NumPy and HDF5 arrays: a file for each bag, an archive keyed by bag, or one array of all bags."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_unpacked
from miml_core.io.files import InputFile, in_zip, open_zip
from miml_core.io.findings import Findings
from miml_core.io.formats.base import BagFormat, Instances
from miml_core.io.guessing import Guess
from miml_core.io.names import keyword, quoted
from miml_core.io.tables.cells import Cells, NumberCells
from miml_core.io.tables.table import LABEL_PREFIX, Table

_FEATURES = re.compile(r"feat(ure)?s?|embed(ding)?s?|instances|bags|vectors|patches|x|data")
_LABELS = re.compile(r"y|labels?|targets?")
_LABEL_NAMES = re.compile(r"(label|class)names|classes")
_IDS = re.compile(r"(bag|image)?ids|names|(file|image)(s|names|paths)|paths")
_NOT_FEATURES = re.compile(r".*(coord|position|location|label|index|indices).*|xy|y|targets?")
_MOST_FILES_OF_A_SET = 4


class Stack(NamedTuple):
    """The vectors of all bags, and a table of any ids and labels that are stored with them."""

    files: Sequence[InputFile]
    values: Any
    table: Table | None


def _read_bag(file: InputFile, findings: Findings) -> Instances:
    with _arrays(file) as arrays:
        values = _numbers(arrays[_chosen(arrays, findings)])
    # Models often leave an axis of length one in their output.
    values = np.atleast_2d(values.squeeze() if values.ndim > 2 else values)
    grid = grid_of(values.shape)
    return Instances(values.reshape(-1, values.shape[-1]).astype(np.float64), grid=grid)


def grid_of(shape: Sequence[int]) -> tuple[int, int] | None:
    """Give the rows and columns of a bag of this shape, if it has any."""
    if len(shape) < 3:
        return None
    if len(shape) > 3 or shape[0] > shape[1] == shape[2]:
        raise MIMLError(
            f"A bag has the shape {tuple(shape)}. Save it as instances × features, or as rows × "
            "columns × features, with the features last."
        )
    return shape[0], shape[1]


def _values(array: Any) -> Any:
    check_unpacked(8 * max(array.size, math.prod(getattr(array, "chunks", None) or ())))
    return np.asarray(array)


def _numbers(array: Any) -> Any:
    values = _values(array)
    if not values.size or values.dtype.kind not in "biuf":
        raise MIMLError(f"This is no table of numbers, instances by features: {values.shape}.")
    return values


@contextmanager
def _arrays(file: InputFile) -> Iterator[dict[str, Any]]:
    """Any fault within the block is put down to the file."""
    content = file.read()
    try:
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
    except MIMLError:
        raise
    except Exception as error:  # Damage surfaces in NumPy and h5py as almost any type.
        is_pickle = "pickle" in str(error)
        fault = "holds Python objects, which are never loaded" if is_pickle else "is damaged"
        raise MIMLError(f"This {fault}. Save a plain array of numbers in it.") from error


def _chosen(arrays: dict[str, Any], findings: Findings) -> str:
    if len(arrays) == 1 and not _NOT_FEATURES.fullmatch(keyword(only := next(iter(arrays)))):
        return only
    last = {name: keyword(name.rpartition("/")[2]) for name in arrays if arrays[name].ndim > 1}
    likely = [name for name in last if _FEATURES.fullmatch(last[name])]
    likely = likely or [name for name in last if not _NOT_FEATURES.fullmatch(last[name])]
    guess = Guess(likely, "It is not clear which array has the features.")
    return findings.settle("bags_variable", list(arrays), guess)


def _has_a_role(name: str) -> bool:
    return any(role.fullmatch(keyword(name)) for role in (_LABELS, _LABEL_NAMES, _IDS))


def with_archive_opened(files: Sequence[InputFile], findings: Findings) -> list[InputFile]:
    """If the only array file is an .npz keyed by bag, put its arrays in its place, as files."""
    arrays = [file for file in files if file.suffix in ARRAYS.suffixes]
    if len(arrays) != 1 or arrays[0].suffix != ".npz" or findings.options.bags_variable:
        return list(files)
    with findings.about(arrays[0].name):
        members = in_zip(arrays[0])
    names = [keyword(member.stem) for member in members]
    is_keyed = len(names) > 2 and not any(
        _FEATURES.fullmatch(name) or _has_a_role(name) or name == "coords" for name in names
    )
    return [*(file for file in files if file is not arrays[0]), *members] if is_keyed else [*files]


def whole_set_among(files: Sequence[InputFile]) -> list[InputFile]:
    """Give the only file of vectors, and after it any arrays of ids and labels; or else nothing."""
    arrays = [file for file in files if file.suffix in ARRAYS.suffixes]
    beside = [file for file in arrays if file.suffix == ".npy" and _has_a_role(file.stem)]
    vectors = [file for file in arrays if file not in beside]
    is_one = len(vectors) == 1 and len(arrays) <= _MOST_FILES_OF_A_SET
    is_other = is_one and vectors[0].suffix == ".npy" and _NOT_FEATURES.fullmatch(vectors[0].stem)
    return [*vectors, *beside] if is_one and not is_other else []


def read_stack(files: Sequence[InputFile], findings: Findings) -> Stack:
    with _arrays(files[0]) as arrays:
        values = _numbers(arrays[_chosen(arrays, findings)])
        others = {name: _values(one) for name, one in arrays.items() if _has_a_role(name)}
    for file in files[1:]:
        with findings.about(file.name), _arrays(file) as arrays:
            others[file.stem] = arrays["features"]
    if findings.options.labels_variable:
        labels = findings.given("labels_variable", list(others))
        others = {"labels": others.pop(str(labels)), **others}
    if values.ndim > 3:
        values = values.squeeze(tuple(n for n in range(1, values.ndim - 1) if values.shape[n] == 1))
    return Stack(files, values, _table_of(others, values) if values.ndim > 1 else None)


def _table_of(arrays: dict[str, Any], vectors: Any) -> Table | None:
    """Make a table of the ids, and of the labels: a matrix, or one class for each row."""
    ids, labels, names = (
        next((name for name in arrays if role.fullmatch(keyword(name))), None)
        for role in (_IDS, _LABELS, _LABEL_NAMES)
    )
    for name in filter(None, (ids, labels)):
        if (count := len(np.atleast_1d(arrays[name]))) != len(vectors) or arrays[name].ndim > 2:
            raise MIMLError(
                f"There are {len(vectors):,} rows of vectors, but {quoted(name)} has {count:,}. "
                "Give each row of vectors one."
            )
    columns = {"bag": Cells.of(_texts(arrays[ids]))} if ids else {}
    titles = _texts(arrays[names]) if names else []
    given = np.reshape(arrays[labels], (len(vectors), -1)) if labels else np.empty((0, 0))
    if given.shape[1] == 1:
        by_number = {str(number): title for number, title in enumerate(titles)}
        columns["labels"] = Cells.of([by_number.get(one, one) for one in _texts(given)])
    elif labels:
        titles = titles or [f"label{number + 1}" for number in range(given.shape[1])]
        if len(titles) != given.shape[1] or given.dtype.kind not in "biuf":
            raise MIMLError(
                f"{quoted(labels)} must hold 0 or 1 for each of {len(titles):,} labels."
            )
        for title, own in zip(titles, given.T.astype(np.float64), strict=True):
            columns[f"{LABEL_PREFIX}{title}"] = NumberCells(own)
    return Table.of(list(columns), list(columns.values())) if columns else None


def _texts(values: Any) -> list[str]:
    cells = np.ravel(values).tolist()
    return [
        one.decode(errors="replace") if isinstance(one, bytes) else str(one).removesuffix(".0")
        for one in cells
    ]


ARRAYS = BagFormat("feature file", (".npy", ".npz", ".h5", ".hdf5"), _read_bag)
