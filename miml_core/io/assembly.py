"""From all the files that were given to one set: which to read, and what belongs together."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.albums import album_among, read_album
from miml_core.io.checks import checked, checked_groups
from miml_core.io.files import InputFile, by_name, in_gzip, in_zip, natural_order
from miml_core.io.findings import Findings
from miml_core.io.formats.arrays import ARRAYS, with_archive_opened
from miml_core.io.formats.base import Parts, SetFile, TableFile
from miml_core.io.formats.delimited import DELIMITED
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.formats.registry import SUFFIXES, TABLE_SUFFIXES, recognized
from miml_core.io.formats.sounds import SOUNDS
from miml_core.io.formats.workbook import WORKBOOK, sheets_of
from miml_core.io.guessing import Guess
from miml_core.io.guessing.files import holds_only_labels, label_tables_among
from miml_core.io.guessing.parts import TEST, TRAIN, held_out
from miml_core.io.join import Annotations, Source, join
from miml_core.io.names import listed
from miml_core.io.options import ENCODINGS, option_name
from miml_core.io.shown_photos import with_photos
from miml_core.io.stacks import stack_among, stacked_bags
from miml_core.io.tables.documents import paired_documents
from miml_core.io.tables.label_table import from_tables
from miml_core.io.tables.reader import labelled_elsewhere, table_source
from miml_core.io.train_test import join_pair, split_notice
from miml_core.io.unreadable import PICKLES, first_cause, report_unused

_MOST_VERSIONS = 4
# Pickles are let in only to be told how to convert them.
UPLOAD_SUFFIXES = tuple(suffix[1:] for suffix in (*SUFFIXES, ".zip", ".gz", *PICKLES))


def read_files(given: Sequence[InputFile], folder_name: str, findings: Findings) -> Dataset:
    files = []
    for file in given:
        if file.loose and file.suffix == ".zip":
            folder_name = file.stem
            with findings.about(file.name):
                files += in_zip(file)
        else:
            files.append(file)
    files = [_without_gzip(file, findings) for file in with_archive_opened(files, findings)]
    encoding = findings.options.encoding or ENCODINGS[0]
    if any(file.suffix in (*DELIMITED.suffixes, ".md", ".arff", ".jsonl") for file in files):
        findings.offer("encoding", dict.fromkeys([*ENCODINGS, encoding]), encoding)
    files = recognized(
        [replace(file, encoding=encoding) for file in sorted(files, key=natural_order)]
    )
    try:
        return _read(files, folder_name, findings)
    except MIMLError as error:
        if not (note := first_cause(files)):
            raise
        # Beside files that cannot be read, a label table has no fault of its own.
        has_features = any(
            isinstance(file, SetFile)
            or (isinstance(file, TableFile) and not holds_only_labels(file.sample[0]))
            or file.suffix in (*PHOTOS.suffixes, *SOUNDS.suffixes, *ARRAYS.suffixes)
            for file in files
        )
        raise MIMLError(f"{note} {error}" if has_features else note) from error


def _without_gzip(file: InputFile, findings: Findings) -> InputFile:
    if not file.name.lower().endswith(tuple(f"{one}.gz" for one in TABLE_SUFFIXES)):
        return file
    with findings.about(file.name):
        return in_gzip(file)


def _read(files: Sequence[InputFile], folder_name: str, findings: Findings) -> Dataset:
    sets = [file for file in files if isinstance(file, SetFile)]
    used: Collection[InputFile]
    stack = None if sets else stack_among(files, findings)
    album = None if sets or stack else album_among(files, findings)
    if stack:
        data, used = join(*stacked_bags(stack, files, findings), findings), stack.files
    elif album:
        name, used = folder_name or f"{album.kind.noun}s", album.holds()
        data = read_album(album, files, name, findings)
    else:
        data, chosen = _read_set_or_tables(files, sets, findings)
        used = [file for file in files if file.suffix == ".xml"]
    photos = [file for file in files if file.suffix in PHOTOS.suffixes]
    if photos and not (sets or data.generator) and (album or data.id_column):
        data = with_photos(data, photos, findings)
        used = [*used, *(photos if data.pictures else ())]
    report_unused(files, set(used), findings, bool(album and album.kind is DOCUMENTS))
    if stack or album:
        return checked(checked_groups(data, findings), findings)
    if chosen.suffix == ".miml":
        return data
    has_roles = findings.options.ignore_columns or findings.options.label_columns
    return checked(data, findings, is_two_class_format=chosen.suffix == ".arff" and not has_roles)


def _read_set_or_tables(
    files: Sequence[InputFile], sets: Sequence[SetFile], findings: Findings
) -> tuple[Dataset, InputFile]:
    """Give the set, and the first file that its features are from."""
    tables = [file for file in files if isinstance(file, TableFile) and not file.may_be_readme]
    samples = [table.sample[0] for table in tables]
    if not sets and all(one and (one.name_order or (one.times and one.labels)) for one in samples):
        if tables or {file.suffix for file in files} == {".xml"}:
            raise MIMLError("This only lists labels. Give its photos, sounds or ARFF file with it.")
        raise MIMLError(
            "Found nothing to read. Use a table, an array, a .miml, .mat or .arff file, or a "
            "folder or zip with a photo, sound, document or a feature file for each bag."
        )
    tables, labels = (tables, []) if sets else _features_and_labels(tables, findings)
    read = partial(_read_feature_files, labels=labels, others=files)
    chosen = _chosen([*sets, *tables], read, findings)
    return read(chosen, findings=findings), chosen[0]


def _features_and_labels(
    tables: Sequence[TableFile], findings: Findings
) -> tuple[list[TableFile], list[TableFile]]:
    """They may be two sheets of one workbook."""
    if len(tables) == 1 and tables[0].suffix in WORKBOOK.suffixes and not findings.options.sheet:
        with findings.about(tables[0].name):
            features, labels = _split(sheets_of(tables[0]), findings)
        return (features, labels) if len(features) == len(labels) == 1 else (list(tables), [])
    return _split(tables, findings)


def _split(
    files: Sequence[TableFile], findings: Findings
) -> tuple[list[TableFile], list[TableFile]]:
    named, options = by_name(files), findings.options
    are_features = options.data_file or options.test_file or held_out(list(named))
    if len(files) < 2 or (are_features and not options.label_file):
        return list(files), []
    if chosen := findings.given("label_file", list(named)):
        labels = [named[chosen]]
    else:
        names, samples = [f.sheet or f.stem for f in files], [f.sample[0] for f in files]
        labels = list(compress(files, label_tables_among(names, samples)))
    rest = [file for file in files if file not in labels]
    return (rest, labels) if rest else (list(files), [])


def _chosen(
    files: Sequence[InputFile], read: Callable[..., Dataset], findings: Findings
) -> list[InputFile]:
    """One file, or a train file and a test file."""
    named = by_name(files)
    if len(names := list(named)) == 1:
        return list(files)
    if only := findings.given("data_file", names):
        return [named[only]]
    if len(names) == 2 and (test := findings.given("test_file", names) or held_out(names)):
        findings.offer("data_file", names, None)
        findings.offer("test_file", names, test)
        names.sort(key=test.__eq__)
        only_one = f"To read only one, set {option_name('data_file')}."
        findings.notice(f"{split_notice(names, [TRAIN, TEST])} {only_one}")
        return [named[name] for name in names]
    # A file that is added to a faulty one is meant to replace it.
    whole = []
    for name in names if len(names) <= _MOST_VERSIONS and all(f.loose for f in files) else ():
        with suppress(MIMLError):
            read([named[name]], findings=Findings(findings.options, like=findings.like))
            whole.append(name)
    problem = "There are several feature files."
    if len(names) == 2:
        findings.offer("test_file", names, None)
        problem += (
            f" If they are to train and test on, set {option_name('test_file')}; if one has the "
            f"labels, set {option_name('label_file')}. Otherwise, which is to be read?"
        )
    faulty = listed([name for name in names if name not in whole])
    guess = Guess(
        whole, problem, f"Read {listed(whole)}, and left out {faulty}, which cannot be read."
    )
    return [named[findings.settle("data_file", names, guess)]]


def _read_feature_files(
    files: Sequence[InputFile],
    labels: Sequence[TableFile],
    others: Sequence[InputFile],
    findings: Findings,
) -> Dataset:
    """One file, or a train/test pair."""
    for file in [*files, *labels] if labels else ():
        if isinstance(file, TableFile):
            with suppress(MIMLError):
                own = file.table(Findings(findings.options), is_sample=True).columns
                findings.other_columns = [*findings.other_columns, *own]
    parts: list[Dataset] = []
    documents: list[tuple[Source, Annotations]] = []
    for file in files:
        with findings.about(file.name):
            found = _read_one(file, labels, others, findings)
            if isinstance(found, Dataset):
                parts.append(checked_groups(found, findings))
            elif found[0].generator and found[1] and len(files) == 2:
                documents.append((found[0], found[1]))
            else:
                parts.append(checked_groups(join(*found, findings), findings))
    if documents and parts:
        raise MIMLError(
            "One of the two files has documents and the other features. Give both the same."
        )
    if documents:
        return checked_groups(join(*paired_documents(*documents), findings), findings)
    # 0/1 label columns must match. A column of names may just never mention some label.
    same_labels = "label_separator" not in findings.choices
    return parts[0] if len(parts) == 1 else join_pair(*parts, same_labels=same_labels)


def _read_one(
    file: InputFile, labels: Sequence[TableFile], others: Sequence[InputFile], findings: Findings
) -> Parts | Dataset:
    if isinstance(file, SetFile):
        return file.read_set(file, others, findings)
    assert isinstance(file, TableFile)
    found = table_source(file.table(findings), file.stem, findings, labels=not labels)
    if not labels:
        return found
    return labelled_elsewhere(*found, partial(from_tables, labels, findings=findings), findings)
