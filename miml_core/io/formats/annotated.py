"""What the formats with an annotation file for each bag share."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from miml_core.io.files import InputFile, nearest
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.guessing.parts import parts_of
from miml_core.io.names import folded


def _parsed(file: InputFile) -> Element | None:
    with suppress(ElementTree.ParseError, LookupError, ValueError):
        return ElementTree.fromstring(file.read().lstrip())
    return None


def xml_in(file: InputFile) -> Element | None:
    """None if it is no XML."""
    return file.parsed_once(_parsed) if file.suffix == ".xml" else None


def twins(annotations: Iterable[InputFile], others: Iterable[InputFile]) -> dict[InputFile, str]:
    """For each annotation file, the path of the nearest other file with its stem, if any."""
    by_stem = defaultdict(list)
    for file in others:
        by_stem[folded(file.stem)].append(file.path)
    found = {file: nearest(by_stem.get(folded(file.stem), []), file.folder) for file in annotations}
    return {file: paths[0] for file, paths in found.items() if paths}


def photos_among(files: Iterable[InputFile]) -> list[InputFile]:
    return [file for file in files if file.suffix in PHOTOS.suffixes]


def parts_by_folder(paths: Collection[str]) -> list[str] | None:
    return parts_of([path.rpartition("/")[0] for path in paths])
