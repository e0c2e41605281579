"""CVAT's own export, "CVAT for images": one XML file with each image's tags and shapes."""

from typing import Any

from miml_core.io.files import InputFile
from miml_core.io.formats.annotated import xml_in
from miml_core.io.formats.base import TableFormat
from miml_core.io.guessing.parts import parts_of
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table


def _images(file: InputFile) -> list[Any]:
    root = xml_in(file)
    return root.findall("image[@name]") if root is not None and root.tag == "annotations" else []


def _read(file: InputFile) -> Table:
    images = {image.get("name"): image for image in _images(file)}
    if len(images) < len(_images(file)):  # A name is unique only within its subset's folder.
        images = {f"{one.get('subset')}/{one.get('name')}": one for one in _images(file)}
    labels = {
        name: [one.get("label") for one in own.findall("*[@label]")] for name, own in images.items()
    }
    return labels_by_file(
        labels, parts=parts_of([own.get("subset", "") for own in images.values()])
    )


CVAT = TableFormat((".xml",), _read, lambda file: bool(_images(file)))
