"""A user's files, turned into a Dataset. docs/formats.md lists the formats and options."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.limits import MAX_UPLOAD_BYTES
from miml_core._runtime.progress import Progress, silent, watching
from miml_core._runtime.workspace import process_workspace
from miml_core.datasets.dataset import Dataset
from miml_core.io.assembly import read_files
from miml_core.io.files import full_path, on_disk, uploaded, with_suffix
from miml_core.io.formats.registry import TABLE_SUFFIXES
from miml_core.io.iterables import unique
from miml_core.io.names import listed, numbered
from miml_core.io.options import ENCODINGS, OPTIONS, ReadOptions, option_name
from miml_core.io.report import ReadReport, about, offer, offered, recording, warn
from miml_core.io.request import ReadRequest


def read_dataset(
    path: str | os.PathLike[str],
    *more_paths: str | os.PathLike[str],
    like: Dataset | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Dataset:
    """Read a data set from a file or folder, with any files that belong to it.

    Parameters
    ----------
    path : str or path-like
        A table, an array, a .miml, .mat or .arff file, or a folder or zip with such files, or with
        photos, sounds, documents or one feature file per bag. Labelling tools' exports are
        recognized.
    *more_paths : str or path-like
        Files that belong to it: Mulan's XML, a label table, the photos that show the bags, or the
        other half of a train/test pair.
    like : Dataset, optional
        The set that is to label these bags. They get its features, by name, or go through its
        generator, and need no labels.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop.
    **options : str or list of str
        Settle what the files leave open, such as `bag_column`, `label_columns`, `group_column` or
        `decimal`. They are the command's flags for reading, and docs/formats.md lists them all.
        Photos become "dinov2-regions" bags, whose model (88 MB) is downloaded at its first use.
        `generator="grid-3"` needs no model, and `generator` may be a function, as in `rebag`.

    Returns
    -------
    Dataset
        The set, with its features unscaled.

    Raises
    ------
    MIMLError
        A file is faulty or allows two readings, or an option is unknown. The message says where,
        and the fix.

    Warns
    -----
    UserWarning
        For whatever is left out or joined on the way.

    Examples
    --------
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
    main, *others = map(Path, (path, *more_paths))
    label_file = Path(options.get("label_file") or "")
    # `label_file` names a file within the folder or zip, or is the path of one elsewhere.
    is_inside = len(label_file.parts) == 1 and (main / label_file).is_file()
    if label_file.is_file() and not is_inside:
        others = [file for file in others if file.suffix.lower() not in (".xml", *TABLE_SUFFIXES)]
        others.append(label_file)
        options["label_file"] = label_file.name if main.suffix.lower() in TABLE_SUFFIXES else None
    request = request_for(options, like)
    # In this workspace, what a model has encoded is kept on disk for the next reading.
    with watching(progress), recording() as told, process_workspace().active():
        try:
            data = _read_paths(unique(map(full_path, [main, *others])), request)
        except MIMLError as error:
            raise MIMLError(_with_first_rows(str(error), told)) from error
    for notice in told.notices:
        warnings.warn(notice, stacklevel=2)
    return data


def request_for(options: Mapping[str, Any], like: Dataset | None) -> ReadRequest:
    """Make a request of a function's keyword arguments, and name any that is no option."""
    for option in options:
        require_choice("reading option", option, OPTIONS)
    return ReadRequest(**options, like=like)


def _read_paths(paths: Sequence[Path], request: ReadRequest) -> Dataset:
    files = []
    for path in paths:
        with about(path.name):
            files += on_disk(path)
    if not with_suffix(files, ".xml"):
        for arff in (path for path in paths if path.suffix.lower() == ".arff"):
            beside = filter(Path.is_file, map(arff.with_suffix, (".xml", ".XML")))
            files += next(map(on_disk, beside), [])
    with about(_title([path.name for path in paths])):
        return read_files(files, paths[0].name if paths[0].is_dir() else "", request)


def _with_first_rows(message: str, told: ReadReport) -> str:
    """Add to a table's refusal how its first three rows were split."""
    if told.preview is None or not message.startswith(f"{told.previewed}:"):
        return message
    header = [*told.preview]
    rows = [*told.preview.to_numpy()]
    if header != numbered(len(header), "column "):
        rows.insert(0, header)
    shown = (f"[{listed([cell[:24] for cell in cells], 8)}]" for cells in rows[:3])
    return f"{message} Its first rows, as we split them: {' '.join(shown)}"


def inspect_upload(
    uploads: Sequence[tuple[str, bytes]],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    progress: Progress = silent,
    like: Dataset | None = None,
) -> ReadReport:
    """Read (name, content) pairs as `read_dataset` reads files, and return any error too.

    Nothing but their content is ever read. Of several files with one name, the last counts.
    Photos get color features unless a generator is named, so that no download starts unasked.
    """
    with watching(progress), recording() as told:
        try:
            request = ReadRequest(**vars(options), like=like, is_preview=True)
            told.dataset = _read_uploads(uploads, request)
        except MIMLError as error:
            told.error = str(error)
        # Whatever the user has set, or a message tells them to set, must have a control.
        messages = " ".join([told.error or "", *told.notices])
        for option, value in vars(options).items():
            if (value or option_name(option) in messages) and not offered(option):
                fixed = ENCODINGS if option == "encoding" else OPTIONS[option]["choices"]
                offer(option, fixed, value)
    return told


def _read_uploads(uploads: Sequence[tuple[str, bytes]], request: ReadRequest) -> Dataset:
    latest = dict(uploads)
    files = [uploaded(*pair) for pair in latest.items()]
    with about(_title([file.name for file in files])):
        if len(latest) < len(uploads):
            warn("A later file replaces the earlier one of its name.")
        size = sum(map(len, latest.values()))
        if size > MAX_UPLOAD_BYTES:
            raise MIMLError(
                f"{size / 2**20:,.1f} MB is past the limit of {MAX_UPLOAD_BYTES // 2**20} MB "
                "an upload. Use a subset, or the command line."
            )
        return read_files(files, "", request)


def _title(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if names[3:] else ", ".join(names) or "No file"
