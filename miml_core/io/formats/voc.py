"""Pascal VOC: an XML file for each photo, and perhaps lists of those to train and test on."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.annotated import parts_by_lists, photos_among, xml_in
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.names import quoted
from miml_core.io.partners import twins
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    own = [file for file in files if getattr(xml_in(file), "tag", "") == "annotation"]
    lists = [
        f for f in files if "imagesets" in f.folder.lower() or f.name.lower() == "labelmap.txt"
    ]
    # A file that is damaged is one of them too, and must not pass for a photo without labels.
    folders = {file.folder for file in own}
    annotations = [f for f in files if f.suffix == ".xml" and f.folder in folders]
    # Beside JPEGImages, other pictures are masks and previews.
    photos = photos_among(files)
    others = [file for file in photos if "jpegimages" not in file.folder.lower()]
    return own and annotations + lists + (others if len(others) < len(photos) else [])


def _read(own: Sequence[InputFile], files: Sequence[InputFile]) -> Table:
    annotations, claimed = [file for file in own if file.suffix == ".xml"], set(own)
    # The name inside is often that of a photo before it was renamed.
    photos = twins(annotations, photos_among(file for file in files if file not in claimed))
    labels, taken = {}, {PurePosixPath(path).name for path in photos.values()}
    for file in annotations:
        if (root := xml_in(file)) is None:
            raise MIMLError(f"{quoted(file.name)} is not well-formed XML. Correct it or remove it.")
        inside = root.findtext("filename")
        unpaired = f"{file.folder}/{file.name}" if not inside or inside in taken else inside
        names = [(name.text or "").strip() for name in root.findall("object/name")]
        labels[photos.get(file, unpaired)] = names
    lists = [f for f in own if f.folder.lower().endswith(("imagesets/main", "imagesets"))]
    index = BagIndex(list(labels), "photo", PHOTOS.suffixes)
    for name, tag in _tags(lists):
        for id_ in index.named(name)[:1]:
            labels[index.paths[id_]].append(tag)
    return labels_by_file(labels, parts=parts_by_lists(labels, lists))


def _tags(lists: Sequence[InputFile]) -> Iterator[tuple[str, str]]:
    """Yield each photo's name and label from lists such as heron_train.txt, where 1 marks it."""
    stems = {file.stem for file in lists}
    for file in lists:
        for subset in (stem for stem in stems if file.stem.endswith(f"_{stem}")):
            for name in re.findall(r"(?m)^(.*\S)\s+1\s*$", file.text()):
                yield name, file.stem.removesuffix(f"_{subset}")


VOC = AnnotationFormat("The VOC annotations", (".xml",), _recognize, _read)
