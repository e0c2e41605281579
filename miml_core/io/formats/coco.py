"""COCO's JSON, as CVAT, Roboflow and Label Studio export it too."""

from miml_core.io.files import Files, InputFile, if_damaged, once_per_file
from miml_core.io.formats.annotated import labels_by_file
from miml_core.io.formats.base import TableFormat
from miml_core.io.formats.records import json_in
from miml_core.io.tables.table import Table


def _is_coco(file: InputFile) -> bool:
    coco = json_in(file)
    return isinstance(coco, dict) and "images" in coco and "categories" in coco


@once_per_file
def _read(file: InputFile) -> Table:
    coco = json_in(file)
    with if_damaged("This COCO file lacks an image, a category or a field. Export it again."):
        files = {image["id"]: str(image["file_name"]) for image in coco["images"]}
        names = {category["id"]: str(category["name"]) for category in coco["categories"]}
        labels: dict[str, list[str]] = {path: [] for path in files.values()}
        for annotation in coco["annotations"]:
            labels[files[annotation["image_id"]]].append(names[annotation["category_id"]])
    return labels_by_file(labels, [*names.values()])


def without_other_coco_tasks(files: Files) -> Files:
    """Pass over the keypoints and captions that lie beside the objects."""
    rest = [file for file in files if not file.name.startswith(("person_keypoints_", "captions_"))]
    return rest if any(map(_is_coco, COCO.among(rest))) else files


COCO = TableFormat((".json",), _read, _is_coco)
