"""The formats that are read. A file goes to the first that recognizes it."""

from collections.abc import Callable
from functools import partial

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.files import Files, InputFile
from miml_core.io.formats.all_labels import all_labels_dialect
from miml_core.io.formats.arff.sets import read_arff
from miml_core.io.formats.arrays import ARRAYS
from miml_core.io.formats.base import AnnotationFormat, ReadTable, TableFile, TableFormat, as_table
from miml_core.io.formats.coco import COCO, without_other_coco_tasks
from miml_core.io.formats.cvat import CVAT
from miml_core.io.formats.delimited import DELIMITED
from miml_core.io.formats.doccano import doccano_dialect, with_members_joined
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.formats.label_files import LABEL_FILES
from miml_core.io.formats.label_studio import LABEL_STUDIO, label_studio_dialect
from miml_core.io.formats.matlab.cell_arrays import read_matlab
from miml_core.io.formats.native import read_miml
from miml_core.io.formats.number_tables import NUMBER_TABLES
from miml_core.io.formats.open_images import open_images_dialect
from miml_core.io.formats.parquet import PARQUET
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.formats.records import RECORDS
from miml_core.io.formats.roboflow import roboflow_dialect
from miml_core.io.formats.sounds import SOUNDS
from miml_core.io.formats.timed_labels import TIMED_LABELS, timed_dialect
from miml_core.io.formats.voc import VOC
from miml_core.io.formats.workbook import WORKBOOK
from miml_core.io.formats.yolo import YOLO
from miml_core.io.iterables import first, unique, without
from miml_core.io.join import Parts
from miml_core.io.request import ReadRequest
from miml_core.io.tables.table import Table
from miml_core.io.tables.vector_cells import with_vectors

SET_FORMATS: dict[str, Callable[..., Parts | Dataset]] = {
    ".miml": read_miml,
    ".mat": read_matlab,
    ".arff": read_arff,
}
"""One file has the bags. Its reader gets that file, all files and the request."""
TABLE_FORMATS: list[TableFormat | AnnotationFormat] = [
    TIMED_LABELS,
    COCO,
    CVAT,
    VOC,
    YOLO,
    LABEL_FILES,
    LABEL_STUDIO,
    RECORDS,
    PARQUET,
    WORKBOOK,
    DELIMITED,
]
DIALECTS = (
    all_labels_dialect,
    label_studio_dialect,
    doccano_dialect,
    open_images_dialect,
    roboflow_dialect,
    timed_dialect,
)
"""Each reads a table by one tool's rules if it has that tool's signature, and else gives None."""
BAG_FORMATS = (ARRAYS, PHOTOS, SOUNDS, NUMBER_TABLES, DOCUMENTS)
SUFFIXES = [
    *SET_FORMATS,
    *unique(suffix for format in (*TABLE_FORMATS, *BAG_FORMATS) for suffix in format.suffixes),
]
TABLE_SUFFIXES = [
    suffix
    for format in TABLE_FORMATS
    if isinstance(format, TableFormat)
    for suffix in format.suffixes
]


def recognized(files: Files, request: ReadRequest) -> list[InputFile]:
    """List the files in their order, with tables as TableFiles. Many may have become one table."""
    files = without_other_coco_tasks(files)
    tables: dict[InputFile, InputFile] = {}
    for format in TABLE_FORMATS:
        rest = without(files, tables)
        if isinstance(format, TableFormat):
            for file in filter(format.recognizes, format.among(rest)):
                reader = partial(_read, format.read)
                tables[file] = TableFile(**vars(file), reader=reader, request=request)
        elif claimed := format.recognize(rest):
            tables |= dict.fromkeys(
                claimed, as_table(format.title, partial(format.read, claimed, rest))
            )
    return with_members_joined(unique(tables.get(file, file) for file in files))


def _read(read: ReadTable, file: InputFile, request: ReadRequest) -> Table:
    return in_its_dialect(read(file, request))


def in_its_dialect(table: Table) -> Table:
    """Read a table by the rules of the tool that wrote it, if we know that tool."""
    table = with_vectors(table)
    return first(dialect(table) for dialect in DIALECTS) or table


def only_table(files: Files, remedy: str) -> Table:
    """Read the one table that a path must be."""
    match recognized(files, ReadRequest()):
        case [TableFile(loose=True) as file]:
            return file.table()
    raise MIMLError(f"This is no table. {remedy}")
