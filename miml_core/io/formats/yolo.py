"""YOLO: a text file for each photo with a line for each object, and a list of the classes."""

import re
from contextlib import suppress
from posixpath import dirname

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import Files, InputFile, with_suffix
from miml_core.io.formats.annotated import labels_by_file, parts_by_lists
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.guessing.parts import part_of
from miml_core.io.iterables import first, without
from miml_core.io.names import listed
from miml_core.io.partners import twins
from miml_core.io.report import warn
from miml_core.io.tables.table import Table

_OBJECT = re.compile(r"\s*([0-9]{1,6})(?:\.0*)?(?:\s+[-+.\deE]+){4,}\s*")
_NAME_LIST = re.compile(r"(?i)(classes|labels)\.txt|.+\.names|_darknet\.labels")
_OTHER_LIST = re.compile(r"(?i)obj\.data|notes\.json|.+\.ya?ml")


def _recognize(files: Files) -> Files:
    texts = with_suffix(files, ".txt")
    annotations = twins(texts, PHOTOS.among(files))
    if not any(map(_has_objects, annotations)):
        return []
    return [
        file
        for file in files
        if file in annotations
        or _NAME_LIST.fullmatch(file.name)
        or _OTHER_LIST.fullmatch(file.name)
        or (
            file.suffix == ".txt"
            and (
                part_of(file.stem)
                or _has_objects(file)
                or "labels" in file.folder.lower().split("/")
            )
        )
    ]


def _has_objects(file: InputFile) -> bool:
    with suppress(MIMLError):
        return bool(_OBJECT.fullmatch(next(file.text_blocks(), "").strip().partition("\n")[0]))
    return False


def _class_names(files: Files) -> dict[int, str]:
    import yaml

    for file in with_suffix(files, ".yaml", ".yml"):
        with suppress(yaml.YAMLError, AttributeError, RecursionError, ValueError):
            # This loader makes only texts, so that a class called `no` stays one.
            names = yaml.load(file.text(), yaml.BaseLoader).get("names")
            return {
                int(number): name
                for number, name in (enumerate(names) if isinstance(names, list) else names.items())
                if str(number).isdecimal() and isinstance(name, str)
            }
    listing = first(file for file in files if _NAME_LIST.fullmatch(file.name))
    return dict(enumerate(map(str.strip, listing.text().splitlines()))) if listing else {}


def _read(claimed: Files, files: Files) -> Table:
    texts = with_suffix(claimed, ".txt")
    photos = PHOTOS.among(files)
    names = _class_names(claimed)
    photo_of = twins(texts, photos)
    # Among annotated photos, one without a file shows only background.
    folders = {*map(dirname, photo_of.values())}
    labels: dict[str, list[str]] = {file.path: [] for file in photos if file.folder in folders}
    for file, photo in photo_of.items():
        for number, line in enumerate(file.text().splitlines(), 1):
            place = f"{file.name}: Line {number}"
            if match := _OBJECT.fullmatch(line):
                if names and int(match[1]) not in names:
                    raise MIMLError(f"{place}: Class {match[1]} has no name. Add it to the list.")
                labels[photo].append(names.get(int(match[1]), f"class {match[1]}"))
            elif line.strip():
                raise MIMLError(f"{place} is not a class's number and a box. Correct it.")
    rest = without(texts, photo_of)
    if n_bare := len(labels) - len(photo_of):
        warn(f"Photos without an annotation file, read as having no label: {n_bare:,}.")
    if lost := [file.path for file in filter(_has_objects, rest)]:
        warn(f"Left out annotations without a photo: {listed(lost, 6)}.")
    return labels_by_file(labels, [names[n] for n in sorted(names)], parts_by_lists(labels, rest))


YOLO = AnnotationFormat(
    (".txt", ".yaml", ".yml", ".names"), "The YOLO annotations", _recognize, _read
)
