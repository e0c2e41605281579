"""What the formats with an annotation file for each bag share."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from posixpath import dirname
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import Files, InputFile, once_per_file
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.guessing.parts import TRAIN, part_of, parts_of
from miml_core.io.names import folded
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.cells import cell_text
from miml_core.io.tables.table import Table


@once_per_file
def xml_in(file: InputFile) -> Element | None:
    """Parse a file, or return None if it is no XML."""
    with suppress(ElementTree.ParseError, LookupError, ValueError):
        return ElementTree.fromstring(file.read().lstrip())
    return None


def labels_by_file(
    labels: Mapping[str, list[str]],
    order: Sequence[str] = (),
    parts: Sequence[str] | None = None,
) -> Table:
    """Make the table that annotations come to. `parts` says of each file whether it is tested."""
    if not labels:
        raise MIMLError("This lists no file. Export it again.")
    columns = {"file": map(cell_text, labels), "labels": map(json.dumps, labels.values())}
    order = order or sorted({*chain(*labels.values())}, key=folded)
    table = Table.of_texts({**columns, "split": parts} if parts else columns)
    return table.with_label_lists(["labels"], name_order=order)


def parts_by_lists(paths: Collection[str], lists: Files) -> list[str] | None:
    """Tell each photo's part by lists such as train.txt and val.txt, or else by its folder."""
    index = BagIndex([*paths], "photo", PHOTOS.suffixes)
    parts = dict.fromkeys(index.ids, TRAIN)
    # trainval.txt also lists what val.txt does.
    for file in sorted(lists, key=lambda file: file.stem.lower() != "trainval"):
        if file.suffix == ".txt" and (part := part_of(file.stem)):
            for line in filter(None, map(str.strip, file.text().splitlines())):
                parts |= dict.fromkeys(index.named(line.removeprefix("./"))[:1], part)
    return [*parts.values()] if len({*parts.values()}) > 1 else parts_of([*map(dirname, paths)])
