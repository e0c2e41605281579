"""MATLAB files: a cell array of bags and a label matrix, whatever they are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Bags, Floats
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset
from miml_core.io.facts import Annotations, Facts, label_sets
from miml_core.io.files import InputFile
from miml_core.io.formats.matlab.values import Variables, cell_array
from miml_core.io.formats.matlab.variables import (
    as_texts,
    is_cell,
    is_matrix,
    is_vector,
    load_variables,
    size_of,
)
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import named_like_groups
from miml_core.io.iterables import without
from miml_core.io.join import Parts, Source
from miml_core.io.metadata import metadata_line, parse_metadata_line
from miml_core.io.names import keyword, listed, numbered, quoted
from miml_core.io.options import ORIENTATIONS, option_name
from miml_core.io.report import show, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.roles import given_group, guessed_group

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
    show(("variable", "size"), [(path, size_of(variables[path])) for path in variables])
    is_ours = as_texts(variables.get("written_by")) == [_WRITER]
    bag_paths = _bag_variables(variables, request)
    counts = [variables[path].size for path in bag_paths]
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
    source = Source(file.stem, dict(zip(ids, bags, strict=True)), features, extras=extras)
    if request.like and not _named(variables, _LABELS):
        return source, Annotations({})
    label_paths, labels = _labels(variables, counts, is_ours, request)
    names = _names(variables, _LABEL_NAMES, labels.shape[1]) or numbered(labels.shape[1], "label")
    folds = variables.get("folds", [])
    if counts[1:] or not (is_matrix(folds) and len(as_texts(folds)) == len(ids)):
        folds = np.repeat([ALWAYS_TRAINING, 0][: len(counts)], counts)
    facts = map(
        Facts,
        label_sets(labels == 1, names, np.isnan(labels[:, 0])),
        folds.flat,
        _groups(variables, label_paths, len(ids), request),
    )
    return source, Annotations(
        dict(zip(ids, facts, strict=True)),
        names,
        single_label="keep" if is_ours else "",
        is_export=is_ours,
    )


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


def _bags(variables: Variables, paths: list[str], is_ours: bool, request: ReadRequest) -> Bags:
    cells = {
        f"{path}{{{number}}}": cell
        for path in paths
        for number, cell in enumerate(variables[path].flat, 1)
    }
    check_counts(bags=len(cells))
    for place, cell in cells.items():
        if not (is_matrix(cell) and cell.size):
            raise MIMLError(
                f"{place} is empty, or no matrix of real numbers. Correct or remove it."
            )
    bags = [*cells.values()]
    places = [*cells]
    widths = {*map(len, _name_lists(variables, _FEATURE_NAMES).values())}
    likely = _likely_orientations(
        bags, _role(paths[0]), {request.like.n_features} if request.like else widths
    )
    guess = Guess(
        ["rows"] if is_ours and "rows" in likely else likely,
        f"{places[0]} is {size_of(bags[0])}, and the bags' shapes do not tell which way they lie.",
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
    return bags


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
    variables: Variables, counts: list[int], is_ours: bool, request: ReadRequest
) -> tuple[list[str], Floats]:
    """Find the variables with the labels, and their matrix of (bags, labels)."""
    matrices = {path: _as_matrix(variables[path]) for path in variables}
    paths = [path for path in matrices if is_matrix(matrices[path]) and matrices[path].size]
    ways = {
        name: _as_labels([matrices[path] for path in name.split(_PAIR)], counts)
        for name in (_pairs(paths) if counts[1:] else paths)
    }
    fitting = [name for name in ways if ways[name]]
    wanted = (
        f"a matrix of all 0/1 or all ±1, with a row or a column for each of the {sum(counts):,} "
        "bags. An unlabelled bag has NaN for all its labels"
    )
    # A customary name that does not fit is chosen too, so that the error says what is wrong.
    likely = _named(fitting, _LABELS) or _named(ways, _LABELS) or fitting
    guess = Guess(likely, f"One variable must have the labels: {wanted}.")
    name = request.settle("labels_variable", guess, [*ways])
    paths = name.split(_PAIR)
    likely = [*ways[name]]
    first = matrices[paths[0]]
    if not likely:
        raise MIMLError(
            f"{paths[0]} is {size_of(first)} and holds {listed(np.unique(first), 6)}, but must "
            f"be {wanted}. Correct it, or set {option_name('labels_variable')}."
        )
    if likely[1:] and (is_ours or is_cell(variables[paths[0]])):
        likely = ["rows" if is_ours else "columns"]
    guess = Guess(likely, f"{name} is square, so either side could be the labels.")
    return paths, ways[name][request.settle("labels_in", guess, [*ways[name]])]


def _as_labels(matrices: list[np.ndarray], counts: list[int]) -> dict[str, Floats]:
    """Join matrices into one of (bags, labels), for each side of theirs that can be the labels."""
    ways = {}
    for way, parts in (("rows", [matrix.T for matrix in matrices]), ("columns", matrices)):
        if [*map(len, parts)] == counts and parts[0].shape[1] == parts[-1].shape[1]:
            labels = np.concatenate(parts, dtype=float)
            known = labels[~np.isnan(labels).all(axis=1)]
            if np.isin(known, (1, -1 if -1 in known else 0)).all():
                ways[way] = labels
    return ways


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
) -> list[str]:
    """Find the groups. Any variable with a name or a whole number per bag can hold them."""
    lists = _name_lists({path: variables[path] for path in without(variables, label_paths)}, ".*")
    fitting = [path for path in lists if len(lists[path]) == n_bags]
    paths = {_role(path): path for path in fitting}
    likely = [paths[name] for name in named_like_groups(paths)]
    path = fitting and (given_group(fitting, request) or guessed_group(likely, request))
    return lists[path] if path else [""] * n_bags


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
