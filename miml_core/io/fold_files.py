"""Folds that a table lists by the bags' ids, such as the file that --save-folds writes."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import ListedFolds
from miml_core.io.files import InputFile, full_path, on_disk
from miml_core.io.formats.registry import only_table
from miml_core.io.guessing.parts import TEST, TRAIN
from miml_core.io.iterables import grouped_by, without
from miml_core.io.names import finder, listed, quoted
from miml_core.io.report import about, recording
from miml_core.io.tables.table import Table

MOST_FOLDS = 2000
_ID_COLUMNS = ("bag", "bag id", "id", "file", "filename", "name")
_FOLD_COLUMNS = ("fold", "folds", "test fold", "cv fold")
_PART_COLUMNS = ("split", "set", "subset", "part", "partition", "role")
_PARTS = {TRAIN, TEST}


class _Row(NamedTuple):
    """One bag's `part` in one fold. A bag that only trains may have no `fold`."""

    bag: str
    repeat: str
    fold: str
    part: str


def read_folds(source: str | os.PathLike[str] | InputFile, data: Dataset) -> ListedFolds:
    """Read which bags each fold tests. Every labelled bag of `data` must be listed."""
    if isinstance(source, InputFile):
        name = source.name
        files = [source]
    elif full_path(source).is_file():
        name = str(source)
        files = on_disk(full_path(source))
    else:
        raise MIMLError(
            f'folds must be a number, "published", "holdout" or a file, and {source} is no file.'
        )
    with recording(), about(Path(name).name):
        table = only_table(files, "Folds are a CSV or Excel file of bag and fold.")
        # `miml rank` saves several sets' folds in one file.
        sets = table.called("dataset")
        if sets and len(table[sets].distinct) > 1:
            table = table.rows(np.flatnonzero([cell == data.name for cell in table[sets]]))
        return _folds(name, _with_own_ids(_rows(table, data), data), data.only_labelled())


def _words(table: Table, column: str | None) -> list[str]:
    """Spell a column's values in one way. A stray word among them must not become a fold."""
    if not column:
        return [""] * table.n_rows
    words = [*map(_spelled, table[column])]
    are_parts = bool(_PARTS & {*words})
    if are_parts or any(map(str.isdecimal, words)):
        for row, word in enumerate(words):
            if not re.fullmatch("train|test" if are_parts else r"\d*", word):
                fault = "neither train nor test" if are_parts else "no whole number"
                raise MIMLError(
                    f"{table.place(column, row)}: {quoted(table[column][row])} is {fault}."
                )
    return words


def _spelled(cell: str) -> str:
    """Give 1, 1.0 and 01 one spelling, Training and train too, and none to "never tested"."""
    with suppress(ValueError):
        cell = f"{float(cell.replace(',', '.')):g}"
    return re.sub("^(na|nan|null|none|-1)$|(?<=train)ing|(?<=test)ing", "", cell.casefold())


def _rows(table: Table, data: Dataset) -> list[_Row]:
    fold = table.called(*_FOLD_COLUMNS)
    part = table.called(*_PART_COLUMNS)
    repeats, folds, parts = (_words(table, name) for name in (table.called("repeat"), fold, part))
    others = without(table, [fold, part])
    train = table.called(TRAIN)
    test = table.called(TEST)
    ids = others[0] if len(others) == 1 else table.called(data.id_column or "bag", *_ID_COLUMNS)
    if not ids and train and test:  # two lists of ids
        return [
            _Row(bag, repeats[row], folds[row], part)
            for part, column in ((TRAIN, train), (TEST, test))
            for row, bag in enumerate(table[column])
            if bag
        ]
    if not (ids and (fold or part)):
        raise MIMLError(
            "Folds need a column bag beside a column fold or split, or two columns of ids called "
            f"train and test. This table has {listed(table)}."
        )
    # A column of either name may hold either kind of value.
    if _PARTS & {*folds} or not (fold or _PARTS & {*parts}):
        folds, parts = parts, folds
    if not _PARTS & {*parts}:
        parts = [TEST if fold else TRAIN for fold in folds]
    return [*map(_Row, table[ids], repeats, folds, parts)]


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (len(name), name))


def _with_own_ids(rows: Sequence[_Row], data: Dataset) -> set[_Row]:
    """Spell the ids as the set does."""
    find = finder(data.bag_ids)
    ids = {row.bag: find(row.bag) or find(row.bag.removeprefix("#")) or "" for row in rows}
    if unknown := [bag for bag in ids if not ids[bag]]:
        raise MIMLError(
            f"Ids that no bag of {data.name} has ({len(unknown):,}): {listed(unknown)}. Its ids "
            f"look like {quoted(data.bag_ids[0])}."
        )
    # Unlabelled bags are in no experiment, and are passed over.
    labelled = {*data.only_labelled().bag_ids}
    return {_Row(ids[row.bag], *row[1:]) for row in rows if ids[row.bag] in labelled}


def _folds(name: str, rows: set[_Row], data: Dataset) -> ListedFolds:
    ids = np.array(data.bag_ids)
    by_repeat = grouped_by(lambda row: row.repeat, rows) or {"": []}
    pairs: list[tuple] = []
    repeats: list[int | None] = []
    for number, repeat in enumerate(_in_order(by_repeat)):
        where = f" in repeat {repeat}" if len(by_repeat) > 1 else ""
        own = by_repeat[repeat]
        bags = defaultdict(list)
        for row in own:
            bags[row.fold, row.part].append(row.bag)
        if missing := without(data.bag_ids, chain(*bags.values())):
            raise MIMLError(
                f"Bags of {data.name} that are missing{where} ({len(missing):,}): "
                f"{listed(missing)}."
            )
        # Folds that list their own training bags may overlap.
        times = Counter(row.bag for row in own if not (row.fold and (row.fold, TRAIN) in bags))
        if twice := [bag for bag in data.bag_ids if times[bag] > 1]:
            raise MIMLError(f"These bags are listed in two places{where}: {listed(twice)}.")
        for fold in _in_order(fold for fold, part in bags if part == TEST):
            if len(pairs) == MOST_FOLDS:
                raise MIMLError(f"It has more than the {MOST_FOLDS:,} folds that can be run.")
            is_test = np.isin(ids, bags[fold, TEST])
            is_train = np.isin(ids, bags[fold, TRAIN]) if bags[fold, TRAIN] else ~is_test
            pairs.append((np.flatnonzero(is_train), np.flatnonzero(is_test)))
            repeats.append(number if where else None)
    return ListedFolds(name, ids, pairs, repeats)
