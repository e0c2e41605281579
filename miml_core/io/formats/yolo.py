"""YOLO: a text file for each photo with a line for each object, and a list of the classes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.annotated import parts_by_lists, photos_among
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.guessing.parts import part_of
from miml_core.io.names import listed
from miml_core.io.partners import twins
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table

_OBJECT = re.compile(r"\s*([0-9]{1,6})(?:\.0*)?(?:\s+[-+.\deE]+){4,}\s*")
_NAME_LISTS = ("classes.txt", "labels.txt", "obj.names", "_darknet.labels")
_OTHER_LISTS = ("obj.data", "notes.json")


def _annotations(files: Sequence[InputFile], among: Sequence[InputFile]) -> dict[InputFile, str]:
    return twins((file for file in files if file.suffix == ".txt"), photos_among(among))


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    own = _annotations(files, files)
    if not any(map(_has_objects, own)):
        return []
    return [
        file
        for file in files
        if file in own
        or file.name.lower() in (*_NAME_LISTS, *_OTHER_LISTS)
        or file.suffix in (".yaml", ".yml", ".names")
        or (file.suffix == ".txt" and (part_of(file.stem) or _has_objects(file)))
        or (file.suffix == ".txt" and "labels" in file.folder.lower().split("/"))
    ]


def _has_objects(file: InputFile) -> bool:
    with suppress(MIMLError):
        return bool(_OBJECT.fullmatch(next(file.text_blocks(), "").strip().partition("\n")[0]))
    return False


def _class_names(files: Sequence[InputFile]) -> dict[int, str]:
    import yaml

    for file in files:
        if file.suffix in (".yaml", ".yml"):
            try:
                # This loader makes only texts, so that a class called `no` stays one.
                names = yaml.load(file.text(), yaml.BaseLoader).get("names")
            except (yaml.YAMLError, AttributeError, RecursionError, ValueError):
                continue
            numbered = names.items() if isinstance(names, dict) else enumerate(names or ())
            if isinstance(names, list | dict):
                return {
                    int(n): one
                    for n, one in numbered
                    if str(n).isdecimal() and isinstance(one, str)
                }
    lists = (f for f in files if f.name.lower() in _NAME_LISTS or f.suffix == ".names")
    return next((dict(enumerate(map(str.strip, f.text().splitlines()))) for f in lists), {})


def _read(own: Sequence[InputFile], files: Sequence[InputFile]) -> Table:
    photos, names = _annotations(own, files), _class_names(own)
    # Among annotated photos, one without a file shows only background.
    folders = {path.rpartition("/")[0] for path in photos.values()}
    labels: dict[str, list[str]] = {f.path: [] for f in photos_among(files) if f.folder in folders}
    for file, photo in photos.items():
        for number, line in enumerate(file.text().splitlines(), 1):
            place = f"{file.name}: Line {number}"
            if found := _OBJECT.fullmatch(line):
                if names and int(found[1]) not in names:
                    raise MIMLError(f"{place}: Class {found[1]} has no name. Add it to the list.")
                labels[photo].append(names.get(int(found[1]), f"class {found[1]}"))
            elif line.strip():
                raise MIMLError(f"{place} is not a class's number and a box. Correct it.")
    notices = (
        [] if names else ["No data.yaml or classes.txt names the classes, so they go by number."]
    )
    if n_bare := len(labels) - len(photos):
        notices.append(f"Photos without an annotation file, read as having no label: {n_bare:,}.")
    rest = [file for file in own if file not in photos]
    if lost := [file.path for file in rest if file.suffix == ".txt" and _has_objects(file)]:
        notices.append(f"Left out annotations without a photo: {listed(lost, 6)}.")
    table = labels_by_file(labels, [names[n] for n in sorted(names)], parts_by_lists(labels, rest))
    return replace(table, notices=tuple(notices))


YOLO = AnnotationFormat(
    "The YOLO annotations", (".txt", ".yaml", ".yml", ".names"), _recognize, _read
)
