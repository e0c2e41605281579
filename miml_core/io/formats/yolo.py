"""YOLO: a text file for each photo with a line for each object, and a list of the classes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.annotated import parts_by_folder, photos_among, twins
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table

_OBJECT = re.compile(r"\s*([0-9]{1,6})(?:\.0*)?(?:\s+[-+.\deE]+){4,}\s*")
_NAME_LISTS = ("classes.txt", "labels.txt", "obj.names", "_darknet.labels")
_OTHER_LISTS = ("train.txt", "val.txt", "valid.txt", "test.txt", "obj.data", "notes.json")


def _annotations(files: Sequence[InputFile], among: Sequence[InputFile]) -> dict[InputFile, str]:
    return twins((file for file in files if file.suffix == ".txt"), photos_among(among))


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    own = _annotations(files, files)
    with suppress(MIMLError):
        lines = next(filter(None, (file.text().strip().splitlines() for file in own)), [])
        if lines and _OBJECT.fullmatch(lines[0]):
            folders = {file.folder for file in own}
            return [
                file
                for file in files
                if file in own
                or file.name.lower() in (*_NAME_LISTS, *_OTHER_LISTS)
                or file.suffix in (".yaml", ".yml", ".names")
                or (file.suffix == ".txt" and file.folder in folders and "labels" in file.folder)
            ]
    return []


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
    table = labels_by_file(labels, [names[n] for n in sorted(names)], parts_by_folder(labels))
    return replace(table, notices=tuple(notices))


YOLO = AnnotationFormat(
    "The YOLO annotations", (".txt", ".yaml", ".yml", ".names"), _recognize, _read
)
