"""Which labels each photo has, from a table or from the subfolders that it lies in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import Findings, folded, listed, option_name, quoted
from miml_core.io.input_files import InputFile
from miml_core.io.tables.group_column import likely_group_columns, read_groups
from miml_core.io.tables.grouping import Grouping, fold_column, read_folds
from miml_core.io.tables.label_columns import choose_label_columns
from miml_core.io.tables.rows import SAMPLE_ROWS, may_be_readme
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import Texts, read_table
from miml_core.io.tables.table_labels import read_labels
from miml_core.io.train_test import SPLIT_WORDS

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp")


@dataclass(frozen=True)
class Labelling:
    names: list[str]
    labels: dict[InputFile, frozenset[str]]
    folds: dict[InputFile, int] = field(default_factory=dict)
    groups: dict[InputFile, str] = field(default_factory=dict)


class Album:
    """Photos, and the ways in which a table may name them."""

    def __init__(self, photos: Sequence[InputFile]) -> None:
        folders = [photo.path.split("/")[:-1] for photo in photos]
        levels = zip(*folders, strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        self.ids = {photo: "/".join(photo.path.split("/")[shared:]) for photo in photos}
        self._by_id: dict[str, list[InputFile]] = defaultdict(list)
        self._by_ending: dict[str, list[InputFile]] = defaultdict(list)
        for photo, id_ in self.ids.items():
            self._by_id[folded(id_)].append(photo)
            for ending in _endings(photo.path):
                self._by_ending[ending].append(photo)
                self._by_ending[ending.removesuffix(photo.suffix)].append(photo)

    def named(self, cell: str) -> list[InputFile]:
        """A cell may omit folders and the suffix, or give a longer path from another computer."""
        whole, *shorter = _endings(restored_text(cell))
        matches = self._by_id.get(whole) or self._by_ending.get(whole)
        matches = matches or next(filter(None, map(self._by_id.get, shorter)), [])
        return [photo for photo in matches if self.ids[photo] == cell] or matches


def _endings(path: str) -> list[str]:
    parts = re.split(r"[/\\]+", folded(path))[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def label_tables(tables: Sequence[InputFile], album: Album, findings: Findings) -> list[InputFile]:
    """The tables that may label the photos. A .txt in their folder may as well be a readme."""
    wanted = folded(findings.options.label_file or "")
    sure = [
        table
        for table in tables
        if not may_be_readme(table) or wanted in (folded(table.name), folded(table.path))
    ]
    return sure or [table for table in tables if _lists_photos(table, album)]


def _lists_photos(file: InputFile, album: Album) -> bool:
    """Whether a text has a header and then mostly rows with a photo's name among their cells."""
    with suppress(MIMLError), file.text() as text:
        rows = (re.split(r"[\t,;|]", line) for line in text if line.strip(" \t,;|\n"))
        names_photo = [
            len(cells) > 1 and any(album.named(cell.strip(' "\n')) for cell in cells)
            for cells in islice(rows, SAMPLE_ROWS)
        ]
        return 2 * sum(names_photo) > len(names_photo) and not names_photo[0]
    return False


def from_table(file: InputFile, album: Album, findings: Findings) -> Labelling | None:
    """None if the table names none of the photos."""
    table = read_table(file, findings)
    evidence = {name: _evidence(cells, album) for name, cells in table.columns.items()}
    if not any(count for _, count in evidence.values()):
        return None
    roles = ColumnRoles(list(table.columns), findings)
    column = _photo_column(evidence, roles, album, findings)
    photos: dict[str, InputFile] = {}
    row_ids = []
    for row, cell in enumerate(table.columns[column].tolist()):
        matches = album.named(cell)
        if not cell:
            raise MIMLError(f"{table.place(column, row)} is empty. Name a photo or delete the row.")
        if len(matches) > 1:
            raise MIMLError(
                f"{table.place(column, row)}: {quoted(cell)} could be any of "
                f"{listed([album.ids[photo] for photo in matches])}. Add its folder and suffix."
            )
        row_ids.append(album.ids[matches[0]] if matches else cell)
        photos.update((album.ids[photo], photo) for photo in matches)
    bags = Grouping.by(row_ids)
    free = [name for name in roles.usable if name != column]
    fold_name = fold_column(table, free)
    free = [name for name in free if name != fold_name]
    likely_groups = likely_group_columns(table, free, bags, findings)
    label_columns = choose_label_columns(
        table, roles, free, bags, findings, features=False, likely_groups=likely_groups
    )
    matrix, label_names = read_labels(table, label_columns, bags, findings)
    folds = read_folds(table, fold_name, bags)
    groups = read_groups(table, roles.group.column, bags)
    if unused := [name for name in free if name not in (*label_columns, roles.group.column)]:
        findings.notice(f"Left out columns that are not labels: {listed(unused)}.")
    if missing := [id_ for id_ in bags.ids if id_ not in photos]:
        findings.notice(f"Left out labels without a photo: {listed(missing, 6)}.")
    found = [(index, photos[id_]) for index, id_ in enumerate(bags.ids) if id_ in photos]
    return Labelling(
        label_names,
        {
            photo: frozenset(label_names[label] for label in np.flatnonzero(matrix[index]))
            for index, photo in found
        },
        {} if folds is None else {photo: int(folds[index]) for index, photo in found},
        {} if groups is None else {photo: groups[index] for index, photo in found},
    )


def _evidence(cells: Texts, album: Album) -> tuple[bool, int]:
    """Whether a column holds file names, and how many photos it names.

    Compared in that order, because bare numbers may just count the rows.
    """
    naming = [cell for cell in set(cells.tolist()) if album.named(cell)]
    return any(cell.lower().endswith(PHOTO_SUFFIXES) for cell in naming), len(naming)


def _photo_column(
    evidence: dict[str, tuple[bool, int]], roles: ColumnRoles, album: Album, findings: Findings
) -> str:
    scores = {name: evidence[name] for name in roles.usable if evidence[name][1]}
    if not scores:
        raise MIMLError(
            f"The column that names the photos is left out by {option_name('ignore_columns')}. "
            "Keep it."
        )
    best = max(scores.values())
    likely = [name for name, score in scores.items() if score == best]
    column = roles.settle_bag_column(likely, f"Each of {listed(likely)} could name the photos.")
    if album.named(column):
        raise MIMLError("The first row names a photo. Add a header above it, such as file,labels.")
    if column not in scores:
        raise findings.question("bag_column", likely, f"Column {quoted(column)} names no photo.")
    return column


def from_subfolders(album: Album, findings: Findings) -> Labelling | None:
    """One subfolder a label, perhaps under train and test. None if there are not two labels."""
    folders = {photo: id_.split("/")[:-1] for photo, id_ in album.ids.items() if "/" in id_}
    tops = {folded(parts[0]) for parts in folders.values()}
    folds = {}
    if tops & SPLIT_WORDS.keys() and tops <= {*SPLIT_WORDS, "val", "valid", "validation"}:
        folds = {photo: SPLIT_WORDS.get(folded(parts[0]), -1) for photo, parts in folders.items()}
        folders = {photo: parts[1:] for photo, parts in folders.items() if parts[1:]}
        if validation := sorted(tops - SPLIT_WORDS.keys()):
            findings.notice(f"The photos under {listed(validation)} count as training photos.")
    names = {folded(parts[0]): parts[0] for parts in folders.values()}
    if len(names) < 2:
        return None
    if deeper := sorted({"/".join(parts) for parts in folders.values() if parts[1:]}):
        findings.notice(f"Only the first folder is the label in {listed(deeper, 6)}.")
    labels = {photo: frozenset([names[folded(parts[0])]]) for photo, parts in folders.items()}
    return Labelling([names[key] for key in sorted(names)], labels, folds)
