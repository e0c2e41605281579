"""Labels with times: Raven's selection tables, Audacity's label tracks, and tables like them."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile, nearest
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.sounds import SOUNDS
from miml_core.io.names import folded, keyword, quoted
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table

_SUFFIXES = (".txt", ".tsv")
_TIME = re.compile(r"\d+([.,]\d+)?([eE][-+]?\d+)?")
_MOST_TITLE_ROWS = 8
_LABELS = ("annotation", "species", "commonname", "label", "labels", "class", "tags", "calltype")
# Raven's own columns. Its measurements end in their unit.
_OF_RAVEN = re.compile(r"(?i)selection|view|channel|(begin|end) .*|.*\)")
_STARTS = re.compile(r"(start|begin|onset)(time)?(s|sec|seconds)?")
_ENDS = re.compile(r"(end|stop|offset)(time)?(s|sec|seconds)?")


def _cells(text: str) -> list[list[str]]:
    """The rows from the header on, or else from the first label. Another kind of file has none.

    Audacity puts a label's frequencies on a line of their own, after a backslash.
    """
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("\\")]
    for separator in "\t;,":
        # Line by line, so that a quote in one label cannot swallow the next.
        rows = (next(csv.reader([line], delimiter=separator)) for line in lines)
        filled = [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]
        for top, row in enumerate(filled[:_MOST_TITLE_ROWS]):
            if _is_ravens(row) or _has_times(row):
                return filled[top:]
            has_a_time = len(row) > 2 and any(map(_TIME.fullmatch, row[:2]))
            if has_a_time or sum(map(bool, row)) > 2:  # so it is no title
                is_track = any(map(_has_times, filled[top + 1 : top + 2]))
                if is_track and (has_a_time or _names_times(row)):
                    return filled[top + (not has_a_time) :]
                break
    return []


def _is_ravens(header: Sequence[str]) -> bool:
    return any(keyword(name) == "begintimes" for name in header)


def _names_times(header: Sequence[str]) -> bool:
    start, end, _, *more = map(keyword, header)
    return bool(_STARTS.fullmatch(start) and _ENDS.fullmatch(end)) and not any(more)


def _has_times(row: Sequence[str]) -> bool:
    return len(row) > 1 and all(map(_TIME.fullmatch, row[:2]))


def _is_timed(file: InputFile) -> bool:
    with suppress(MIMLError, csv.Error):
        return bool(_cells(next(file.text_blocks(), "")))
    return False


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    if not any(file.suffix in SOUNDS.suffixes for file in files):
        return []
    return [file for file in files if file.suffix in _SUFFIXES and _is_timed(file)]


def _sound_of(file: InputFile, sounds: Sequence[InputFile]) -> str:
    """The one whose name the file's starts with, as dawn.wav for dawn.Table.1.selections.txt."""
    name = folded(file.name)
    for end in reversed([found.start() for found in re.finditer(r"[\W_]", name)]):
        if paths := [one.path for one in sounds if folded(one.stem) == name[:end]]:
            return nearest(paths, file.folder)[0]
    return sounds[0].path if len(sounds) == 1 else file.name


def _track_rows(cells: Sequence[list[str]], sound: str) -> list[dict[str, str]]:
    for row in cells:
        if not _has_times(row):
            raise MIMLError(f"{quoted(' '.join(row))} is not a start, an end and a label.")
    return [
        {"file": sound, "start": start, "end": end, "labels": " ".join(filter(None, label))}
        for start, end, *label in cells
    ]


def _selection_rows(table: Sequence[list[str]], sound: str) -> list[dict[str, str]]:
    header, *cells = table
    others = [name for name in header if name.strip() and not _OF_RAVEN.fullmatch(name.strip())]
    known = [name for key in _LABELS for name in others if keyword(name) == key]
    if not (known or len(others) == 1):
        raise MIMLError("One column must hold the labels. Call it Annotation or Species.")
    rows, are_offset = [], "fileoffsets" in map(keyword, header)
    for own in cells:
        row = dict(zip(map(keyword, header), map(str.strip, own), strict=False))
        try:
            begin, end, start = (
                float(row[key].replace(",", "."))
                for key in ("begintimes", "endtimes", "fileoffsets" if are_offset else "begintimes")
            )
        except (KeyError, ValueError) as error:
            raise MIMLError(f"The times of selection {quoted(own[0])} are no numbers.") from error
        file = row.get("beginfile") or row.get("beginpath") or sound
        label = row.get(keyword((known or others)[0]), "")
        rows.append(
            {"file": file, "start": str(start), "end": str(start + end - begin), "labels": label}
        )
    if len({row["file"] for row in rows}) > 1 and not are_offset:
        raise MIMLError("Its times run across several sounds. Add the column File Offset (s).")
    # A table without selections says that there is nothing to hear.
    return rows or [{"file": sound, "start": "0", "end": "0", "labels": ""}]


def _read(own: Sequence[InputFile], files: Sequence[InputFile]) -> Table:
    sounds, rows = [file for file in files if file.suffix in SOUNDS.suffixes], []
    for file in own:
        try:
            cells = _cells(file.text())
            rows_of = _selection_rows if _is_ravens(cells[0]) else _track_rows
            rows += rows_of(cells, _sound_of(file, sounds))
        except (MIMLError, csv.Error) as error:
            raise MIMLError(f"{quoted(file.name)}: {error}") from error
    table = Table.of(
        list(rows[0]), [Cells.of([row[key].strip() for row in rows]) for key in rows[0]]
    )
    return replace(table, labels=["labels"], name_separator="none", times=("start", "end"))


def with_times(table: Table) -> Table | None:
    """Any table of sound files with a start and an end in each row."""
    start, end = (
        next((name for name in table.columns if pattern.fullmatch(keyword(name))), None)
        for pattern in (_STARTS, _ENDS)
    )
    firsts = (cell for cells in table.columns.values() for cell in cells.first_filled(1))
    if start and end and any(cell.lower().endswith(SOUNDS.suffixes) for cell in firsts):
        return replace(table, times=(start, end))
    return None


TIMED_LABELS = AnnotationFormat("The timed labels", _SUFFIXES, _recognize, _read)
