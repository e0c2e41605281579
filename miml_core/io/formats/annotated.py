"""What the formats with an annotation file for each bag share."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from miml_core.io.files import InputFile
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.guessing.parts import TRAIN, part_of, parts_of
from miml_core.io.tables.bag_index import BagIndex


def _parsed(file: InputFile) -> Element | None:
    with suppress(ElementTree.ParseError, LookupError, ValueError):
        return ElementTree.fromstring(file.read().lstrip())
    return None


def xml_in(file: InputFile) -> Element | None:
    """None if it is no XML."""
    return file.parsed_once(_parsed) if file.suffix == ".xml" else None


def photos_among(files: Iterable[InputFile]) -> list[InputFile]:
    return [file for file in files if file.suffix in PHOTOS.suffixes]


def parts_by_folder(paths: Collection[str]) -> list[str] | None:
    return parts_of([path.rpartition("/")[0] for path in paths])


def parts_by_lists(paths: Collection[str], lists: Iterable[InputFile]) -> list[str] | None:
    """Give each photo's part by lists such as train.txt and val.txt, or else by its folder."""
    index = BagIndex(list(paths), "photo", PHOTOS.suffixes)
    listed_in: dict[str, str] = {}
    # trainval.txt also lists what val.txt does.
    for file in sorted(lists, key=lambda file: file.stem.lower() != "trainval"):
        if file.suffix == ".txt" and (part := part_of(file.stem)):
            for line in filter(None, map(str.strip, file.text().splitlines())):
                listed_in |= dict.fromkeys(index.named(line.removeprefix("./"))[:1], part)
    parts = [listed_in.get(id_, TRAIN) for id_ in index.ids]
    return parts if len({*parts}) > 1 else parts_by_folder(paths)
