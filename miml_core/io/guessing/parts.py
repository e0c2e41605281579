"""Which files or folders are the training, validation and test parts of one set."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import ALWAYS_TRAINING

TRAIN, VALIDATION, TEST = "train", "validation", "test"
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


def _words(path: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower()))


def _parts_among(words: Iterable[str]) -> set[str]:
    starts = (re.sub("^(train|test).*", r"\1", word) for word in words)
    return {SPLIT_WORDS[word] for word in starts if word in SPLIT_WORDS}


def part_of(stem: str) -> str | None:
    """Give the part that a list is named for, as val2017 and autosplit_train are."""
    return SPLIT_WORDS.get(re.sub(r"^autosplit_|\d+$", "", stem.lower()))


def parts_of(paths: Sequence[str]) -> list[str] | None:
    """Each path's part, if the words in which they differ say so, and name several parts."""
    words = list(map(_words, paths))
    shared = set.intersection(*words)
    found = [_parts_among(own - shared) for own in words]
    parts = [one for own in found for one in own]
    return parts if all(len(own) == 1 for own in found) and len(set(parts)) > 1 else None


def tested_among(parts: Collection[str]) -> str:
    """The validation part is tested only where there is no test part."""
    return TEST if TEST in parts else VALIDATION


def folds_of(parts: Sequence[str]) -> Indices:
    return np.where(np.array(parts) == tested_among(parts), 0, ALWAYS_TRAINING)


def held_out(paths: Sequence[str]) -> str | None:
    """The tested one, if these are two paths that say which is which."""
    parts = parts_of(paths) if len(paths) == 2 else None
    return None if parts is None else paths[parts.index(tested_among(parts))]
