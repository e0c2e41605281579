"""A small text file for each bag, which has the bag's name and lists its labels."""

import re
from collections import Counter
from contextlib import suppress
from posixpath import basename

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import Files, InputFile, at_place
from miml_core.io.formats.annotated import labels_by_file, parts_by_lists
from miml_core.io.formats.arrays import ARRAYS
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.formats.number_tables import NUMBER_TABLES
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.formats.sounds import SOUNDS
from miml_core.io.guessing.columns import is_labels_name
from miml_core.io.guessing.marks import split_name
from miml_core.io.iterables import first, grouped_by, without
from miml_core.io.names import folded, quoted
from miml_core.io.partners import twins
from miml_core.io.tables.table import Table

_LONGEST_NAME = 40
_FILES_TRIED = 20


def _names(file: InputFile) -> list[str]:
    with at_place(quoted(file.path)):
        names = split_name(re.sub("[,;|]", "\n", file.text()), "\n")
    for name in names:
        if len(name) > _LONGEST_NAME or "\t" in name:
            raise MIMLError(
                f"{quoted(file.path)} should list labels, but holds {quoted(name)}. Write one name "
                "a line, or remove the folder of labels and give a table."
            )
    return names


def _labelled(lists: Files, files: Files) -> dict[InputFile, str]:
    """Pair these with the files of one format, since a photo may have its vectors beside it."""
    formats = PHOTOS, SOUNDS, ARRAYS, DOCUMENTS, NUMBER_TABLES
    return first(twins(lists, format.among(without(files, lists))) for format in formats) or {}


def _recognize(files: Files) -> Files:
    """Pick a folder's files of one suffix, if they have twins and seem to hold labels."""
    stems = Counter(folded(file.stem) for file in files)
    lists = []
    kinds = grouped_by(lambda file: f"{file.folder}/{file.suffix}", LABEL_FILES.among(files))
    for alike in kinds.values():
        paired = [file for file in alike if stems[folded(file.stem)] > 1]
        if len(paired) > max(1, 0.8 * len(alike)) and (
            is_labels_name(basename(paired[0].folder)) or _names_recur(paired)
        ):
            lists += paired
    # Folders of very short texts may all look so, and then none has labels for another.
    return lists if lists and 2 * len(_labelled(lists, files)) > len(lists) else []


def _names_recur(files: Files) -> bool:
    with suppress(MIMLError):
        names = [name for file in files[:_FILES_TRIED] for name in _names(file)]
        return 0 < len({*names}) <= len(names) / 2
    return False


def _read(lists: Files, files: Files) -> Table:
    bags = _labelled(lists, files)
    labels = {bags.get(file, f"{file.path} (no such file)"): _names(file) for file in lists}
    return labels_by_file(labels, parts=parts_by_lists(labels, []))


LABEL_FILES = AnnotationFormat(
    (".txt", ".lab", ".key", ".keys", ".tags", ".labels"), "The label files", _recognize, _read
)
