"""A small text file for each bag, which has the bag's name and lists its labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.annotated import parts_by_folder, twins
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.guessing.columns import LABELS_NAME
from miml_core.io.names import folded, keyword
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table

_SUFFIXES = (".txt", ".lab", ".key", ".keys", ".tags", ".labels")
_LONGEST_NAME, _FILES_TRIED = 40, 20


def _names(file: InputFile) -> list[str]:
    return [name.strip() for name in re.split(r"[\n,;|]", file.text()) if name.strip()]


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    """Those of one folder and suffix, if they have twins and hold short names that recur."""
    kinds, found = defaultdict(list), []
    for file in files:
        kinds[file.folder, file.suffix].append(file)
    stems = Counter(folded(file.stem) for file in files)
    for (folder, suffix), own in kinds.items():
        paired = [file for file in own if stems[folded(file.stem)] > 1]
        if suffix in _SUFFIXES and len(paired) > max(1, 0.8 * len(own)):
            with suppress(MIMLError):
                names = [name for file in paired[:_FILES_TRIED] for name in _names(file)]
                is_called_so = LABELS_NAME.fullmatch(keyword(folder.rpartition("/")[2]))
                are_short = all(len(name) <= _LONGEST_NAME and "\t" not in name for name in names)
                if names and are_short and (is_called_so or len({*names}) <= len(names) / 2):
                    found += paired
    # Folders of very short texts may all look so, and then none has labels for another.
    rest = {*files} - {*found}
    return found if 2 * len(twins(found, rest)) > len(found) else []


def _read(own: Sequence[InputFile], files: Sequence[InputFile]) -> Table:
    claimed = {*own}
    bags = twins(own, (file for file in files if file not in claimed))
    labels = {bags.get(file, file.stem): _names(file) for file in own}
    return labels_by_file(labels, parts=parts_by_folder(labels))


LABEL_FILES = AnnotationFormat("The label files", _SUFFIXES, _recognize, _read)
