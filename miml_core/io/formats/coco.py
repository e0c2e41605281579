"""COCO's JSON, as CVAT, Roboflow and Label Studio export it too."""

from collections.abc import Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.base import Dialect, TableFormat
from miml_core.io.formats.records import json_in
from miml_core.io.tables.frames import labels_by_file
from miml_core.io.tables.table import Table


def _is_coco(file: InputFile) -> bool:
    return isinstance(found := json_in(file), dict) and found.keys() >= {"images", "categories"}


def _read(file: InputFile) -> Table:
    coco = json_in(file)
    try:
        files = {image["id"]: str(image["file_name"]) for image in coco["images"]}
        names = {category["id"]: str(category["name"]) for category in coco["categories"]}
        labels: dict[str, list[str]] = {path: [] for path in files.values()}
        for one in coco["annotations"]:
            labels[files[one["image_id"]]].append(names[one["category_id"]])
    except (LookupError, TypeError) as error:
        raise MIMLError(f"This COCO file lacks or misspells {error}. Export it again.") from error
    return labels_by_file(labels, list(names.values()))


class _Coco(TableFormat):
    def claim(
        self, files: Sequence[InputFile], dialects: Sequence[Dialect]
    ) -> dict[InputFile, InputFile]:
        """Pass over the keypoints and captions that lie beside the objects."""
        others = [
            file for file in files if file.name.startswith(("person_keypoints_", "captions_"))
        ]
        if own := super().claim([file for file in files if file not in others], dialects):
            return own | dict.fromkeys(others, next(iter(own.values())))
        return super().claim(others, dialects)


COCO = _Coco((".json",), _read, _is_coco)
