"""Labels with times: Raven's selection tables, Audacity's label tracks, and tables like them."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import PureWindowsPath

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import Files, InputFile, at_place, if_damaged
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.sounds import SOUNDS
from miml_core.io.guessing.measurements import time_span
from miml_core.io.iterables import first, unique, without
from miml_core.io.names import keyword, quoted
from miml_core.io.partners import partners, twins
from miml_core.io.tables.table import Table
from miml_core.media.sounds.decoding import decoding

Rows = list[list[str]]
Record = dict[str, str]

_TIME = re.compile(r"\d+([.,]\d+)?([eE][-+]?\d+)?")
_MOST_TITLE_ROWS = 8
_PLACE = ("file", "start", "end")
_LABELS = ("species", "commonname", "annotation", "label", "labels", "class", "tags", "calltype")
# What tools and people add to a sound's name, as in dawn.Table.1.selections.txt.
_ADDED = re.compile(
    r"(?i)(\.(wav|flac|ogg|mp3|aiff?))?"
    r"(\.(table|band|birdnet)\b.*|[-_. ]+(label|annotation|selection|track).*)?$"
)
# Raven's own columns. Its measurements end in their unit.
_OF_RAVEN = re.compile(r"(?i)selection|view|channel|(begin|end) .*|.*\)")


def _rows(text: str) -> Rows:
    """Split the rows from the header on, or else from the first label. Other files have none.

    Audacity puts a label's frequencies on a line of their own, after a backslash.
    """
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("\\")]
    for separator in "\t;,":
        # Line by line, so that a quote in one label cannot swallow the next.
        split = ([*map(str.strip, *csv.reader([line], delimiter=separator))] for line in lines)
        rows = [*filter(any, split)]
        for top, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if _is_ravens(row) or _has_times(row):
                return rows[top:]
            has_a_time = len(row) > 2 and any(map(_TIME.fullmatch, row[:2]))
            if has_a_time or sum(map(bool, row)) > 2:  # so it is no title
                is_header = time_span(row[:2]) and not any(map(keyword, row[3:]))
                if (has_a_time or is_header) and any(map(_has_times, rows[top + 1 : top + 2])):
                    return rows[top + 1 :] if is_header else rows[top:]
                break
    return []


def _is_ravens(header: Sequence[str]) -> bool:
    return "begintimes" in map(keyword, header)


def _has_times(row: Sequence[str]) -> bool:
    return len(row) > 1 and all(map(_TIME.fullmatch, row[:2]))


def _first_row(file: InputFile) -> list[str]:
    with suppress(MIMLError, csv.Error):
        return first(_rows(next(file.text_blocks(), ""))) or []
    return []


def _recognize(files: Files) -> Files:
    texts = TIMED_LABELS.among(files)
    # Without sounds, a single table may be meant for its measurements.
    if SOUNDS.among(files) or (len(texts) > 1 and all(map(_is_ravens, map(_first_row, texts[:2])))):
        return [*filter(_first_row, texts)]
    return []


def _seconds(path: str, sounds: Files) -> float:
    file = first(file for file in sounds if file.path == path)
    if not file:
        raise MIMLError(f"A selection runs on from {quoted(path)}, which is missing. Add it.")
    with file.open() as stream, decoding(stream) as sound:
        return sound.frames / sound.samplerate


def _track(rows: Rows, sound: str) -> Iterator[Record]:
    for row in rows:
        if not _has_times(row):
            raise MIMLError(f"{quoted(' '.join(row))} is not a start, an end and a label.")
        start, end, *words = row
        yield {"file": sound, "start": start, "end": end, "labels": " ".join(filter(None, words))}


def _selections(rows: Rows, file: InputFile, own: str, sounds: Files) -> list[Record]:
    """Read a Raven table, which is for its `own` sound unless its rows name theirs."""

    @cache
    def named(name: str) -> str:
        return partners({file: PureWindowsPath(name).stem}, sounds).get(file, name)

    header, *rows = rows
    others = [name for name in header if name and not _OF_RAVEN.fullmatch(name)]
    if not others:
        raise MIMLError("One column must hold the labels. Call it Annotation or Species.")
    keys = [*map(keyword, header)]
    records = []
    offset = "fileoffsets" if "fileoffsets" in keys else None
    for cells in rows:
        row = dict(zip(keys, cells, strict=False))
        with if_damaged(f"The times of selection {quoted(cells[0])} are no numbers."):
            begin, end, start = (
                float(row[key].replace(",", "."))
                for key in ("begintimes", "endtimes", offset or "begintimes")
            )
        begins_in, ends_in = (
            row.get(f"{side}file") or row.get(f"{side}path") for side in ("begin", "end")
        )
        sound = named(begins_in) if begins_in else own
        end = start + end - begin
        spans = [(sound, start, end)]
        if begins_in and ends_in and (following := named(ends_in)) != sound:
            seconds = _seconds(sound, sounds)
            spans = [(sound, start, max(start, seconds)), (following, 0.0, max(0, end - seconds))]
        said = {name: row.get(keyword(name), "") for name in others}
        records += [said | dict(zip(_PLACE, map(str, span), strict=True)) for span in spans]
    if len({record["file"] for record in records}) > 1 and not offset:
        raise MIMLError("Its times run across several sounds. Add the column File Offset (s).")
    # Each table may have its labels under another name.
    by_key = {keyword(name): name for name in without(others, _PLACE)}
    if column := first(by_key.values() if len(by_key) == 1 else map(by_key.get, _LABELS)):
        records = [record | {"labels": record[column]} for record in records]
    # A table without selections says that there is nothing to hear.
    return records or [{"file": own, "start": "", "end": ""}]


def _read(tables: Files, files: Files) -> Table:
    sounds = SOUNDS.among(files)
    records = []
    stems = {file: _ADDED.sub("", file.stem, count=1) for file in tables}
    paths = partners(stems, sounds) | twins(tables, sounds)
    if len(tables) == len(sounds) == 1:
        paths[tables[0]] = sounds[0].path
    for file in tables:
        with at_place(quoted(file.name)), if_damaged("A cell is too long.", (csv.Error,)):
            rows = _rows(file.text())
            # A table without a sound gets a name that fits no other.
            own = paths.get(file, file.path if sounds else stems[file])
            if _is_ravens(rows[0]):
                records += _selections(rows, file, own, sounds)
            else:
                records += _track(rows, own)
    names = unique(chain(*records))
    table = Table.of_texts({name: [record.get(name, "") for record in records] for name in names})
    said = without(names, _PLACE)
    table = replace(table, spare=said, are_labels_sure=False, times=_PLACE[1:])
    return table.with_label_lists(["labels"] if "labels" in names else said)


def timed_dialect(table: Table) -> Table | None:
    """Recognize any table of sound files with a start and an end in each row."""
    times = time_span(table)
    firsts = (cell for cells in table.values() for cell in cells.sample[:1])
    if times and any(cell.lower().endswith(SOUNDS.suffixes) for cell in firsts):
        return replace(table, times=times)
    return None


TIMED_LABELS = AnnotationFormat((".txt", ".tsv"), "The timed labels", _recognize, _read)
