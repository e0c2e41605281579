"""The formats that are read. A file goes to the first that recognizes it."""

from collections.abc import Sequence

from miml_core.io.files import InputFile
from miml_core.io.formats import (
    all_labels,
    arrays,
    coco,
    cvat,
    delimited,
    doccano,
    documents,
    label_files,
    label_studio,
    native,
    number_tables,
    open_images,
    parquet,
    pictures,
    records,
    roboflow,
    sounds,
    timed_labels,
    voc,
    workbook,
    yolo,
)
from miml_core.io.formats.arff import relational
from miml_core.io.formats.base import AnnotationFormat, SetFormat, TableFormat
from miml_core.io.formats.matlab import cell_arrays

FILE_FORMATS: tuple[SetFormat | TableFormat | AnnotationFormat, ...] = (
    native.NATIVE,
    cell_arrays.MATLAB,
    relational.ARFF,
    timed_labels.TIMED_LABELS,
    coco.COCO,
    cvat.CVAT,
    voc.VOC,
    yolo.YOLO,
    label_files.LABEL_FILES,
    label_studio.TASKS,
    records.RECORDS,
    parquet.PARQUET,
    workbook.WORKBOOK,
    delimited.DELIMITED,
)
DIALECTS = (
    all_labels.as_exported,
    label_studio.as_exported,
    doccano.as_exported,
    open_images.as_exported,
    roboflow.as_exported,
    timed_labels.with_times,
)
BAG_FORMATS = (
    arrays.ARRAYS,
    pictures.PHOTOS,
    sounds.SOUNDS,
    number_tables.NUMBER_TABLES,
    documents.DOCUMENTS,
)
SUFFIXES = tuple(dict.fromkeys(s for one in (*FILE_FORMATS, *BAG_FORMATS) for s in one.suffixes))
TABLE_SUFFIXES = tuple(
    suffix for one in FILE_FORMATS if isinstance(one, TableFormat) for suffix in one.suffixes
)


def recognized(files: Sequence[InputFile]) -> list[InputFile]:
    """The files in their order, each as its format has it. Many may have become one table."""
    claimed: dict[InputFile, InputFile] = {}
    for one in FILE_FORMATS:
        claimed |= one.claim([file for file in files if file not in claimed], DIALECTS)
    return doccano.with_members_joined(list(dict.fromkeys(claimed.get(f, f) for f in files)))
