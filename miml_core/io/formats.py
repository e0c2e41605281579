"""Which reader takes which files."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.arff.relational import read_arff
from miml_core.io.doubts import report_doubts, with_both_classes
from miml_core.io.findings import Findings, listed, option_name
from miml_core.io.folders.kinds import ARRAYS, DOCUMENTS, PHOTOS
from miml_core.io.folders.reader import album_among, read_album
from miml_core.io.groups import checked_groups, wants_no_groups
from miml_core.io.input_files import InputFile, ReportingBytes, in_zip, natural_order, open_zip
from miml_core.io.join import Annotations, Source, join
from miml_core.io.matlab.cell_arrays import read_matlab
from miml_core.io.native import read_native
from miml_core.io.new_bags import fitted_to
from miml_core.io.selection import PICKLES, choose_feature_files, choose_xml, nothing_to_read
from miml_core.io.tables.documents import paired_documents
from miml_core.io.tables.frames import is_coco
from miml_core.io.tables.label_table import from_tables, split_off_label_tables
from miml_core.io.tables.reader import labelled_elsewhere, table_source
from miml_core.io.tables.rows import EXCEL_SUFFIXES, TABLE_SUFFIXES, may_be_readme
from miml_core.io.tables.table import read_table
from miml_core.io.tables.workbook import table_sheets
from miml_core.io.train_test import join_pair

_BAG_SUFFIXES = (".miml", ".mat", ".arff")
_OF_BAGS = (*PHOTOS.suffixes, *ARRAYS.suffixes)
_UNREADABLE_DATA = (".gif", ".heic", ".heif", ".avif", ".xls", ".ods", ".json", *PICKLES)
_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pdf", ".htm", ".html", ".eml")
_OFFERED = (
    *_BAG_SUFFIXES,
    ".xml",
    *TABLE_SUFFIXES,
    ".json",
    ".zip",
    *_OF_BAGS,
    *DOCUMENTS.suffixes,
)
# Pickles are let in only to be told how to convert them.
UPLOAD_SUFFIXES = tuple(suffix[1:] for suffix in dict.fromkeys((*_OFFERED, *PICKLES)))


def read_files(given: Sequence[InputFile], folder_name: str, findings: Findings) -> Dataset:
    files = []
    for file in given:
        if file.loose and file.suffix == ".zip":
            folder_name = file.stem
            with findings.about(file.name):
                files += in_zip(file)
        else:
            files.append(file)
    files.sort(key=natural_order)
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES or is_coco(file)]
    bag_files = [file for file in files if file.suffix in _BAG_SUFFIXES]
    if album := None if bag_files else album_among(files, tables, findings):
        _report_unused(files, {*album.holds(), *tables}, findings, album.kind is DOCUMENTS)
        data = read_album(album, tables, folder_name or f"{album.kind.noun}s", findings)
        data = with_both_classes(checked_groups(data, findings), False, findings)
        report_doubts(data, findings)
        return data
    tables = [file for file in tables if not may_be_readme(file)]
    if not (bag_files or tables) or all(file.suffix == ".json" for file in bag_files + tables):
        raise nothing_to_read(files)
    xmls = [file for file in files if file.suffix == ".xml"]
    _report_unused(files, {*bag_files, *tables, *xmls}, findings)
    tables, labels = (tables, []) if bag_files else _features_and_labels(tables, findings)
    chosen = choose_feature_files(bag_files + tables, findings)
    data = _read_feature_files(chosen, labels, xmls, findings)
    if chosen[0].suffix != ".miml":
        is_chosen = findings.options.ignore_columns or findings.options.label_columns
        is_wekas = chosen[0].suffix == ".arff" and not is_chosen
        data = with_both_classes(data, is_wekas, findings)
        report_doubts(data, findings)
    return data


def _report_unused(
    files: Sequence[InputFile],
    used: set[InputFile],
    findings: Findings,
    are_documents: bool = False,
) -> None:
    rest = [file for file in files if file not in used]
    if others := [file.name for file in rest if file.suffix in _OF_BAGS]:
        findings.notice(f"Left out {listed(others, 4)}, because other files give the features.")
    could_be_data = _UNREADABLE_DATA + _OTHER_DOCUMENTS * are_documents
    unread = [
        f.name for f in rest if f.suffix in could_be_data or (f.loose and f.suffix not in _OF_BAGS)
    ]
    if unread:
        findings.notice(f"Left out files of a kind that cannot be read: {listed(unread, 6)}.")


def _features_and_labels(
    tables: Sequence[InputFile], findings: Findings
) -> tuple[list[InputFile], list[InputFile]]:
    """They may be two sheets of one workbook."""
    if len(tables) == 1 and tables[0].suffix in EXCEL_SUFFIXES and not findings.options.sheet:
        with findings.about(tables[0].name):
            sheets = table_sheets(tables[0])
            features, labels = split_off_label_tables(sheets, findings)
        return (features, labels) if len(features) == len(labels) == 1 else (list(tables), [])
    return split_off_label_tables(tables, findings)


def _read_feature_files(
    files: Sequence[InputFile],
    labels: Sequence[InputFile],
    xmls: Sequence[InputFile],
    findings: Findings,
) -> Dataset:
    """One file, or a train/test pair."""
    for file in [*files, *labels] if labels else ():
        with suppress(MIMLError):
            own = read_table(file, Findings(findings.options), 20).columns
            findings.other_columns = [*findings.other_columns, *own]
    parts: list[Dataset] = []
    documents: list[tuple[Source, Annotations]] = []
    for file in files:
        with findings.about(file.name):
            if file.suffix == ".miml":
                parts.append(checked_groups(_read_native(file, findings), findings))
                continue
            if file.suffix == ".mat":
                source, labelling = read_matlab(file, findings)
            elif file.suffix == ".arff":
                source, labelling = read_arff(file, choose_xml(file, xmls, findings), findings)
            else:
                source, labelling = _read_table(file, labels, findings)
            if source.generator and labelling and len(files) == 2:
                documents.append((source, labelling))
            else:
                parts.append(checked_groups(join(source, labelling, findings), findings))
    if documents and parts:
        raise MIMLError(
            "One of the two files has documents and the other features. Give both the same."
        )
    if documents:
        return checked_groups(join(*paired_documents(*documents), findings), findings)
    # 0/1 label columns must match. A column of names may just never mention some label.
    same_labels = "label_separator" not in findings.choices
    return parts[0] if len(parts) == 1 else join_pair(*parts, same_labels=same_labels)


def _read_table(
    file: InputFile, labels: Sequence[InputFile], findings: Findings
) -> tuple[Source, Annotations]:
    found = table_source(read_table(file, findings), file.stem, findings, labels=not labels)
    if not labels:
        return found
    return labelled_elsewhere(*found, partial(from_tables, labels, findings=findings), findings)


def _read_native(file: InputFile, findings: Findings) -> Dataset:
    if findings.options.group_column is not None and not wants_no_groups(findings):
        raise MIMLError(
            f"A .miml file has no columns, and keeps its own groups. Omit "
            f"{option_name('group_column')}."
        )
    content = file.read()
    open_zip(content, ".miml")  # Refuses passwords, and compressions that escape the size limit.
    data = read_native(ReportingBytes(content, "Reading the set"))
    return data if findings.like is None else fitted_to(data, findings.like, findings)
