"""Labels with times: Raven's selection tables, Audacity's label tracks, and tables like them."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import PureWindowsPath

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import InputFile
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.sounds import SOUNDS
from miml_core.io.names import keyword, quoted
from miml_core.io.partners import partners, twins
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table
from miml_core.media.sounds.decoding import decoding

_SUFFIXES = (".txt", ".tsv")
_TIME = re.compile(r"\d+([.,]\d+)?([eE][-+]?\d+)?")
_MOST_TITLE_ROWS = 8
_OF_A_ROW = ("file", "start", "end")
_LABELS = ("species", "commonname", "annotation", "label", "labels", "class", "tags", "calltype")
# What tools and people add to a sound's name, as in dawn.Table.1.selections.txt.
_ADDED = re.compile(
    r"(?i)(\.(wav|flac|ogg|mp3|aiff?))?"
    r"(\.(table|band|birdnet)\b.*|[-_. ]+(label|annotation|selection|track).*)?$"
)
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


def _first_row(file: InputFile) -> list[str]:
    with suppress(MIMLError, csv.Error):
        return next(iter(_cells(next(file.text_blocks(), ""))), [])
    return []


def _recognize(files: Sequence[InputFile]) -> list[InputFile]:
    texts = [file for file in files if file.suffix in _SUFFIXES]
    if any(file.suffix in SOUNDS.suffixes for file in files):
        return list(filter(_first_row, texts))
    # Without sounds, a single table may be meant for its measurements.
    are_ravens = len(texts) > 1 and all(_is_ravens(_first_row(file)) for file in texts[:2])
    return list(filter(_first_row, texts)) if are_ravens else []


class _Sounds:
    """Finds the sound that a table is for, or that one of its cells names."""

    def __init__(self, tables: Sequence[InputFile], files: Sequence[InputFile]) -> None:
        self._files = {file.path: file for file in files if file.suffix in SOUNDS.suffixes}
        self._stems = {file: _ADDED.sub("", file.stem, count=1) for file in tables}
        self._own = partners(self._stems, self._files.values()) | twins(
            tables, self._files.values()
        )
        if len(tables) == len(self._files) == 1:
            self._own[tables[0]] = next(iter(self._files))
        self.named = cache(self._named)

    def of(self, table: InputFile) -> str:
        """If it is missing, give a name that fits no other sound."""
        return self._own.get(table, table.path if self._files else self._stems[table])

    def _named(self, table: InputFile, name: str) -> str:
        stem = PureWindowsPath(name).stem
        return partners({table: stem}, self._files.values()).get(table, name)

    def seconds(self, path: str) -> float:
        if path not in self._files:
            raise MIMLError(f"A selection runs on from {quoted(path)}, which is missing. Add it.")
        with self._files[path].open() as (stream, _), decoding(stream) as sound:
            return float(sound.frames / sound.samplerate)


def _track_rows(cells: Sequence[list[str]], sound: str) -> list[dict[str, str]]:
    for row in cells:
        if not _has_times(row):
            raise MIMLError(f"{quoted(' '.join(row))} is not a start, an end and a label.")
    return [
        {"file": sound, "start": start, "end": end, "labels": " ".join(filter(None, label))}
        for start, end, *label in cells
    ]


def _selection_rows(
    table: Sequence[list[str]], file: InputFile, sounds: _Sounds
) -> list[dict[str, str]]:
    header, *cells = table
    others = [name for name in header if name and not _OF_RAVEN.fullmatch(name)]
    if not others:
        raise MIMLError("One column must hold the labels. Call it Annotation or Species.")
    rows, are_offset = [], "fileoffsets" in map(keyword, header)
    for own in cells:
        row = dict(zip(map(keyword, header), own, strict=False))
        try:
            begin, end, start = (
                float(row[key].replace(",", "."))
                for key in ("begintimes", "endtimes", "fileoffsets" if are_offset else "begintimes")
            )
        except (KeyError, ValueError) as error:
            raise MIMLError(f"The times of selection {quoted(own[0])} are no numbers.") from error
        first, last = (
            row.get(f"{side}file") or row.get(f"{side}path") for side in ("begin", "end")
        )
        sound, end = sounds.named(file, first) if first else sounds.of(file), start + end - begin
        spans = [(sound, start, end)]
        if first and last and (following := sounds.named(file, last)) != sound:
            seconds = sounds.seconds(sound)
            spans = [(sound, start, max(start, seconds)), (following, 0.0, max(0, end - seconds))]
        said = {name: row.get(keyword(name), "") for name in others}
        rows += [said | {"file": one, "start": str(a), "end": str(b)} for one, a, b in spans]
    if len({row["file"] for row in rows}) > 1 and not are_offset:
        raise MIMLError("Its times run across several sounds. Add the column File Offset (s).")
    # A table without selections says that there is nothing to hear.
    return rows or [{"file": sounds.of(file), "start": "", "end": ""}]


def _read(own: Sequence[InputFile], files: Sequence[InputFile]) -> Table:
    sounds, rows = _Sounds(own, files), []
    for file in own:
        try:
            cells = _cells(file.text())
            if _is_ravens(cells[0]):
                found = _selection_rows(cells, file, sounds)
            else:
                found = _track_rows(cells, sounds.of(file))
        except (MIMLError, csv.Error) as error:
            raise MIMLError(f"{quoted(file.name)}: {error}") from error
        # Each table may have its labels under another name.
        said = {keyword(name): name for name in found[0] if name not in _OF_A_ROW}
        likely = [said[key] for key in _LABELS if key in said] or [*said.values()] * (
            len(said) == 1
        )
        rows += [row | {"labels": row[likely[0]]} if likely else row for row in found]
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = [Cells.of([row.get(name, "").strip() for row in rows]) for name in names]
    said_anywhere = [name for name in names if name not in _OF_A_ROW]
    return replace(
        Table.of(names, columns),
        labels=["labels"] if "labels" in names else said_anywhere,
        spare=said_anywhere,
        are_labels_sure=False,
        declares_blanks=True,
        name_separator="none",
        times=("start", "end"),
    )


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
