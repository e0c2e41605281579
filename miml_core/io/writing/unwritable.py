"""Ids and names that a format would not give back as they are."""

import re
from collections.abc import Callable, Iterator

from miml_core.datasets.dataset import Dataset
from miml_core.io.formats.delimited import MAX_CELL_LENGTH
from miml_core.io.names import cleaned, quoted

Flaw = Callable[[str, str], str | None]
"""Given the kind of a name and the name: what keeps it out of a format, if anything."""

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ROOM_FOR_A_PREFIX = 10


def first_flaw(data: Dataset, flaw: Flaw) -> str | None:
    for kind, name in _names(data):
        found = flaw(kind, name)
        if found:
            return f"the {kind} {quoted(name)}, which {found}"
    return None


def _names(data: Dataset) -> Iterator[tuple[str, str]]:
    for kind, names in (
        ("bag id", data.bag_ids),
        ("label name", data.label_names),
        ("feature name", data.feature_names),
        ("group", dict.fromkeys(data.groups or ())),
    ):
        yield from ((kind, name) for name in names)


def native_flaw(kind: str, name: str) -> str | None:
    # NumPy pads its strings with these.
    return "ends in a null character" if kind == "group" and name.endswith("\0") else None


def _unicode_flaw(name: str) -> str | None:
    if _HALF_CHARACTER.search(name):
        return "is not valid Unicode"
    return "holds a null character" if "\0" in name else None


def matlab_flaw(kind: str, name: str) -> str | None:
    return _unicode_flaw(name)


def arff_flaw(kind: str, name: str) -> str | None:
    if kind == "label name" and _NOT_IN_XML.search(name):
        return "holds a control character that XML forbids"
    return _unicode_flaw(name)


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
    return _unicode_flaw(name)
