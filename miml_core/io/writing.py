"""A Dataset, written out again."""

import os
import re
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.files import replacing
from miml_core.datasets.dataset import Dataset
from miml_core.io.arff.relational import arff_text, mulan_xml
from miml_core.io.matlab.cells import write_matlab
from miml_core.io.native import write_native
from miml_core.io.tables.instance_table import instance_table_csv


@dataclass(frozen=True)
class ExportFormat:
    title: str
    suffix: str
    """That of the download."""
    keeps: str
    write: Callable[[Dataset, BinaryIO], None]


def _write_arff_zip(data: Dataset, file: BinaryIO) -> None:
    stem = re.sub(r"[^\w-]+", "_", data.name).strip("_")[:100] or "data"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{stem}.arff", arff_text(data))
        archive.writestr(f"{stem}.xml", mulan_xml(data))


def _write_csv(data: Dataset, file: BinaryIO) -> None:
    # Excel shows accents rightly only after a byte-order mark.
    file.write(instance_table_csv(data).encode("utf-8-sig"))


_BASICS = "Keeps features, labels, names, bag ids and folds"
FORMATS = {
    "miml": ExportFormat(
        "MIML Explorer", ".miml", "Keeps everything, pictures and regions too.", write_native
    ),
    "arff": ExportFormat("ARFF + XML", ".zip", f"{_BASICS}.", _write_arff_zip),
    "mat": ExportFormat("MATLAB", ".mat", f"{_BASICS}, and instance labels.", write_matlab),
    "csv": ExportFormat("CSV", ".csv", f"{_BASICS}.", _write_csv),
}


def export_bytes(data: Dataset, key: str) -> bytes:
    require_choice("format", key, FORMATS)
    buffer = BytesIO()
    FORMATS[key].write(data, buffer)
    return buffer.getvalue()


def write_dataset(data: Dataset, path: str | os.PathLike[str]) -> list[Path]:
    """Write the format that the suffix names, and return the files: .arff comes with an .xml."""
    path = Path(path)
    keys = {form.suffix: key for key, form in FORMATS.items()}
    if path.suffix.lower() == ".arff":
        contents = {path: arff_text(data).encode(), path.with_suffix(".xml"): mulan_xml(data)}
    elif path.suffix.lower() in keys:
        contents = {path: export_bytes(data, keys[path.suffix.lower()])}
    else:
        raise MIMLError(
            f"{path.name}: The suffix names no format. End it in .miml, .arff, .mat or .csv."
        )
    try:
        with ExitStack() as pending:
            for target, content in reversed(contents.items()):
                pending.enter_context(replacing(target)).write_bytes(content)
    except OSError as error:
        raise MIMLError(
            f"{path.name}: This cannot be written ({error.strerror}). Choose another place."
        ) from error
    return list(contents)
