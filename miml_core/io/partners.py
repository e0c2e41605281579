"""Which file an annotation belongs to: the one at its path, or else the only one of its name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.names import folded, listed, quoted

# The folders by which tools keep files apart from their annotations, as in images/a and labels/a.
_KINDS = re.compile(
    r"(jpeg)?images|imgs?|photos|audio|sounds|recordings|texts?|documents"
    r"|labels|annotations|selections|tags"
)


def _place(path: str) -> tuple[str, ...]:
    return tuple(part for part in folded(path).split("/")[:-1] if not _KINDS.fullmatch(part))


def partners(names: Mapping[InputFile, str], others: Iterable[InputFile]) -> dict[InputFile, str]:
    """Give the path of each annotation's file, if it has one. `names` are the stems that they seek.

    A name alone will do only if it is unique on both sides, and no file lies where the annotation
    does. Otherwise its own file is missing, and a namesake would get its labels.
    """
    by_stem, places = defaultdict(list), set()
    for file in others:
        by_stem[folded(file.stem)].append(file.path)
        places.add(_place(file.path))
    seekers = Counter(name for name, _ in {(folded(n), _place(f.path)) for f, n in names.items()})
    found = {}
    for file, name in names.items():
        place, namesakes = _place(file.path), by_stem[folded(name)]
        paths = [path for path in namesakes if _place(path) == place]
        if place not in places:
            paths = namesakes
        if len(paths) > 1 or (paths and place not in places and seekers[folded(name)] > 1):
            raise MIMLError(
                f"It is not clear whether {quoted(file.path)} belongs to {listed(paths, 4)}. Put "
                "each annotation beside its file, and give the files of a folder different names."
            )
        if paths:
            found[file] = paths[0]
    return found


def twins(annotations: Iterable[InputFile], others: Iterable[InputFile]) -> dict[InputFile, str]:
    """Give the `partners` of annotations that have their files' own stems."""
    return partners({file: file.stem for file in annotations}, others)


def lies_beside(path: str, table: str) -> bool:
    """Tell whether a file lies where a table does, or in the folder that the table is named for.

    So `train/a.jpg` belongs to `train/_classes.csv`, and to `annotations/instances_train.json`.
    """
    own, place, stem = _place(path), _place(table), folded(PurePosixPath(table).stem)
    is_named_for = bool(own) and own[:-1] == place and own[-1] in (stem, *stem.split("_", 1)[1:])
    return own == place or is_named_for
