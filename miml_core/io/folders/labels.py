"""Which labels each file has, from a table or from the subfolders that it lies in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import Findings, folded, listed, option_name, quoted
from miml_core.io.folders.album import Album
from miml_core.io.input_files import InputFile
from miml_core.io.options import ReadOptions
from miml_core.io.tables.group_column import likely_group_columns, read_groups
from miml_core.io.tables.grouping import Grouping, fold_column, read_folds
from miml_core.io.tables.label_columns import choose_label_columns
from miml_core.io.tables.rows import SAMPLE_ROWS, may_be_readme, rows_of
from miml_core.io.tables.table import Texts, read_table
from miml_core.io.tables.table_labels import read_labels
from miml_core.io.train_test import SPLIT_WORDS


@dataclass(frozen=True)
class Labelling:
    names: list[str]
    labels: dict[InputFile, frozenset[str]]
    folds: dict[InputFile, int] = field(default_factory=dict)
    groups: dict[InputFile, str] = field(default_factory=dict)


def label_tables(tables: Sequence[InputFile], album: Album, findings: Findings) -> list[InputFile]:
    """The tables that may label the files. A .txt in their folder may as well be a readme."""
    wanted = folded(findings.options.label_file or "")
    sure = [
        table
        for table in tables
        if not may_be_readme(table) or wanted in (folded(table.name), folded(table.path))
    ]
    return sure or [table for table in tables if lists_files(table, album)]


def lists_files(table: InputFile, album: Album) -> bool:
    """Whether it has a header, and then mostly rows with the name of one of the album's files."""
    with suppress(MIMLError):
        rows = (cells for _, cells in rows_of(table, Findings(ReadOptions())) if any(cells))
        naming = [
            len(cells) > 1 and any({*album.named(cell.strip())} - {table} for cell in cells)
            for cells in islice(rows, SAMPLE_ROWS)
        ]
        return 2 * sum(naming) > len(naming) and not naming[0]
    return False


def from_table(file: InputFile, album: Album, findings: Findings) -> Labelling | None:
    """None if the table names none of the files."""
    table = read_table(file, findings)
    evidence = {name: _evidence(cells, album) for name, cells in table.columns.items()}
    if not any(count for _, count in evidence.values()):
        return None
    roles = ColumnRoles(list(table.columns), findings)
    column = _file_column(evidence, roles, album, findings)
    members: dict[str, InputFile] = {}
    row_ids = []
    for row, cell in enumerate(table.columns[column].tolist()):
        matches = album.named(cell)
        if not cell:
            raise MIMLError(
                f"{table.place(column, row)} is empty. Name a {album.noun} or delete the row."
            )
        if len(matches) > 1:
            raise MIMLError(
                f"{table.place(column, row)}: {quoted(cell)} could be any of "
                f"{listed([album.ids[member] for member in matches])}. Add its folder and suffix."
            )
        row_ids.append(album.ids[matches[0]] if matches else cell)
        members.update((album.ids[member], member) for member in matches)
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
    if missing := [id_ for id_ in bags.ids if id_ not in members]:
        findings.notice(f"Left out labels without a {album.noun}: {listed(missing, 6)}.")
    found = [(index, members[id_]) for index, id_ in enumerate(bags.ids) if id_ in members]
    return Labelling(
        label_names,
        {
            member: frozenset(label_names[label] for label in np.flatnonzero(matrix[index]))
            for index, member in found
        },
        {} if folds is None else {member: int(folds[index]) for index, member in found},
        {} if groups is None else {member: groups[index] for index, member in found},
    )


def _evidence(cells: Texts, album: Album) -> tuple[bool, int]:
    """Whether a column holds file names, and how many files it names.

    Compared in that order, because bare numbers may just count the rows.
    """
    naming = [cell for cell in set(cells.tolist()) if album.named(cell)]
    return any(cell.lower().endswith(album.kind.suffixes) for cell in naming), len(naming)


def _file_column(
    evidence: dict[str, tuple[bool, int]], roles: ColumnRoles, album: Album, findings: Findings
) -> str:
    scores = {name: evidence[name] for name in roles.usable if evidence[name][1]}
    if not scores:
        raise MIMLError(
            f"The column that names the {album.noun}s is left out by "
            f"{option_name('ignore_columns')}. Keep it."
        )
    best = max(scores.values())
    likely = [name for name, score in scores.items() if score == best]
    column = roles.settle_bag_column(
        likely, f"Each of {listed(likely)} could name the {album.noun}s."
    )
    if album.named(column):
        raise MIMLError(
            f"The first row names a {album.noun}. Add a header above it, such as file,labels."
        )
    if column not in scores:
        raise findings.question(
            "bag_column", likely, f"Column {quoted(column)} names no {album.noun}."
        )
    return column


def from_subfolders(album: Album, findings: Findings) -> Labelling | None:
    """One subfolder a label, perhaps under train and test. None if there are not two labels."""
    folders = {member: id_.split("/")[:-1] for member, id_ in album.ids.items() if "/" in id_}
    tops = {folded(parts[0]) for parts in folders.values()}
    folds = {}
    if tops & SPLIT_WORDS.keys() and tops <= {*SPLIT_WORDS, "val", "valid", "validation"}:
        folds = {member: SPLIT_WORDS.get(folded(parts[0]), -1) for member, parts in folders.items()}
        folders = {member: parts[1:] for member, parts in folders.items() if parts[1:]}
        if validation := sorted(tops - SPLIT_WORDS.keys()):
            findings.notice(
                f"The {album.noun}s under {listed(validation)} count as training {album.noun}s."
            )
    names = {folded(parts[0]): parts[0] for parts in folders.values()}
    if len(names) < 2:
        return None
    if deeper := sorted({"/".join(parts) for parts in folders.values() if parts[1:]}):
        findings.notice(f"Only the first folder is the label in {listed(deeper, 6)}.")
    labels = {member: frozenset([names[folded(parts[0])]]) for member, parts in folders.items()}
    return Labelling([names[key] for key in sorted(names)], labels, folds)
