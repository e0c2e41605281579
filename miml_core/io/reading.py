"""A user's files, turned into a Dataset. docs/formats.md lists the formats and options."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.limits import MAX_UPLOAD_BYTES
from miml_core._runtime.progress import Progress, silent
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.generators import generated
from miml_core.io.arff.relational import read_arff
from miml_core.io.findings import Findings, listed, option_name
from miml_core.io.folders.album import DOCUMENTS, PHOTOS
from miml_core.io.folders.reader import album_among, read_album
from miml_core.io.groups import checked_groups, wants_no_groups
from miml_core.io.input_files import (
    InputFile,
    full_path,
    in_zip,
    natural_order,
    on_disk,
    open_zip,
    uploaded,
)
from miml_core.io.matlab.cells import read_matlab
from miml_core.io.native import read_native
from miml_core.io.options import Choice, ReadOptions
from miml_core.io.selection import choose_feature_files, choose_xml, latest_by_name, nothing_to_read
from miml_core.io.tables.documents import read_documents, text_columns
from miml_core.io.tables.instance_table import read_instance_table
from miml_core.io.tables.rows import TABLE_SUFFIXES, may_be_readme
from miml_core.io.tables.table import read_table
from miml_core.io.train_test import join_pair

if TYPE_CHECKING:
    import pandas as pd

_BAG_SUFFIXES = (".miml", ".mat", ".arff")
_OTHER_PICTURE_SUFFIXES = (".gif", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif")
_KNOWN = (*_BAG_SUFFIXES, ".xml", *TABLE_SUFFIXES, ".zip", *PHOTOS.suffixes, *DOCUMENTS.suffixes)
UPLOAD_SUFFIXES = tuple(suffix[1:] for suffix in dict.fromkeys(_KNOWN))


@dataclass(frozen=True, eq=False)
class Reading:
    """A dataset or an error, and what was understood on the way."""

    dataset: Dataset | None
    error: str | None
    choices: tuple[Choice, ...] = ()
    notices: tuple[str, ...] = ()
    preview: "pd.DataFrame | None" = None


def read_dataset(
    path: str | os.PathLike[str],
    *more_paths: str | os.PathLike[str],
    progress: Progress = silent,
    **options: Any,
) -> Dataset:
    """Read a data set from a file or folder, with any files that belong to it.

    Whatever is left out or joined on the way is reported as a UserWarning.

    Args:
        path: A .miml, .mat, .arff, .csv, .tsv, .txt or .xlsx file, or a folder or zip that holds
            such a file, or labelled photos or documents.
        *more_paths: Files that belong to it: Mulan's XML, a label table, or the other
            half of a train/test pair.
        progress: Called with what is being done and the share finished. It may raise to stop.
        **options: Settle what the files leave open, such as `bag_column`, `label_columns`,
            `group_column` or `decimal`. docs/formats.md lists them all.

    Returns:
        The set, with its features unscaled.

    Raises:
        MIMLError: A file is faulty or allows two readings. The message says where, and the fix.

    Example:
        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> from miml_core import read_dataset
        >>> rows = ["bag,x,y,labels", "a,1.5,2,forest", "a,3,1,forest", "b,0.5,4,forest;sea"]
        >>> with TemporaryDirectory() as folder:
        ...     table = Path(folder, "walks.csv")
        ...     _ = table.write_text("\\n".join(rows))
        ...     data = read_dataset(table)
        >>> data
        Dataset('walks': 2 bags, 3 instances, 2 features, 2 labels)
        >>> data.labels_of(1)
        ['forest', 'sea']
    """
    for option in options:
        require_choice("reading option", option, ReadOptions.__dataclass_fields__)
    paths = [Path(given) for given in (path, *more_paths)]
    label_file = Path(options.get("label_file") or "")
    # `label_file` names a file within the folder or zip, or is the path of one elsewhere.
    is_inside = len(label_file.parts) == 1 and (paths[0] / label_file).is_file()
    if label_file.is_file() and not is_inside:
        others = [p for p in paths[1:] if p.suffix.lower() not in (".xml", *TABLE_SUFFIXES)]
        paths = list(dict.fromkeys([paths[0], *others, label_file]))
        options["label_file"] = None
    findings = Findings(ReadOptions(**options), progress)
    data = _read_paths(paths, findings)
    for notice in dict.fromkeys(findings.notices):
        warnings.warn(notice, UserWarning, stacklevel=2)
    return data


def inspect_upload(
    uploads: Sequence[tuple[str, bytes]],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    progress: Progress = silent,
) -> Reading:
    """Like `read_dataset` on (name, content) pairs, but errors and notices are returned.

    Nothing but their content is ever read. Of several files with one name, the last counts.
    """
    findings = Findings(options, progress)

    def read() -> Dataset:
        with findings.about(_title([uploaded(*pair).name for pair in dict(uploads).items()])):
            latest = latest_by_name(uploads, findings)
            size = sum(len(content) for _, content in latest)
            if size > MAX_UPLOAD_BYTES:
                raise MIMLError(
                    f"{size / 2**20:,.1f} MB is past the limit of {MAX_UPLOAD_BYTES // 2**20} MB "
                    "an upload. Use a subset, or the command line."
                )
            return _read_files([uploaded(*pair) for pair in latest], "", findings)

    return _inspect(read, findings)


def _inspect(read: Callable[[], Dataset], findings: Findings) -> Reading:
    import pandas as pd

    data = message = preview = None
    try:
        data = read()
    except MIMLError as error:
        message = str(error)
    if findings.preview is not None:
        header, rows = findings.preview
        preview = pd.DataFrame(list(rows), columns=list(header))
    notices = tuple(dict.fromkeys(findings.notices))
    return Reading(data, message, tuple(findings.choices.values()), notices, preview)


def _title(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if names[3:] else ", ".join(names) or "No file"


def _read_paths(paths: Sequence[Path], findings: Findings) -> Dataset:
    paths = list(dict.fromkeys(map(full_path, paths)))
    names = [path.name for path in paths]
    files = []
    for path, name in zip(paths, names, strict=True):
        with findings.about(name):
            files += on_disk(path)
    if not any(file.suffix == ".xml" for file in files):
        for path in (path for path in paths if path.suffix.lower() == ".arff"):
            beside = filter(Path.is_file, (path.with_suffix(".xml"), path.with_suffix(".XML")))
            files += [file for xml in beside for file in on_disk(xml)][:1]
    is_folder = bool(paths) and paths[0].is_dir()
    with findings.about(_title(names)):
        return _read_files(files, names[0] if is_folder else "", findings)


def _read_files(given: Sequence[InputFile], album_name: str, findings: Findings) -> Dataset:
    files = []
    for file in given:
        if file.loose and file.suffix == ".zip":
            album_name = file.stem
            with findings.about(file.name):
                files += in_zip(file)
        else:
            files.append(file)
    files.sort(key=natural_order)

    def with_suffix(*suffixes: str) -> list[InputFile]:
        return [file for file in files if file.suffix in suffixes]

    tables = [file for file in with_suffix(*TABLE_SUFFIXES) if not may_be_readme(file)]
    photos, bag_files = with_suffix(*PHOTOS.suffixes), with_suffix(*_BAG_SUFFIXES)
    album = None if bag_files else album_among(files, findings)
    known = {*_KNOWN} - ({".md"} if album is None else set())
    unread = [
        file.name
        for file in files
        if file.suffix in _OTHER_PICTURE_SUFFIXES or (file.loose and file.suffix not in known)
    ]
    if not (album or bag_files or tables):
        raise nothing_to_read(files)
    if unread:
        findings.notice(f"Left out files of a kind that cannot be read: {listed(unread, 6)}.")
    if album:
        name = album_name or f"{album.noun}s"
        return checked_groups(read_album(album, files, name, findings), findings)
    if photos:
        findings.notice("Left out the photos, because a feature file comes with them.")
    parts = []
    chosen = choose_feature_files(bag_files + tables, findings)
    for file in chosen:
        with findings.about(file.name):
            part = _read_feature_file(file, with_suffix(".xml"), findings)
            parts.append(checked_groups(part, findings))
    # 0/1 label columns must match. A column of names may just never mention some label.
    same_labels = "label_separator" not in findings.choices
    data = parts[0] if len(parts) == 1 else join_pair(*parts, same_labels=same_labels)
    if data.texts is None or chosen[0].suffix == ".miml":
        return data
    # Only now, so that the two halves of a pair share one vocabulary.
    return replace(data, **generated(data.texts, DOCUMENTS.generator(findings), findings.progress))


def _read_feature_file(file: InputFile, xmls: Sequence[InputFile], findings: Findings) -> Dataset:
    if file.suffix == ".miml":
        return _read_native(file, findings)
    if file.suffix == ".mat":
        return read_matlab(file, findings)
    if file.suffix == ".arff":
        return read_arff(file, choose_xml(file, xmls, findings), findings)
    table = read_table(file, findings)
    if texts := text_columns(table, findings):
        return read_documents(table, texts, file.stem, findings)
    return read_instance_table(table, file.stem, findings)


def _read_native(file: InputFile, findings: Findings) -> Dataset:
    if findings.options.group_column is not None and not wants_no_groups(findings):
        raise MIMLError(
            f"A .miml file has no columns, and keeps its own groups. Omit "
            f"{option_name('group_column')}."
        )
    content = file.read()
    open_zip(content, ".miml")  # Refuses passwords, and compressions that escape the size limit.
    return read_native(BytesIO(content))
