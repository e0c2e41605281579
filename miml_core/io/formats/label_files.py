"""A small text file for each bag, which has the bag's name and lists its labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.annotated import parts_by_folder
from miml_core.io.formats.arrays import ARRAYS
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.formats.number_tables import NUMBER_TABLES
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.formats.sounds import SOUNDS
from miml_core.io.guessing.columns import LABELS_NAME
from miml_core.io.names import folded, keyword, quoted
from miml_core.io.partners import twins
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table

_SUFFIXES = (".txt", ".lab", ".key", ".keys", ".tags", ".labels")
_LONGEST_NAME, _FILES_TRIED = 40, 20


def _names(file: InputFile) -> list[str]:
    try:
        names = [name.strip() for name in re.split(r"[\n,;|]", file.text()) if name.strip()]
    except MIMLError as error:
        raise MIMLError(f"{quoted(file.path)}: {error}") from error
    if odd := [name for name in names if len(name) > _LONGEST_NAME or "\t" in name]:
        raise MIMLError(
            f"{quoted(file.path)} should list labels, but holds {quoted(odd[0])}. Write one name "
            "a line, or remove the folder of labels and give a table."
        )
    return names


def _labelled(own: Sequence[InputFile], files: Sequence[InputFile]) -> dict[InputFile, str]:
    """Pair these with the files of one kind, since a photo may have its vectors beside it."""
    claimed = set(own)
    for kind in (PHOTOS, SOUNDS, ARRAYS, DOCUMENTS, NUMBER_TABLES):
        if found := twins(
            own, (f for f in files if f.suffix in kind.suffixes and f not in claimed)
        ):
            return found
    return {}


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    """Those of one folder and suffix, if they have twins, and lie in a folder of labels or
    hold short names that recur.
    """
    kinds, found = defaultdict(list), []
    for file in files:
        kinds[file.folder, file.suffix].append(file)
    stems = Counter(folded(file.stem) for file in files)
    for (folder, suffix), own in kinds.items():
        paired = [file for file in own if stems[folded(file.stem)] > 1]
        are_paired = suffix in _SUFFIXES and len(paired) > max(1, 0.8 * len(own))
        is_called_so = LABELS_NAME.fullmatch(keyword(folder.rpartition("/")[2]))
        if are_paired and (is_called_so or _recur(paired)):
            found += paired
    # Folders of very short texts may all look so, and then none has labels for another.
    return found if 2 * len(_labelled(found, files)) > len(found) else []


def _recur(files: Sequence[InputFile]) -> bool:
    with suppress(MIMLError):
        names = [name for file in files[:_FILES_TRIED] for name in _names(file)]
        return 0 < len({*names}) <= len(names) / 2
    return False


def _read(own: Sequence[InputFile], files: Sequence[InputFile]) -> Table:
    bags = _labelled(own, files)
    labels = {bags.get(file, f"{file.path} (no such file)"): _names(file) for file in own}
    return labels_by_file(labels, parts=parts_by_folder(labels))


LABEL_FILES = AnnotationFormat("The label files", _SUFFIXES, _recognize, _read)
