"""CVAT's own export, "CVAT for images": one XML file with each image's tags and shapes."""

from xml.etree.ElementTree import Element

from miml_core.io.files import InputFile, once_per_file
from miml_core.io.formats.annotated import labels_by_file, xml_in
from miml_core.io.formats.base import TableFormat
from miml_core.io.guessing.parts import parts_of
from miml_core.io.tables.table import Table


def _images(file: InputFile) -> list[Element]:
    root = xml_in(file)
    return root.findall("image[@name]") if root is not None and root.tag == "annotations" else []


@once_per_file
def _read(file: InputFile) -> Table:
    images = {image.attrib["name"]: image for image in _images(file)}
    if len(images) < len(_images(file)):  # A name is unique only within its subset's folder.
        images = {f"{image.get('subset')}/{image.get('name')}": image for image in _images(file)}
    labels = {
        name: [mark.attrib["label"] for mark in images[name].findall("*[@label]")]
        for name in images
    }
    parts = parts_of([image.get("subset", "") for image in images.values()])
    return labels_by_file(labels, parts=parts)


CVAT = TableFormat((".xml",), _read, _images)
