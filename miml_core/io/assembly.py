"""From all the files that were given to one set: which to read, and what belongs together."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, compress

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.bag_files import read_bag_files
from miml_core.io.bag_search import bag_files_among
from miml_core.io.checks import checked
from miml_core.io.facts import Annotations
from miml_core.io.files import (
    Files,
    InputFile,
    by_name,
    in_gzip,
    in_zip,
    natural_order,
    with_suffix,
)
from miml_core.io.formats.arrays import with_archive_opened
from miml_core.io.formats.base import TableFile, TableFiles, sure_tables, tables_among
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.formats.registry import SET_FORMATS, SUFFIXES, TABLE_SUFFIXES, recognized
from miml_core.io.formats.workbook import WORKBOOK, sheets_of
from miml_core.io.guessing import Guess
from miml_core.io.guessing.files import has_labels, holds_only_labels, only_annotates, says_labels
from miml_core.io.guessing.parts import TEST, TRAIN, held_out
from miml_core.io.iterables import first, without
from miml_core.io.join import Parts, join
from miml_core.io.names import listed
from miml_core.io.options import ENCODINGS, option_name
from miml_core.io.report import about, offer, recording, warn
from miml_core.io.request import ReadRequest, accept
from miml_core.io.shown_photos import with_photos
from miml_core.io.stacks import read_stacked
from miml_core.io.tables.reader import NO_FEATURES, read_table
from miml_core.io.train_test import join_pair, split_notice
from miml_core.io.unreadable import PICKLES, first_cause, warn_of_unused

_MOST_VERSIONS = 4
# Pickles are let in only to be told how to convert them.
UPLOAD_SUFFIXES = tuple(suffix[1:] for suffix in (*SUFFIXES, ".zip", ".gz", *PICKLES))


def read_files(given: Files, folder_name: str, request: ReadRequest) -> Dataset:
    """Read one set from these files. A set of a file per bag is named after their folder."""
    files = []
    for file in given:
        if file.loose and file.suffix == ".zip":
            folder_name = file.stem
            with about(file.name):
                files += in_zip(file)
        else:
            files.append(file)
    files = sorted(map(_without_gzip, with_archive_opened(files, request)), key=natural_order)
    encoding = request.encoding or ENCODINGS[0]
    files = recognized([replace(file, encoding=encoding) for file in files], request)
    try:
        return _read(files, folder_name, request)
    except MIMLError as error:
        if not (cause := first_cause(files)):
            raise
        # Beside files that cannot be read, a label table has no fault of its own.
        raise MIMLError(cause if NO_FEATURES in str(error) else f"{cause} {error}") from error


def _without_gzip(file: InputFile) -> InputFile:
    if not file.name.lower().endswith(tuple(f"{suffix}.gz" for suffix in TABLE_SUFFIXES)):
        return file
    with about(file.name):
        return in_gzip(file)


def _read(files: Files, folder_name: str, request: ReadRequest) -> Dataset:
    sets = with_suffix(files, *SET_FORMATS)
    bag_files = None
    annotations: Annotations | None
    if not sets and (stacked := read_stacked(files, request)):
        (source, annotations), used = stacked
        data = join(source, annotations, request)
    elif not sets and (bag_files := bag_files_among(files, request)):
        data, annotations = read_bag_files(bag_files, files, folder_name, request)
        used = bag_files.files
    else:
        data, annotations = _read_set_or_tables(files, sets, request)
        used = with_suffix(files, *SET_FORMATS, ".xml")
    photos = PHOTOS.among(files)
    if photos and not (sets or data.generator or data.pictures) and (bag_files or data.id_column):
        data = with_photos(data, photos, request)
        if data.pictures:
            used = [*used, *photos]
    warn_of_unused(without(files, used))
    return checked(data, annotations, request) if annotations else data


def _read_set_or_tables(
    files: Files, sets: Files, request: ReadRequest
) -> tuple[Dataset, Annotations | None]:
    tables = sure_tables(files)
    if not sets and all(only_annotates(file.sample) for file in tables):
        if tables or {file.suffix for file in files} == {".xml"}:
            raise MIMLError("This only lists labels. Give its photos, sounds or ARFF file with it.")
        raise MIMLError(
            "Found nothing to read. Use a table, an array, a .miml, .mat or .arff file, or a "
            "folder or zip with a photo, sound, document or a feature file for each bag."
        )
    labels: TableFiles = []
    if not sets:
        labels = _label_tables(tables, request)
        # The features and the labels may be two sheets of one workbook.
        if len(tables) == 1 and tables[0].suffix in WORKBOOK.suffixes and not request.sheet:
            with about(tables[0].name):
                sheets = sheets_of(tables[0])
                labels = _label_tables(sheets, request) if len(sheets) == 2 else []
            tables = sheets if labels else tables
    read = partial(_read_feature_files, labels=labels, all_files=files, request=request)
    return read(_chosen([*sets, *without(tables, labels)], read, request))


def _label_tables(files: TableFiles, request: ReadRequest) -> TableFiles:
    """Pick the tables that only label the bags of the others."""
    named = by_name(files)
    are_features = request.data_file or request.test_file or held_out([*named])
    if len(files) < 2 or (are_features and not request.label_file):
        return []
    if chosen := request.given("label_file", [*named]):
        return [named[chosen]]
    for are_labels in (
        [holds_only_labels(file.sample) for file in files],
        [says_labels(file.sheet or file.stem) for file in files],
        [len(files) == 2 and has_labels(file.sample) for file in files],
    ):
        if any(are_labels) and not all(are_labels):
            return [*compress(files, are_labels)]
    return []


def _chosen(files: Files, read: Callable[[Files], object], request: ReadRequest) -> Files:
    """Pick one file of features, or a train file and a test file."""
    named = by_name(files)
    names = list(named)
    if len(names) == 1:
        return files
    if chosen := request.given("data_file", names):
        return [named[chosen]]
    problem = "There are several feature files."
    if len(names) == 2:
        test = request.given("test_file", names) or held_out(names)
        offer("test_file", names, test)
        if test:
            names = [*without(names, [test]), test]
            warn(
                f"{split_notice(names, [TRAIN, TEST])} To read only one, set "
                f"{option_name('data_file')}."
            )
            return [named[name] for name in names]
        problem += (
            f" If they are to train and test on, set {option_name('test_file')}; if one has the "
            f"labels, set {option_name('label_file')}. Otherwise, which is to be read?"
        )
    # A file that is added to a faulty one is meant to replace it.
    whole = []
    if len(names) <= _MOST_VERSIONS and all(file.loose for file in files):
        for name in names:
            with suppress(MIMLError), recording():
                read([named[name]])
                whole.append(name)
    faulty = without(names, whole)
    notice = f"Read {listed(whole)}, and left out {listed(faulty)}, which cannot be read."
    return [named[accept("data_file", Guess(whole, problem, notice), names)]]


def _read_feature_files(
    files: Files, labels: TableFiles, all_files: Files, request: ReadRequest
) -> tuple[Dataset, Annotations | None]:
    """Read one file or a train/test pair. A .miml file is whole, and has no annotations."""
    if labels:
        samples = (table.sample or () for table in tables_among([*files, *labels]))
        request = replace(request, other_columns=[*chain(*samples)])
    sets = []
    annotated = []
    for file in files:
        with about(file.name):
            content: Parts | Dataset
            if isinstance(file, TableFile):
                content = read_table(file.table(), file.stem, labels, request)
            else:
                content = SET_FORMATS[file.suffix](file, all_files, request)
            if not isinstance(content, Dataset):
                annotated.append(content[1])
                content = join(*content, request)
            sets.append(content)
    data = join_pair(sets[0], sets[1], annotated, request.like) if sets[1:] else sets[0]
    return data, first(annotated)
