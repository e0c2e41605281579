"""Which files or folders are the training, validation and test parts of one set."""

import re
from collections.abc import Sequence
from itertools import chain

TRAIN = "train"
VALIDATION = "validation"
TEST = "test"
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


def _words(path: str) -> set[str]:
    return {*re.findall("[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower())}


def _parts_among(words: set[str]) -> set[str]:
    starts = (re.sub("^(train|test).*", r"\1", word) for word in words)
    return {SPLIT_WORDS[word] for word in starts if word in SPLIT_WORDS}


def part_of(stem: str) -> str | None:
    """Return the part that a list is named for, as val2017 and autosplit_train are."""
    return SPLIT_WORDS.get(re.sub(r"^autosplit_|\d+$", "", stem.lower()))


def parts_of(paths: Sequence[str]) -> list[str] | None:
    """List each path's part, if the words in which they differ say so, and name several parts."""
    shared = set.intersection(*map(_words, paths))
    named = [_parts_among(_words(path) - shared) for path in paths]
    parts = [*chain(*named)]
    return parts if {*map(len, named)} == {1} and len({*parts}) > 1 else None


def are_tested(parts: Sequence[str]) -> list[bool]:
    """Tell which parts are tested. The validation part is, but only where there is no test part."""
    tested = TEST if TEST in parts else VALIDATION
    return [part == tested for part in parts]


def held_out(paths: Sequence[str]) -> str | None:
    """Return the tested one, if these are two paths that say which is which."""
    parts = len(paths) == 2 and parts_of(paths)
    return paths[are_tested(parts).index(True)] if parts else None
