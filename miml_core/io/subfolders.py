"""Labels from the subfolders that bags lie in."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from miml_core.datasets.dataset import ALWAYS_TRAINING
from miml_core.io.guessing.marks import folder_separator, split_name
from miml_core.io.guessing.parts import SPLIT_WORDS, TEST, VALIDATION
from miml_core.io.join import Annotations
from miml_core.io.names import folded, listed
from miml_core.io.options import LABEL_SEPARATORS, option_name
from miml_core.io.report import PREVIEW_ROWS, show, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.bag_index import BagIndex

_MOST_FOLDERS_THAT_LOOK_LIKE_LABELS = 8


def from_subfolders(index: BagIndex, request: ReadRequest) -> Annotations | None:
    """Read each subfolder as a label, perhaps under train and test, if there are at least two."""
    noun, folds = index.noun, None
    folders = {id_: id_.split("/")[:-1] for id_ in index.ids if "/" in id_}
    tops = {folded(path[0]) for path in folders.values()}
    validation = sorted(top for top in tops if SPLIT_WORDS.get(top) == VALIDATION)
    if tops <= SPLIT_WORDS.keys() and len(validation) < len(tops):
        is_tested = [SPLIT_WORDS[folded(path[0])] == TEST for path in folders.values() if path[1:]]
        folds = np.where(is_tested, 0, ALWAYS_TRAINING)
        folders = {id_: path[1:] for id_, path in folders.items() if path[1:]}
        if validation:
            warn(f"The {noun}s under {listed(validation)} count as training {noun}s.")
    names = {folded(path[0]): path[0] for path in folders.values()}
    names = {key: name for key, name in names.items() if not key.startswith("unlabel")}
    if len(names) < 2:
        return None
    if deeper := sorted({"/".join(path) for path in folders.values() if path[1:]}):
        notice = f"Only the first folder is the label in {listed(deeper, 6)}."
        if noun == "photo":
            notice += f" If each is one bag of tiles, set {option_name('generator')} to tiles."
        warn(notice)
    elif noun == "photo" and len(names) > max(
        _MOST_FOLDERS_THAT_LOOK_LIKE_LABELS, len(folders) ** 0.5
    ):
        warn(
            f"Each of the {len(names):,} subfolders is read as a label. If they are bags, add a "
            "table with their names and labels."
        )
    guess = folder_separator([*names.values()])
    mark = LABEL_SEPARATORS[request.settle("label_separator", guess)] if guess.likely else ""
    lists = {key: split_name(name, mark) for key, name in names.items()}
    spellings = {folded(name): name for name in chain(*lists.values())}
    lists = {key: [spellings[folded(name)] for name in lists[key]] for key in lists}
    labels = {id_: lists.get(folded(path[0])) for id_, path in folders.items()}
    show((noun, "labels"), [(id_, "; ".join(labels[id_] or ())) for id_ in labels][:PREVIEW_ROWS])
    return replace(Annotations.of(labels, sorted(spellings.values(), key=folded)), folds=folds)


def merge_copies(annotations: Annotations, identities: Iterable[str], noun: str) -> Annotations:
    """Make one bag of a file that was copied into several subfolders to give it their labels."""
    matrix, kept = annotations.matrix.copy(), []
    originals: dict[tuple, int] = {}
    for row, identity in enumerate(identities):
        fold = None if annotations.folds is None else annotations.folds[row]
        original = originals.setdefault((identity, fold), row)
        # A copy that brings no new label is a bag of its own.
        if (matrix[row] <= matrix[original]).all() or not annotations.labelled[original]:
            kept.append(annotations.ids[row])
        else:
            matrix[original] |= matrix[row]
    if merged := [*compress(annotations.ids, (matrix != annotations.matrix).any(axis=1))]:
        warn(f"Copies in several subfolders count as one {noun}: {listed(merged, 6)}.")
    return replace(annotations, matrix=matrix).for_ids(kept)
