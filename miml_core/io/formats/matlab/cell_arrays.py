"""MATLAB files: a cell array of bags and a label matrix, whatever they are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Bags, Floats
from miml_core.datasets.dataset import Dataset, as_folds
from miml_core.io.files import InputFile
from miml_core.io.formats.matlab.budget import Variables, cell_array
from miml_core.io.formats.matlab.variables import (
    as_texts,
    describe,
    is_cell,
    is_matrix,
    is_vector,
    load_variables,
)
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import named_like_groups
from miml_core.io.iterables import without
from miml_core.io.join import Annotations, Parts, Source
from miml_core.io.metadata import metadata_line, parse_metadata_line
from miml_core.io.names import keyword, listed, numbered, quoted
from miml_core.io.options import ORIENTATIONS, option_name
from miml_core.io.report import show, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.roles import group_column
from miml_core.io.train_test import as_split

_WRITER = "miml-explorer"
_METADATA = "miml_explorer"
_PAIR = " + "
# The customary names of variables.
_BAGS = r"bags?|x|data|instances|features?"
_LABELS = r"(bag)?(targets?|labels?)|y"
_LABEL_NAMES = r"(class|label|target)(es|s)?names?|classes"
_FEATURE_NAMES = r"(feature|attribute)s?names?"
_BAG_IDS = r"bag(id|name)s?|ids"


def read_matlab(file: InputFile, _: object, request: ReadRequest) -> Parts:
    """Read a MATLAB file. Variables called train and test are joined, and keep their split."""
    variables = load_variables(file.read())
    show(("variable", "kind", "size"), [(path, *describe(variables[path])) for path in variables])
    is_ours = as_texts(variables.get("written_by")) == [_WRITER]
    bag_paths = _bag_variables(variables, request)
    counts = [variables[path].size for path in bag_paths]
    is_bare = request.like and not _named(variables, _LABELS)
    label_paths = [] if is_bare else _label_variables(variables, counts, request)
    bags = _bags(variables, bag_paths, is_ours, request)
    ids = _names(variables, _BAG_IDS, len(bags)) or numbered(len(bags))
    extras = {}
    if _METADATA in variables:
        line = "".join(as_texts(variables[_METADATA]))
        extras = parse_metadata_line(line, f"The variable {quoted(_METADATA)}")
    truth = variables.get("instance_labels")
    if is_ours and is_cell(truth) and all(map(is_matrix, truth.flat)):
        extras["instance_labels"] = [cell == 1 for cell in truth.flat]
    features = _names(variables, _FEATURE_NAMES, bags[0].shape[1])
    annotations = Annotations.unknown(ids)
    if label_paths:
        labels = _labels(variables, label_paths, counts, is_ours, request)
        is_unknown = np.isnan(labels)
        for bag in np.flatnonzero(is_unknown.any(axis=1) & ~is_unknown.all(axis=1)):
            raise MIMLError(
                f"Some labels of bag {quoted(ids[bag])} are NaN. Make them 0 or 1, or make all of "
                "them NaN if the bag is unlabelled."
            )
        folds = variables.get("folds", [])
        has_folds = is_matrix(folds) and len(as_texts(folds)) == len(ids)
        annotations = Annotations(
            ids,
            labels == 1,
            _names(variables, _LABEL_NAMES, labels.shape[1]),
            ~is_unknown[:, 0],
            as_split(*counts) if counts[1:] else as_folds(folds.ravel() if has_folds else []),
            _groups(variables, label_paths, len(ids), request),
        )
    source = Source(file.stem, ids, bags, features, extras=extras)
    return source, replace(annotations, is_export=is_ours, are_declared=is_ours)


def _role(path: str) -> str:
    """Return a variable's own name, without the part that says train or test."""
    return re.sub(r"(train|test)(ing)?", "", keyword(path.rpartition(".")[2]))


def _pairs(paths: Sequence[str]) -> list[str]:
    """List each train/test pair among these paths under one name."""
    by_key = {path.lower(): path for path in paths}
    return [
        path + _PAIR + test
        for path in paths
        if "train" in path.lower() and (test := by_key.get(path.lower().replace("train", "test")))
    ]


def _named(paths: Iterable[str], customary: str) -> list[str]:
    return [path for path in paths if re.fullmatch(customary, _role(path))]


def _bag_variables(variables: Variables, request: ReadRequest) -> list[str]:
    cells = [
        path
        for path, value in variables.items()
        if is_cell(value) and is_vector(value) and any(map(is_matrix, value.flat))
    ]
    if not cells:
        raise MIMLError(
            f"None of its variables ({listed(variables)}) is a cell array of bags. Save an "
            "N × 1 cell array with one instances × features matrix a bag."
        )
    pairs = _pairs(cells)
    whole = pairs + without(cells, _PAIR.join(pairs).split(_PAIR))
    guess = Guess(_named(whole, _BAGS) or whole, "Several variables could be the bags.")
    return request.settle("bags_variable", guess, pairs + cells).split(_PAIR)


def _as_matrix(value: np.ndarray) -> np.ndarray:
    """Make a matrix of a cell array with one vector a bag. Anything else stays as it is."""
    if is_cell(value) and is_vector(value):
        cells = [*value.flat]
        if all(
            is_matrix(cell) and is_vector(cell) and cell.size == cells[0].size for cell in cells
        ):
            return np.array([cell.ravel() for cell in cells])
    return value


def _label_variables(variables: Variables, counts: list[int], request: ReadRequest) -> list[str]:
    matrices = {path: _as_matrix(variables[path]) for path in variables}
    paths = [path for path, matrix in matrices.items() if is_matrix(matrix) and matrix.size]
    candidates = _pairs(paths) if counts[1:] else paths
    if not candidates:
        both = " for both the train and the test bags" if counts[1:] else ""
        raise MIMLError(f"There is no label matrix{both}. Add one of 0/1 or ±1, bags × labels.")
    fitting = [
        name
        for name in candidates
        if all(
            count in matrices[path].shape
            and np.isin(np.nan_to_num(matrices[path]), (-1, 0, 1)).all()
            for path, count in zip(name.split(_PAIR), counts, strict=True)
        )
    ]
    # A customary name that does not fit is chosen too, so that the error says what is wrong.
    likely = _named(fitting, _LABELS) or _named(candidates, _LABELS) or fitting
    problem = "Several variables could be the labels."
    if not likely:
        problem = f"No variable is a matrix of 0/1 or ±1 for {' + '.join(map(str, counts))} bags."
    return request.settle("labels_variable", Guess(likely, problem), candidates).split(_PAIR)


def _bags(variables: Variables, paths: list[str], is_ours: bool, request: ReadRequest) -> Bags:
    cells = {
        f"{path}{{{number}}}": cell
        for path in paths
        for number, cell in enumerate(variables[path].flat, 1)
    }
    check_counts(bags=len(cells))
    for place, cell in cells.items():
        if not is_matrix(cell):
            raise MIMLError(f"{place} is not a matrix of real numbers. Make it one or remove it.")
        if not cell.size:
            raise MIMLError(f"{place} is an empty bag. Give it an instance or remove it.")
    bags, places = [*cells.values()], [*cells]
    widths = {*map(len, _name_lists(variables, _FEATURE_NAMES).values())}
    likely = _likely_orientations(
        bags, _role(paths[0]), {request.like.n_features} if request.like else widths
    )
    guess = Guess(
        ["rows"] if is_ours and "rows" in likely else likely,
        f"{places[0]} is {describe(bags[0])[1]}, and the bags' shapes do not tell which way they "
        "lie.",
    )
    if request.settle("instances_in", guess) == "columns":
        bags = [bag.T for bag in bags]
    width, _ = _usual_length(bags, 1)
    check_counts(instances=sum(map(len, bags)), features=width)
    for place, bag in zip(places, bags, strict=True):
        if bag.shape[1] != width:
            raise MIMLError(
                f"{place} has {bag.shape[1]} features, but other bags have {width}. Give every "
                "instance the same features."
            )
    return [np.ascontiguousarray(bag, float) for bag in checking(bags)]


def _usual_length(bags: Bags, axis: int) -> tuple[int, int]:
    """Return the length that most bags have along an axis, and how many have it."""
    return Counter(bag.shape[axis] for bag in bags).most_common(1)[0]


def _likely_orientations(bags: Bags, role: str, known_widths: set[int]) -> Sequence[str]:
    """Guess how the instances lie. The side that is the same in every bag counts the features."""
    (height, same_height), (width, same_width) = _usual_length(bags, 0), _usual_length(bags, 1)
    if same_width > same_height:
        return ["rows"]
    if same_height > same_width:
        # If just one bag differs in width, it may be a faulty bag with instances in rows: ask.
        return ORIENTATIONS if same_width == len(bags) - 1 >= 4 else ["columns"]
    if (width in known_widths) != (height in known_widths):
        return ["rows" if width in known_widths else "columns"]
    # Most files copy the LAMDA group's layout: `bags`, in rows, with fewer instances than features.
    is_customary = role == "bags" and height < width
    return ["rows"] if is_customary or same_width < len(bags) or height == 1 else ORIENTATIONS


def _labels(
    variables: Variables, paths: list[str], counts: list[int], is_ours: bool, request: ReadRequest
) -> Floats:
    matrices = {path: _as_matrix(variables[path]) for path in paths}
    for path, matrix in matrices.items():
        absent = -1 if (matrix == -1).sum() > (matrix == 0).sum() else 0
        for row, column in np.argwhere((matrix != 1) & (matrix != absent) & ~np.isnan(matrix)):
            raise MIMLError(
                f"{path}({row + 1}, {column + 1}) is {matrix[row, column]}, but labels must be all "
                f"0/1 or all ±1. Correct it, or set {option_name('labels_variable')}."
            )
    turned = {"rows": [matrix.T for matrix in matrices.values()], "columns": [*matrices.values()]}
    likely = possible = [
        way
        for way, parts in turned.items()
        if [*map(len, parts)] == counts and parts[0].shape[1] == parts[-1].shape[1]
    ]
    if len(possible) == 2 and (is_ours or is_cell(variables[paths[0]])):
        likely = ["rows" if is_ours else "columns"]
    shapes = " and ".join(f"{path} is {describe(matrices[path])[1]}" for path in paths)
    guess = Guess(likely, f"{shapes}, so either side could be the labels.")
    way = request.settle("labels_in", guess) if possible else ""
    if way not in possible:
        option = option_name("labels_in" if possible else "labels_variable")
        raise MIMLError(
            f"{shapes}, which does not fit {' and '.join(map(str, counts))} bags. Give every bag "
            f"its labels, or change {option}."
        )
    return np.concatenate(turned[way], dtype=float)


def _name_lists(variables: Variables, customary: str) -> dict[str, list[str]]:
    lists = {
        path: names for path in _named(variables, customary) if (names := as_texts(variables[path]))
    }
    for pair in _pairs([*lists]):
        train, test = (lists.pop(path, []) for path in pair.split(_PAIR))
        lists[pair] = train if train == test else train + test
    return lists


def _names(variables: Variables, customary: str, count: int) -> list[str]:
    for path, names in _name_lists(variables, customary).items():
        if len({*names}) == len(names) == count:
            return names
        warn(f"Left out {quoted(path)}, which does not hold {count} distinct names.")
    return []


def _groups(
    variables: Variables, label_paths: list[str], n_bags: int, request: ReadRequest
) -> list[str] | None:
    """Find the groups. Any variable with a name or a whole number per bag can hold them."""
    lists = _name_lists({path: variables[path] for path in without(variables, label_paths)}, ".*")
    fitting = [path for path in lists if len(lists[path]) == n_bags]
    if not fitting:
        return None
    paths = {_role(path): path for path in fitting}
    path = group_column(fitting, request, [paths[name] for name in named_like_groups(paths)])
    return lists[path] if path else None


def write_matlab(data: Dataset, file: BinaryIO) -> None:
    """Write a set in the layout of LAMDA's files, which their MATLAB code expects."""
    from scipy.io import savemat

    lists = {
        "bags": data.bags,
        "class_name": data.label_names,
        "feature_names": data.feature_names,
        "bag_ids": data.bag_ids,
        "groups": data.groups,
        "instance_labels": data.instance_labels,
    }
    variables: Variables = {
        **{name: cell_array(cells, (-1, 1)) for name, cells in lists.items() if cells is not None},
        "targets": np.where(data.labelled, np.where(data.labels.T, 1.0, -1.0), np.nan),
        "written_by": _WRITER,
        _METADATA: metadata_line(data),
    }
    if data.folds is not None:
        variables["folds"] = data.folds.astype(float)
    savemat(file, variables, do_compression=True, oned_as="column")
