"""Pascal VOC: an XML file for each photo, and perhaps lists of those to train and test on."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.annotated import parts_by_folder, photos_among, twins, xml_in
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.guessing.parts import SPLIT_WORDS
from miml_core.io.names import quoted
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    own = [file for file in files if getattr(xml_in(file), "tag", "") == "annotation"]
    lists = [
        f for f in files if "imagesets" in f.folder.lower() or f.name.lower() == "labelmap.txt"
    ]
    # A file that is damaged is one of them too, and must not pass for a photo without labels.
    folders = {file.folder for file in own}
    return own and [f for f in files if f.suffix == ".xml" and f.folder in folders] + lists


def _read(own: Sequence[InputFile], files: Sequence[InputFile]) -> Table:
    annotations = [file for file in own if file.suffix == ".xml"]
    # The name inside is often that of a photo before it was renamed.
    photos, labels = twins(annotations, photos_among(files)), {}
    for file in annotations:
        if (root := xml_in(file)) is None:
            raise MIMLError(f"{quoted(file.name)} is not well-formed XML. Correct it or remove it.")
        names = [(name.text or "").strip() for name in root.findall("object/name")]
        labels[photos.get(file) or root.findtext("filename") or file.stem] = names
    listed_in = {
        stem: part
        for file in sorted(own, key=lambda file: file.stem != "trainval")
        if file.suffix == ".txt" and (part := SPLIT_WORDS.get(file.stem.lower()))
        for stem in file.text().split()
    }
    parts = [listed_in.get(PurePosixPath(path).stem, "train") for path in labels]
    return labels_by_file(labels, parts=parts if len({*parts}) > 1 else parts_by_folder(labels))


VOC = AnnotationFormat("The VOC annotations", (".xml",), _recognize, _read)
