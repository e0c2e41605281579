"""A user's files, turned into a Dataset. docs/formats.md lists the formats and options."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.limits import MAX_UPLOAD_BYTES
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.dataset import Dataset
from miml_core.io.assembly import read_files
from miml_core.io.files import (
    full_path,
    on_disk,
    uploaded,
)
from miml_core.io.findings import Findings
from miml_core.io.formats.registry import TABLE_SUFFIXES
from miml_core.io.names import listed
from miml_core.io.options import OPTIONS, Choice, ReadOptions, option_name

if TYPE_CHECKING:
    import pandas as pd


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
    like: Dataset | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Dataset:
    """Read a data set from a file or folder, with any files that belong to it.

    Whatever is left out or joined on the way is reported as a UserWarning.

    Args:
        path: A table, an array, a .miml, .mat or .arff file, or a folder or zip with such files,
            or with photos, sounds, documents or one feature file per bag. Labelling tools' exports
            are recognized.
        *more_paths: Files that belong to it: Mulan's XML, a label table, the photos that show
            the bags, or the other half of a train/test pair.
        like: The set that is to label these bags. They get its features, by name, or go through
            its generator, and need no labels.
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
    paths = [Path(given) for given in (path, *more_paths)]
    label_file = Path(options.get("label_file") or "")
    # `label_file` names a file within the folder or zip, or is the path of one elsewhere.
    is_inside = len(label_file.parts) == 1 and (paths[0] / label_file).is_file()
    if label_file.is_file() and not is_inside:
        others = [p for p in paths[1:] if p.suffix.lower() not in (".xml", *TABLE_SUFFIXES)]
        paths = list(dict.fromkeys([paths[0], *others, label_file]))
        options["label_file"] = (
            label_file.name if paths[0].suffix.lower() in TABLE_SUFFIXES else None
        )
    findings = findings_for(options, like)
    with watching(progress):
        try:
            data = _read_paths(paths, findings)
        except MIMLError as error:
            raise MIMLError(findings.with_first_rows(str(error))) from error
    for notice in dict.fromkeys(findings.notices):
        warnings.warn(notice, UserWarning, stacklevel=2)
    return data


def findings_for(options: dict[str, Any], like: Dataset | None) -> Findings:
    for option in options:
        require_choice("reading option", option, OPTIONS)
    return Findings(ReadOptions(**options), like=like)


def inspect_upload(
    uploads: Sequence[tuple[str, bytes]],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    progress: Progress = silent,
    like: Dataset | None = None,
) -> Reading:
    """Like `read_dataset` on (name, content) pairs, but errors and notices are returned.

    Nothing but their content is ever read. Of several files with one name, the last counts.
    """
    findings = Findings(options, like=like)

    def read() -> Dataset:
        with findings.about(_title([uploaded(*pair).name for pair in dict(uploads).items()])):
            latest = _latest_by_name(uploads, findings)
            size = sum(len(content) for _, content in latest)
            if size > MAX_UPLOAD_BYTES:
                raise MIMLError(
                    f"{size / 2**20:,.1f} MB is past the limit of {MAX_UPLOAD_BYTES // 2**20} MB "
                    "an upload. Use a subset, or the command line."
                )
            return read_files([uploaded(*pair) for pair in latest], "", findings)

    with watching(progress):
        return _inspect(read, findings)


def _latest_by_name(
    uploads: Sequence[tuple[str, bytes]], findings: Findings
) -> list[tuple[str, bytes]]:
    """A file that is uploaded again under the same name is a correction of the earlier one."""
    times = Counter(name for name, _ in uploads)
    if repeated := [name for name, count in times.items() if count > 1]:
        findings.notice(
            f"A later file replaces the earlier one of its name: {listed(repeated, 6)}."
        )
    return list(dict(uploads).items())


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
    # Whatever a message tells the user to set must have a control.
    for option, about in OPTIONS.items():
        is_named = any(option_name(option) in told for told in (message or "", *notices))
        if is_named and "choices" in about and option not in findings.choices:
            findings.offer(option, about["choices"], getattr(findings.options, option))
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
        return read_files(files, names[0] if is_folder else "", findings)
