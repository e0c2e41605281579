"""Ids and names that a format would not give back as they are."""

import re
from collections.abc import Callable

from miml_core.datasets.dataset import Dataset
from miml_core.io.formats.delimited import MAX_CELL_LENGTH
from miml_core.io.names import cleaned, quoted

Flaw = Callable[[str, str], str | None]
"""Given the kind of a name and the name, it says what keeps that out of a format, if anything."""

_ROOM_FOR_A_PREFIX = 10


def first_flaw(data: Dataset, flaw: Flaw) -> str | None:
    """Describe the first id or name of a set that has this flaw, if any has."""
    for kind, names in (
        ("bag id", data.bag_ids),
        ("label name", data.label_names),
        ("feature name", data.feature_names),
        ("group", data.groups or ()),
    ):
        for name in names:
            if problem := flaw(kind, name):
                return f"the {kind} {quoted(name)}, which {problem}"
    return None


def unicode_flaw(kind: str, name: str) -> str | None:
    if re.search("[\ud800-\udfff]", name):
        return "is not valid Unicode"
    return "holds a null character" if "\0" in name else None


def arff_flaw(kind: str, name: str) -> str | None:
    if kind == "label name" and re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", name):
        return "holds a control character that XML forbids"
    return unicode_flaw(kind, name)


def csv_flaw(kind: str, name: str) -> str | None:
    # A feature's header gets a prefix, which shields its start.
    cell = f"feature:{name}" if kind == "feature name" else name
    if not name and kind == "bag id":
        return "is empty"
    if cell != cell.strip():
        return "starts or ends with white space"
    if "\r" in name:
        return "holds a carriage return"
    if cleaned(cell) != cell:
        return "holds an invisible character, or an accent apart from its letter"
    if len(name) > MAX_CELL_LENGTH - _ROOM_FOR_A_PREFIX:
        return "is too long for a cell"
    return unicode_flaw(kind, name)
