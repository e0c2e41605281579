"""Labels from the subfolders that bags lie in."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from miml_core.datasets.dataset import ALWAYS_TRAINING
from miml_core.io.facts import Annotations, Facts
from miml_core.io.guessing.marks import folder_separator, split_name
from miml_core.io.guessing.parts import SPLIT_WORDS, TEST, VALIDATION
from miml_core.io.iterables import unique
from miml_core.io.names import folded, listed
from miml_core.io.options import LABEL_SEPARATORS, option_name
from miml_core.io.report import warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.bag_index import BagIndex

_MOST_FOLDERS_THAT_LOOK_LIKE_LABELS = 8


def from_subfolders(index: BagIndex, request: ReadRequest) -> Annotations | None:
    """Read each subfolder as a label, perhaps under train and test, if there are at least two."""
    paths = {id_: id_.split("/")[:-1] for id_ in index.ids if "/" in id_}
    parts = {id_: SPLIT_WORDS.get(folded(path[0])) for id_, path in paths.items()}
    is_split = all(parts.values()) and {*parts.values()} != {VALIDATION}
    if is_split:
        paths = {id_: path[1:] for id_, path in paths.items() if path[1:]}
    folders = unique(
        path[0] for path in paths.values() if not folded(path[0]).startswith("unlabel")
    )
    n_folders = len({*map(folded, folders)})
    if n_folders < 2:
        return None
    if is_split and VALIDATION in parts.values():
        warn(f"The {index.noun}s in the validation folder count as training {index.noun}s.")
    are_many = n_folders > max(_MOST_FOLDERS_THAT_LOOK_LIKE_LABELS, len(paths) ** 0.5)
    if are_many or any(path[1:] for path in paths.values()):
        warn(
            f"The {n_folders:,} subfolders {listed(folders, 4)} are read as the labels, and any "
            "folders within them are not. If each folder is one bag of tiles, add a table with "
            f"their names and labels, or set {option_name('generator')} to tiles."
        )
    guess = folder_separator(folders)
    mark = LABEL_SEPARATORS[request.settle("label_separator", guess)] if guess.likely else ""
    lists = {folder: split_name(folder, mark) for folder in folders}
    spelled = {folded(name): name for name in chain(*lists.values())}
    labels = {
        folder: frozenset(spelled[folded(name)] for name in lists[folder]) for folder in lists
    }
    bags = {
        id_: Facts(labels.get(path[0]), 0 if is_split and parts[id_] == TEST else ALWAYS_TRAINING)
        for id_, path in paths.items()
    }
    return Annotations(bags, sorted(spelled.values(), key=folded))


def merge_copies(annotations: Annotations, identities: Mapping[str, str], noun: str) -> Annotations:
    """Make one bag of a file that was copied into several subfolders to give it their labels."""
    bags: dict[str, Facts] = {}
    originals: dict[tuple, str] = {}
    for id_, identity in identities.items():
        facts = annotations[id_]
        original = originals.setdefault((identity, facts.fold), id_)
        known = bags.get(original, facts).labels
        if known and facts.labels and facts.labels - known:
            bags[original] = replace(facts, labels=known | facts.labels)
        else:  # a copy that brings no new label is a bag of its own
            bags[id_] = facts
    if merged := [id_ for id_ in bags if bags[id_] != annotations[id_]]:
        warn(f"Copies in several subfolders count as one {noun}: {listed(merged, 6)}.")
    return replace(annotations, bags=bags)
