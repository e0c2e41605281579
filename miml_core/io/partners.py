"""Which file an annotation belongs to: the one at its path, or else the only one of its name."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.iterables import grouped_by
from miml_core.io.names import folded, listed, quoted

# The folders by which tools keep files apart from their annotations, as in images/a and labels/a.
_KINDS = re.compile(
    r"(jpeg)?images|imgs?|photos|audio|sounds|recordings|texts?|documents"
    r"|labels|annotations|selections|tags"
)


def _place(path: str) -> tuple[str, ...]:
    return tuple(part for part in folded(path).split("/")[:-1] if not _KINDS.fullmatch(part))


def partners(stems: Mapping[InputFile, str], others: Collection[InputFile]) -> dict[InputFile, str]:
    """Find the path of each annotation's file, if it has one. `stems` are those that they seek.

    A name alone will do only if it is unique on both sides, and no file lies where the annotation
    does. Otherwise its own file is missing, and a namesake would get its labels.
    """
    by_stem = grouped_by(lambda file: folded(file.stem), others)
    seekers = grouped_by(lambda file: folded(stems[file]), stems)
    places = {_place(file.path) for file in others}
    paired = {}
    for file in stems:
        place = _place(file.path)
        stem = folded(stems[file])
        paths = [namesake.path for namesake in by_stem[stem]]
        if place in places:
            paths = [path for path in paths if _place(path) == place]
        has_rivals = place not in places and any(
            _place(rival.path) != place for rival in seekers[stem]
        )
        if len(paths) > 1 or (paths and has_rivals):
            raise MIMLError(
                f"It is not clear whether {quoted(file.path)} belongs to {listed(paths, 4)}. Put "
                "each annotation beside its file, and give the files of a folder different names."
            )
        if paths:
            paired[file] = paths[0]
    return paired


def twins(annotations: Iterable[InputFile], others: Collection[InputFile]) -> dict[InputFile, str]:
    """Find the `partners` of annotations that have their files' own stems."""
    return partners({file: file.stem for file in annotations}, others)


def lies_beside(path: str, table: str) -> bool:
    """Tell whether a file lies where a table does, or in the folder that the table is named for.

    So `train/a.jpg` belongs to `train/_classes.csv`, and to `annotations/instances_train.json`.
    """
    place = _place(table)
    stem = folded(PurePosixPath(table).stem)
    return _place(path) in (place, (*place, stem), (*place, stem.split("_", 1)[-1]))
