"""A Dataset, written out again."""

import os
import re
import warnings
import zipfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.outputs import write_outputs
from miml_core.datasets.dataset import Dataset
from miml_core.io.formats.arff.mulan import mulan_xml
from miml_core.io.formats.arff.sets import arff_text
from miml_core.io.formats.matlab.cell_arrays import write_matlab
from miml_core.io.formats.native import write_native
from miml_core.io.metadata import METADATA_FIELDS
from miml_core.io.writing.contents import describe_contents, lost_presets_advice
from miml_core.io.writing.table import write_csv
from miml_core.io.writing.unwritable import (
    Flaw,
    arff_flaw,
    csv_flaw,
    first_flaw,
    unicode_flaw,
)


@dataclass(frozen=True)
class ExportFormat:
    """A format that sets are written in."""

    title: str
    suffix: str
    """That of the download."""
    room_for: Collection[str]
    """The fields of Dataset that it stores, among those that not every format has room for."""
    write: Callable[[Dataset, BinaryIO], None]
    flaw: Flaw = lambda *_: None

    def refusal(self, data: Dataset) -> str | None:
        """Say why the set would not read back as it is, if it would not."""
        flaw = first_flaw(data, self.flaw)
        return flaw and f"{self.title} cannot keep {flaw}. Rename it, or export the set as .miml."


def _write_arff_zip(data: Dataset, file: BinaryIO) -> None:
    stem = re.sub(r"[^\w-]+", "_", data.name).strip("_")[:100] or "data"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{stem}.arff", arff_text(data))
        archive.writestr(f"{stem}.xml", mulan_xml(data))


FORMATS = {
    "miml": ExportFormat(
        "MIML Explorer",
        ".miml",
        [field.name for field in fields(Dataset)],
        write_native,
    ),
    "arff": ExportFormat(
        "ARFF + XML",
        ".zip",
        METADATA_FIELDS,
        _write_arff_zip,
        arff_flaw,
    ),
    "mat": ExportFormat(
        "MATLAB",
        ".mat",
        ("instance_labels", *METADATA_FIELDS),
        write_matlab,
        unicode_flaw,
    ),
    "csv": ExportFormat("CSV", ".csv", (), write_csv, csv_flaw),
}


def export_contents(data: Dataset, key: str) -> str:
    """Say what a format leaves out of this set."""
    return describe_contents(data, FORMATS[key].room_for)


def export_bytes(data: Dataset, key: str) -> bytes:
    """Write a set in the format with this key in `FORMATS`."""
    require_choice("format", key, FORMATS)
    if refusal := FORMATS[key].refusal(data):
        raise MIMLError(refusal)
    buffer = BytesIO()
    FORMATS[key].write(data, buffer)
    return buffer.getvalue()


def write_dataset(data: Dataset, path: str | os.PathLike[str]) -> list[Path]:
    """Write a data set in the format that the path's suffix names.

    Only .miml holds pictures, texts and sounds.

    Parameters
    ----------
    data : Dataset
        The set to write.
    path : str or path-like
        Ends in .miml, .arff, .zip (the ARFF file and its XML), .mat or .csv. A file that is already
        there is replaced and keeps its permissions, unless it is read-only.

    Returns
    -------
    list of pathlib.Path
        The files written: an .arff comes with an .xml that lists the labels.

    Raises
    ------
    MIMLError
        The suffix names no format, the place cannot be written, or an id or a name would not read
        back as it is.

    Warns
    -----
    UserWarning
        If the format has no room for the set's presets, as CSV has not. It names the settings that
        give the same results.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from miml_core import Dataset, write_dataset
    >>> data = Dataset([[[1.5, 2.0]], [[0.5, 4.0]]], [[1, 0], [1, 1]], ["forest", "sea"])
    >>> with TemporaryDirectory() as folder:
    ...     written = write_dataset(data, f"{folder}/walks.arff")
    >>> [file.name for file in written]
    ['walks.arff', 'walks.xml']
    """
    path = Path(path)
    keys = {form.suffix: key for key, form in FORMATS.items()} | {".arff": "arff"}
    key = keys.get(path.suffix.lower())
    if key is None:
        raise MIMLError(
            f"{path.name}: The suffix names no format. End it in .miml, .arff, .mat or .csv."
        )
    if refusal := FORMATS[key].refusal(data):
        raise MIMLError(f"{path.name}: {refusal}")
    if path.suffix.lower() == ".arff":
        contents = {path: arff_text(data).encode(), path.with_suffix(".xml"): mulan_xml(data)}
    else:
        contents = {path: export_bytes(data, key)}
    write_outputs(contents)
    if advice := lost_presets_advice(data, FORMATS[key].room_for):
        problem = f"{FORMATS[key].title} has no room for the set's presets."
        warnings.warn(f"{path.name}: {problem} {advice}", UserWarning, stacklevel=2)
    return list(contents)
