"""MATLAB files: a cell array of bags and a label matrix, whatever they are called."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.datasets.dataset import Dataset, as_folds
from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.base import SetFormat
from miml_core.io.formats.matlab.budget import cell_array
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
from miml_core.io.join import MISSING_ADVICE, Annotations, Source
from miml_core.io.metadata import metadata_line, parse_metadata_line
from miml_core.io.names import keyword, listed, quoted
from miml_core.io.options import MISSING_CHOICES, ORIENTATIONS, option_name
from miml_core.io.tables.roles import GroupRole
from miml_core.io.train_test import as_split

Variables = dict[str, Any]

_WRITER = "miml-explorer"
_METADATA = "miml_explorer"
_PAIR = " + "
_BAGS = re.compile(r"bags?|x|data|instances|features?")
_LABELS = re.compile(r"(bag)?(targets?|labels?)|y")
_LABEL_NAMES = re.compile(r"(class|label|target)(es|s)?names?|classes")
_FEATURE_NAMES = re.compile(r"(feature|attribute)s?names?")
_BAG_IDS = re.compile(r"bag(id|name)s?|ids")


def _read(
    file: InputFile, _: Sequence[InputFile], findings: Findings
) -> tuple[Source, Annotations | None]:
    variables = load_variables(file.read())
    listing = [(name, *describe(value)) for name, value in variables.items()]
    findings.preview = (("variable", "kind", "size"), listing)
    is_ours = findings.is_our_export = findings.labels_are_declared = as_texts(
        variables.get("written_by")
    ) == [_WRITER]
    bag_paths = _bag_variables(variables, findings)
    counts = [variables[path].size for path in bag_paths]
    is_bare = findings.like is not None and not _named(list(variables), _LABELS)
    label_paths = [] if is_bare else _label_variables(variables, counts, findings)
    bags = _bags(variables, bag_paths, is_ours, findings)
    ids = _names(variables, _BAG_IDS, len(bags), findings) or [str(n + 1) for n in range(len(bags))]
    extras = _metadata(variables) | {
        "instance_labels": _instance_labels(variables) if is_ours else None
    }
    features = _names(variables, _FEATURE_NAMES, bags[0].shape[1], findings)
    source = Source(file.stem, ids, bags, features, extras=extras)
    if is_bare:
        return source, None
    labels = _labels(variables, label_paths, counts, is_ours, findings)
    is_unknown = np.isnan(labels)
    if (in_part := is_unknown.any(axis=1) & ~is_unknown.all(axis=1)).any():
        raise MIMLError(
            f"Some labels of bag {quoted(ids[in_part.argmax()])} are NaN. Make them 0 or 1, or "
            "make all of them NaN if the bag is unlabelled."
        )
    return source, Annotations(
        ids,
        labels == 1,
        _names(variables, _LABEL_NAMES, labels.shape[1], findings),
        ~is_unknown[:, 0],
        as_split(*counts) if len(counts) == 2 else _folds(variables, len(bags)),
        _groups(variables, label_paths, len(bags), findings),
    )


def _metadata(variables: Variables) -> dict[str, Any]:
    if _METADATA not in variables:
        return {}
    line = "".join(as_texts(variables[_METADATA]) or ())
    return parse_metadata_line(line, f"The variable {quoted(_METADATA)}")


def _role(path: str) -> str:
    """A variable's own name, without the part that says train or test."""
    return re.sub(r"(train|test)(ing)?", "", keyword(path.rpartition(".")[2]))


def _with_pairs(paths: Sequence[str]) -> list[str]:
    """The paths, preceded by each train/test pair among them as one candidate."""
    by_key = {path.lower(): path for path in paths}
    twins = ((path, by_key.get(path.lower().replace("train", "test"))) for path in paths)
    pairs = [(train, test) for train, test in twins if test and "train" in train.lower()]
    return [*map(_PAIR.join, pairs), *paths]


def _named(candidates: Sequence[str], customary: re.Pattern[str]) -> list[str]:
    return [name for name in candidates if customary.fullmatch(_role(name))]


def _bag_variables(variables: Variables, findings: Findings) -> list[str]:
    cells = [
        path
        for path, value in variables.items()
        if is_cell(value) and is_vector(value) and any(map(is_matrix, value.flat))
    ]
    if not cells:
        raise MIMLError(
            f"None of its variables ({listed(list(variables))}) is a cell array of bags. Save an "
            "N × 1 cell array with one instances × features matrix a bag."
        )
    candidates = _with_pairs(cells)
    paired = {path for name in candidates if _PAIR in name for path in name.split(_PAIR)}
    whole = [name for name in candidates if name not in paired]
    likely = _named(whole, _BAGS) or whole
    problem = "Several variables could be the bags."
    return findings.settle("bags_variable", candidates, Guess(likely, problem)).split(_PAIR)


def _as_label_matrix(value: Any) -> Any:
    """A matrix as it is, and a cell array with one vector a bag as a matrix; else None."""
    if is_cell(value) and is_vector(value):
        cells = list(value.flat)
        if all(
            is_matrix(cell) and is_vector(cell) and cell.size == cells[0].size for cell in cells
        ):
            return np.array([cell.ravel() for cell in cells])
    return value if is_matrix(value) and value.size else None


def _label_variables(variables: Variables, counts: list[int], findings: Findings) -> list[str]:
    matrices = {path: _as_label_matrix(value) for path, value in variables.items()}
    paths = [path for path, matrix in matrices.items() if matrix is not None]
    candidates = [name for name in _with_pairs(paths) if len(name.split(_PAIR)) == len(counts)]
    if not candidates:
        both = " for both the train and the test bags" if len(counts) == 2 else ""
        raise MIMLError(f"There is no label matrix{both}. Add one of 0/1 or ±1, bags × labels.")

    def fits(name: str) -> bool:
        parts = zip((matrices[path] for path in name.split(_PAIR)), counts, strict=True)
        return all(
            n in part.shape and np.isin(np.nan_to_num(part), (-1, 0, 1)).all() for part, n in parts
        )

    fitting = list(filter(fits, candidates))
    # A customary name that does not fit is chosen too, so that the error says what is wrong.
    likely = _named(fitting, _LABELS) or _named(candidates, _LABELS) or fitting
    problem = "Several variables could be the labels."
    if not likely:
        problem = f"No variable is a matrix of 0/1 or ±1 for {' + '.join(map(str, counts))} bags."
    return findings.settle("labels_variable", candidates, Guess(likely, problem)).split(_PAIR)


def _bags(variables: Variables, paths: list[str], is_ours: bool, findings: Findings) -> list[Any]:
    places = [f"{path}{{{at}}}" for path in paths for at in range(1, variables[path].size + 1)]
    bags = [bag for path in paths for bag in variables[path].flat]
    check_counts(bags=len(bags))
    for place, bag in zip(places, bags, strict=True):
        if not is_matrix(bag):
            raise MIMLError(f"{place} is not a matrix of real numbers. Make it one or remove it.")
        if not bag.size:
            raise MIMLError(f"{place} is an empty bag. Give it an instance or remove it.")
    widths = {findings.like.n_features} if findings.like else _lengths(variables, _FEATURE_NAMES)
    likely = _likely_orientations(bags, _role(paths[0]), widths)
    shape = describe(bags[0])[1]
    problem = f"{places[0]} is {shape}, and the bags' shapes do not tell which way they lie."
    likely = ["rows"] if is_ours and "rows" in likely else likely
    if findings.settle("instances_in", ORIENTATIONS, Guess(likely, problem)) == "columns":
        bags = [bag.T for bag in bags]
    width = Counter(bag.shape[1] for bag in bags).most_common(1)[0][0]
    check_counts(instances=sum(map(len, bags)), features=width)
    for place, bag in zip(places, checking(bags), strict=True):
        if bag.shape[1] != width:
            raise MIMLError(
                f"{place} has {bag.shape[1]} features, but other bags have {width}. Give every "
                "instance the same features."
            )
        if (faulty := np.isinf(bag) if findings.options.missing else ~np.isfinite(bag)).any():
            row, column = np.argwhere(faulty)[0]
            if is_gap := bool(np.isnan(bag[row, column])):
                findings.offer("missing", MISSING_CHOICES, None)
            raise MIMLError(
                f"{place}, instance {row + 1}, feature {column + 1} is {bag[row, column]}. Put a "
                f"finite number there or remove the instance{f', {MISSING_ADVICE}' * is_gap}."
            )
    return [np.ascontiguousarray(bag, np.float64) for bag in bags]


def _likely_orientations(bags: list[Any], role: str, n_feature_names: set[int]) -> list[str]:
    """The side that is the same in every bag counts the features."""
    (height, same_height), (width, same_width) = (
        Counter(bag.shape[axis] for bag in bags).most_common(1)[0] for axis in (0, 1)
    )
    if same_width > same_height:
        return ["rows"]
    if same_height > same_width:
        # If just one bag differs in width, it may be a faulty bag with instances in rows: ask.
        return list(ORIENTATIONS) if same_width == len(bags) - 1 >= 4 else ["columns"]
    if (width in n_feature_names) != (height in n_feature_names):
        return ["rows" if width in n_feature_names else "columns"]
    # Most files copy the LAMDA group's layout: `bags`, in rows, with fewer instances than features.
    is_customary = role == "bags" and height < width
    is_ragged = same_width < len(bags)
    return ["rows"] if is_customary or is_ragged or height == 1 else list(ORIENTATIONS)


def _labels(
    variables: Variables, paths: list[str], counts: list[int], is_ours: bool, findings: Findings
) -> Floats:
    matrices = [_as_label_matrix(variables[path]) for path in paths]
    for path, matrix in zip(paths, matrices, strict=True):
        _check_flags(path, matrix)

    def fits(bag_axis: int) -> bool:
        same_labels = len({matrix.shape[1 - bag_axis] for matrix in matrices}) == 1
        return same_labels and [matrix.shape[bag_axis] for matrix in matrices] == counts

    possible = [way for way, bag_axis in (("rows", 1), ("columns", 0)) if fits(bag_axis)]
    likely = possible
    if len(possible) == 2 and (is_ours or is_cell(variables[paths[0]])):
        likely = ["rows" if is_ours else "columns"]
    shapes = " and ".join(f"{p} is {describe(m)[1]}" for p, m in zip(paths, matrices, strict=True))
    problem = f"{shapes}, so either side could be the labels."
    way = findings.settle("labels_in", ORIENTATIONS, Guess(likely, problem)) if possible else None
    if way not in possible:
        option = option_name("labels_in" if possible else "labels_variable")
        raise MIMLError(
            f"{shapes}, which does not fit {' and '.join(map(str, counts))} bags. Give every bag "
            f"its labels, or change {option}."
        )
    return np.concatenate(
        [matrix.T if way == "rows" else matrix for matrix in matrices], dtype=float
    )


def _check_flags(path: str, matrix: Any) -> None:
    absent = -1 if (matrix == -1).sum() > (matrix == 0).sum() else 0
    if (odd := (matrix != 1) & (matrix != absent) & ~np.isnan(matrix)).any():
        row, column = np.argwhere(odd)[0]
        raise MIMLError(
            f"{path}({row + 1}, {column + 1}) is {matrix[row, column]}, but labels must be all 0/1 "
            f"or all ±1. Correct it, or set {option_name('labels_variable')}."
        )


def _name_lists(variables: Variables, customary: re.Pattern[str]) -> dict[str, list[str]]:
    found = {path: as_texts(variables[path]) for path in _named(list(variables), customary)}
    lists = {path: names for path, names in found.items() if names}
    for pair in _with_pairs(list(lists))[: -len(lists) or None]:
        train, test = (lists.pop(path, []) for path in pair.split(_PAIR))
        lists[pair] = train if train == test else train + test
    return lists


def _lengths(variables: Variables, customary: re.Pattern[str]) -> set[int]:
    return set(map(len, _name_lists(variables, customary).values()))


def _names(
    variables: Variables, customary: re.Pattern[str], count: int, findings: Findings
) -> list[str]:
    for path, names in _name_lists(variables, customary).items():
        if len(set(names)) == len(names) == count:
            return names
        findings.notice(f"Left out {quoted(path)}, which does not hold {count} distinct names.")
    return []


def _folds(variables: Variables, n_bags: int) -> Indices | None:
    numbers = as_texts(variables["folds"]) if is_matrix(variables.get("folds")) else None
    return as_folds(variables["folds"].ravel()) if numbers and len(numbers) == n_bags else None


def _groups(
    variables: Variables, label_paths: list[str], n_bags: int, findings: Findings
) -> list[str] | None:
    """Any variable with a name or a whole number per bag can serve as the group column."""
    others = {path: value for path, value in variables.items() if path not in label_paths}
    lists = _name_lists(others, re.compile(".*"))
    fitting = {path: names for path, names in lists.items() if len(names) == n_bags}
    if not fitting:
        return None
    role, paths = GroupRole(list(fitting), findings), {_role(path): path for path in fitting}
    role.settle([paths[name] for name in named_like_groups(list(paths))])
    return None if role.column is None else fitting[role.column]


def _instance_labels(variables: Variables) -> list[Bools] | None:
    cells = variables.get("instance_labels")
    if cells is None or not is_cell(cells) or not all(map(is_matrix, cells.flat)):
        return None
    return [cell == 1 for cell in cells.flat]


def write_matlab(data: Dataset, file: BinaryIO) -> None:
    """In the layout of LAMDA's files, which their MATLAB code expects. NaN is unknown."""
    from scipy.io import savemat

    def column(values: Sequence[Any]) -> Any:
        return cell_array(values, (len(values), 1))

    variables: Variables = {
        "bags": column(data.bags),
        "targets": np.where(data.labelled, np.where(data.labels.T, 1.0, -1.0), np.nan),
        "class_name": column(data.label_names),
        "feature_names": column(data.feature_names),
        "bag_ids": column(data.bag_ids),
        "written_by": _WRITER,
        _METADATA: metadata_line(data),
    }
    if data.folds is not None:
        variables["folds"] = data.folds.astype(np.float64)
    if data.groups is not None:
        variables["groups"] = column(data.groups)
    if data.instance_labels is not None:
        variables["instance_labels"] = column(data.instance_labels)
    savemat(file, variables, do_compression=True, oned_as="column")


MATLAB = SetFormat((".mat",), _read)
