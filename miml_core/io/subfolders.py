"""Labels from the subfolders that bags lie in."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from miml_core.datasets.dataset import ALWAYS_TRAINING
from miml_core.io.findings import PREVIEW_ROWS, Findings
from miml_core.io.guessing.marks import folder_separator
from miml_core.io.guessing.parts import SPLIT_WORDS, TEST, VALIDATION
from miml_core.io.join import Annotations
from miml_core.io.names import folded, listed
from miml_core.io.options import LABEL_SEPARATORS, option_name
from miml_core.io.tables.bag_index import BagIndex

_MOST_FOLDERS_THAT_LOOK_LIKE_LABELS = 8


def from_subfolders(index: BagIndex, findings: Findings) -> Annotations | None:
    """One subfolder a label, perhaps under train and test. None if there are not two labels."""
    folders = {id_: id_.split("/")[:-1] for id_ in index.ids if "/" in id_}
    tops, noun, folds = {folded(parts[0]) for parts in folders.values()}, index.noun, {}
    if tops <= SPLIT_WORDS.keys() and any(SPLIT_WORDS[top] != VALIDATION for top in tops):
        part = {id_: SPLIT_WORDS[folded(parts[0])] for id_, parts in folders.items()}
        folds = {id_: 0 if own == TEST else ALWAYS_TRAINING for id_, own in part.items()}
        folders = {id_: parts[1:] for id_, parts in folders.items() if parts[1:]}
        if validation := sorted(top for top in tops if SPLIT_WORDS[top] == VALIDATION):
            findings.notice(f"The {noun}s under {listed(validation)} count as training {noun}s.")
    names = {folded(parts[0]): parts[0] for parts in folders.values()}
    names = {key: name for key, name in names.items() if not key.startswith("unlabel")}
    if len(names) < 2:
        return None
    as_tiles = f" If each is one bag of tiles, set {option_name('generator')} to tiles." * (
        noun == "photo"
    )
    if deeper := sorted({"/".join(parts) for parts in folders.values() if parts[1:]}):
        findings.notice(f"Only the first folder is the label in {listed(deeper, 6)}.{as_tiles}")
    elif (
        len(names) > _MOST_FOLDERS_THAT_LOOK_LIKE_LABELS
        and len(names) ** 2 > len(folders)
        and as_tiles
    ):
        findings.notice(
            f"Each of the {len(names):,} subfolders is read as a label. If they are bags, add a "
            "table with their names and labels."
        )
    mark = ""
    if (guess := folder_separator(list(names.values()))).likely != ["none"]:
        mark = LABEL_SEPARATORS[findings.settle("label_separator", list(LABEL_SEPARATORS), guess)]
    lists = {
        key: [one.strip() for one in (name.split(mark) if mark else [name]) if one.strip()]
        for key, name in names.items()
    }
    spellings = {folded(name): name for own in lists.values() for name in own}
    own = {id_: lists.get(folded(parts[0])) for id_, parts in folders.items()}
    labels = {
        id_: found and [spellings[folded(name)] for name in found] for id_, found in own.items()
    }
    shown = [(id_, "; ".join(found or ())) for id_, found in labels.items()]
    findings.preview = (noun, "labels"), shown[:PREVIEW_ROWS]
    labelling = Annotations.of(labels, [spellings[key] for key in sorted(spellings)])
    return replace(labelling, folds=np.array([folds[id_] for id_ in labels]) if folds else None)


def merge_copies(
    labelling: Annotations, identities: Mapping[str, str], noun: str, findings: Findings
) -> Annotations:
    """A file gets several labels by being copied into several subfolders."""
    labelling = labelling.for_ids(list(identities))
    folds = np.zeros(len(identities)) if labelling.folds is None else labelling.folds
    matrix, kept = labelling.matrix.copy(), []
    originals: dict[tuple[str, int], int] = {}
    for row, (id_, identity) in enumerate(identities.items()):
        original = originals.setdefault((identity, folds[row]), row)
        # A copy that brings no new label is a bag of its own.
        if (matrix[row] <= matrix[original]).all() or not labelling.labelled[original]:
            kept.append(id_)
        else:
            matrix[original] |= matrix[row]
    if merged := np.compress((matrix != labelling.matrix).any(axis=1), labelling.ids).tolist():
        findings.notice(f"Copies in several subfolders count as one {noun}: {listed(merged, 6)}.")
    return replace(labelling, matrix=matrix).for_ids(kept)
