"""Folds that a table lists by the bags' ids, such as the file that --save-folds writes."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import ListedFolds
from miml_core.io.files import InputFile, full_path, on_disk
from miml_core.io.formats.registry import only_table
from miml_core.io.iterables import first, grouped_by, unique, without
from miml_core.io.names import finder, keyword, listed, quoted
from miml_core.io.report import about, recording
from miml_core.io.tables.table import Table
from miml_core.io.writing.spreadsheet import restored_text

MOST_FOLDS = 2000
_ID_COLUMNS = ("bag", "bag id", "id", "file", "filename", "name")
_ROLE_COLUMNS = ("split", "set", "subset", "part", "partition", "role")
_IS_TESTED = {"train": False, "training": False, "test": True, "testing": True}
_NEVER_TESTED = ("", "na", "nan", "null", "none", "-1")


class _Row(NamedTuple):
    """One bag's part in one fold. A bag that only trains may have no `fold`."""

    bag: str
    repeat: str
    fold: str
    is_tested: bool


def read_folds(source: str | os.PathLike[str] | InputFile, data: Dataset) -> ListedFolds:
    """Read which bags each fold tests. Every labelled bag of `data` must be listed."""
    if isinstance(source, InputFile):
        name, files = source.name, [source]
    elif full_path(source).is_file():
        name, files = str(source), on_disk(full_path(source))
    else:
        raise MIMLError(
            f'folds must be a number, "published", "holdout" or a file, and {source} is no file.'
        )
    with recording(), about(Path(name).name):
        table = only_table(files, "Folds are a CSV or Excel file of bag and fold.")
        # `miml rank` saves several sets' folds in one file.
        sets = _texts(table, table.called("dataset"))
        if len({*sets}) > 1:
            if data.name not in sets:
                raise MIMLError(f"It has folds of {listed(unique(sets))}, but none of {data.name}.")
            table = table.rows(np.flatnonzero(np.array(sets) == data.name))
        return _folds(name, _with_own_ids(_rows(table, data), data), data.only_labelled())


def _texts(table: Table, column: str | None) -> list[str]:
    return [*map(restored_text, table[column])] if column else [""] * table.n_rows


def _numbering(table: Table, column: str | None, blanks: Sequence[str] = ()) -> list[str]:
    """Spell a column's values in one way. A stray word among numbers must not become a fold."""
    cells = [*map(_spelled, _texts(table, column))]
    strays = [row for row, cell in enumerate(cells) if not (cell.isdecimal() or cell in blanks)]
    if column and strays and any(map(str.isdecimal, cells)):
        row = strays[0]
        raise MIMLError(
            f"{table.place(column, row)}: {quoted(table[column][row])} is no whole number."
        )
    return ["" if cell in blanks else cell for cell in cells]


def _spelled(cell: str) -> str:
    """Give 1, 1.0 and 01 one spelling, and A and a too."""
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):g}"
    return cell.casefold()


def _rows(table: Table, data: Dataset) -> list[_Row]:
    fold, role = table.called("fold", "folds", "test fold", "cv fold"), table.called(*_ROLE_COLUMNS)
    train, test = table.called("train", "training"), table.called("test")
    repeats, others = _numbering(table, table.called("repeat")), without(table, [fold, role])
    ids = table.called(data.id_column or "bag", *_ID_COLUMNS)
    if not ids and len(others) == 1:
        [ids] = others
    if not ids and train and test:  # two lists of ids
        folds = _numbering(table, fold)
        return [
            _Row(bag, repeats[row], folds[row], column == test)
            for column in (train, test)
            for row, bag in enumerate(_texts(table, column))
            if bag
        ]
    if not (ids and (fold or role)):
        raise MIMLError(
            "Folds need a column bag beside a column fold or split, or two columns of ids called "
            f"train and test. This table has {listed(table)}."
        )
    # A column of either name may hold either kind of value.
    roles = [
        name for name in (fold, role) if name and _IS_TESTED.keys() & map(keyword, table[name])
    ]
    folds = _numbering(table, first(without([fold, role], roles)), _NEVER_TESTED)
    is_tested = [*map(bool, folds)]
    for row, word in enumerate(table[roles[0]] if roles else ()):
        if keyword(word) not in _IS_TESTED:
            raise MIMLError(
                f"{table.place(roles[0], row)}: {quoted(word)} is neither train nor test."
            )
        is_tested[row] = _IS_TESTED[keyword(word)]
    return [*map(_Row, _texts(table, ids), repeats, folds, is_tested)]


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (len(name), name))


def _with_own_ids(rows: Sequence[_Row], data: Dataset) -> list[_Row]:
    """Spell the ids as the set does. Unlabelled bags are in no experiment, and are passed over."""
    find, labelled = finder(data.bag_ids), {*compress(data.bag_ids, data.labelled)}
    ids = {row.bag: find(row.bag) or find(row.bag.removeprefix("#")) for row in rows}
    if unknown := [bag for bag in ids if ids[bag] is None]:
        raise MIMLError(
            f"Ids that no bag of {data.name} has ({len(unknown):,}): {listed(unknown)}. Its ids "
            f"look like {quoted(data.bag_ids[0])}."
        )
    return [_Row(str(ids[row.bag]), *row[1:]) for row in rows if ids[row.bag] in labelled]


def _folds(name: str, rows: Sequence[_Row], data: Dataset) -> ListedFolds:
    ids = np.array(data.bag_ids)
    by_repeat = grouped_by(lambda row: row.repeat, rows)
    pairs = []
    repeats: list[int | None] = []
    for number, repeat in enumerate(_in_order(by_repeat)):
        where = f" in repeat {repeat}" if len(by_repeat) > 1 else ""
        rows = by_repeat[repeat]
        tests, trains = (
            grouped_by(lambda row: row.fold, {row for row in rows if row.is_tested == is_tested})
            for is_tested in (True, False)
        )
        if missing := without(data.bag_ids, (row.bag for row in rows)):
            raise MIMLError(
                f"Bags of {data.name} that are missing{where} ({len(missing):,}): "
                f"{listed(missing)}."
            )
        if len(repeats) + len(tests) > MOST_FOLDS:
            raise MIMLError(f"It has more than the {MOST_FOLDS:,} folds that can be run.")
        # Folds that list their own training bags may overlap.
        times = Counter(row.bag for row in {*rows} if not (row.fold and row.fold in trains))
        if twice := [bag for bag in data.bag_ids if times[bag] > 1]:
            raise MIMLError(f"These bags are listed in two places{where}: {listed(twice)}.")
        for fold in _in_order(tests):
            is_test = np.isin(ids, [row.bag for row in tests[fold]])
            is_train = (
                np.isin(ids, [row.bag for row in trains[fold]]) if fold in trains else ~is_test
            )
            pairs.append((np.flatnonzero(is_train), np.flatnonzero(is_test)))
            repeats.append(number if where else None)
    return ListedFolds(name, ids, pairs, repeats)
