"""Folds that a table lists by the bags' ids, such as the file that --save-folds writes."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import ListedFolds
from miml_core.io.files import InputFile, full_path, on_disk
from miml_core.io.findings import Findings
from miml_core.io.formats.base import TableFile
from miml_core.io.formats.registry import recognized
from miml_core.io.names import finder, keyword, listed, quoted
from miml_core.io.options import ReadOptions
from miml_core.io.tables.table import Table
from miml_core.io.writing.spreadsheet import restored_text

MOST_FOLDS = 2000
_ID_COLUMNS = ("bag", "bag id", "id", "file", "filename", "name")
_ROLE_COLUMNS = ("split", "set", "subset", "part", "partition", "role")
_IS_TESTED = {"train": False, "training": False, "test": True, "testing": True}
_NEVER_TESTED = ("", "na", "nan", "null", "none", "-1")


class _Row(NamedTuple):
    """A bag that only trains may have no `fold`."""

    bag: str
    repeat: str
    fold: str
    is_tested: bool


def read_folds(source: str | os.PathLike[str] | InputFile, data: Dataset) -> ListedFolds:
    """Read which bags each fold tests. Every labelled bag of `data` must be listed."""
    name = source.name if isinstance(source, InputFile) else str(source)
    if not isinstance(source, InputFile) and not full_path(source).is_file():
        raise MIMLError(
            f'folds must be a number, "published", "holdout" or a file, and {name} is no file.'
        )
    findings = Findings(ReadOptions())
    with findings.about(Path(name).name):
        files = [source] if isinstance(source, InputFile) else on_disk(full_path(source))
        file = next(iter(recognized(files)), None)
        if not isinstance(file, TableFile):
            raise MIMLError("This is no table. Folds are a CSV or Excel file of bag and fold.")
        rows = _with_own_ids(_rows(_of_this_set(file.table(findings), data), data), data)
        return ListedFolds(name, *_folds(rows, data.only_labelled()))


def _of_this_set(table: Table, data: Dataset) -> Table:
    """`miml rank` saves several sets' folds in one file."""
    column = table.called("dataset")
    sets = np.array([restored_text(one) for one in table.columns[column]] if column else [])
    if len(set(sets)) < 2:
        return table
    if data.name not in sets:
        raise MIMLError(f"It has folds of {listed(sorted(set(sets)))}, but none of {data.name}.")
    return table.rows(np.flatnonzero(sets == data.name))


def _rows(table: Table, data: Dataset) -> list[_Row]:
    def first(*names: str) -> str | None:
        return next(filter(None, map(table.called, filter(None, names))), None)

    def cells(column: str | None) -> list[str]:
        if column is None:
            return [""] * len(table.row_numbers)
        return [restored_text(cell) for cell in table.columns[column]]

    def numbering(column: str | None, blanks: Sequence[str] = ()) -> list[str]:
        """A stray word among numbers must not become a fold of its own."""
        own = [_spelled(cell) for cell in cells(column)]
        strays = [n for n, cell in enumerate(own) if not (cell.isdecimal() or cell in blanks)]
        if column and strays and any(map(str.isdecimal, own)):
            cell = quoted(cells(column)[strays[0]])
            raise MIMLError(f"{table.place(column, strays[0])}: {cell} is no whole number.")
        return ["" if cell in blanks else cell for cell in own]

    fold, role = first("fold", "folds", "test fold", "cv fold"), first(*_ROLE_COLUMNS)
    repeats, train, test = numbering(first("repeat")), first("train", "training"), first("test")
    others = [name for name in table.columns if name not in (fold, role)]
    ids = first(data.id_column, *_ID_COLUMNS) or (others[0] if len(others) == 1 else None)
    if ids is None and train and test:  # two lists of ids
        places = list(zip(repeats, numbering(fold), strict=True))
        return [
            _Row(bag, *place, column == test)
            for column in (train, test)
            for bag, place in zip(cells(column), places, strict=True)
            if bag
        ]
    if ids is None or not (fold or role):
        raise MIMLError(
            "Folds need a column bag beside a column fold or split, or two columns of ids called "
            f"train and test. This table has {listed(list(table.columns))}."
        )
    # A column of either name may hold either kind of value.
    roles = [c for c in (fold, role) if c and _IS_TESTED.keys() & set(map(keyword, cells(c)))]
    folds = numbering(next((c for c in (fold, role) if c not in roles), None), _NEVER_TESTED)
    is_tested = list(map(bool, folds))
    if roles:
        for row, word in enumerate(words := cells(roles[0])):
            if keyword(word) not in _IS_TESTED:
                raise MIMLError(
                    f"{table.place(roles[0], row)}: {quoted(word)} is neither train nor test."
                )
        is_tested = [_IS_TESTED[keyword(word)] for word in words]
    return list(map(_Row, cells(ids), repeats, folds, is_tested))


def _spelled(cell: str) -> str:
    """One spelling for 1, 1.0 and 01, and for A and a."""
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):g}"
    return cell.casefold()


def _in_order(names: Collection[str]) -> list[str]:
    return sorted(names, key=lambda name: (len(name), name))


def _with_own_ids(rows: Sequence[_Row], data: Dataset) -> list[_Row]:
    """Unlabelled bags are in no experiment, so their rows are passed over."""
    find, unlabelled = finder(data.bag_ids), set(np.compress(~data.labelled, data.bag_ids))
    own = {row.bag: find(row.bag) or find(row.bag.removeprefix("#")) for row in rows}
    if unknown := [bag for bag, found in own.items() if found is None]:
        raise MIMLError(
            f"Ids that no bag of {data.name} has ({len(unknown):,}): {listed(unknown)}. Its ids "
            f"look like {quoted(data.bag_ids[0])}."
        )
    return [row._replace(bag=str(own[row.bag])) for row in rows if own[row.bag] not in unlabelled]


def _folds(
    rows: Sequence[_Row], data: Dataset
) -> tuple[Indices, list[tuple[Indices, Indices]], list[int | None]]:
    ids, place = np.array(data.bag_ids), {bag: number for number, bag in enumerate(data.bag_ids)}
    found: dict[str, dict[tuple[str, bool], set[int]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        found[row.repeat][row.fold, row.is_tested].add(place[row.bag])
    pairs: list[tuple[Indices, Indices]] = []
    repeats: list[int | None] = []
    for number, repeat in enumerate(_in_order(found)):
        own, where = found[repeat], f" in repeat {repeat}" * (len(found) > 1)
        if missing := sorted(set(range(len(ids))).difference(*own.values())):
            names = listed(ids[missing].tolist())
            raise MIMLError(
                f"Bags of {data.name} that are missing{where} ({len(missing):,}): {names}."
            )
        tests = {fold: bags for (fold, is_tested), bags in own.items() if is_tested}
        if len(pairs) + len(tests) > MOST_FOLDS:
            raise MIMLError(f"It has more than the {MOST_FOLDS:,} folds that can be run.")
        # Folds that list their own training bags may overlap.
        listings = [bags for (fold, _), bags in own.items() if not fold or (fold, False) not in own]
        times = np.bincount([bag for bags in listings for bag in bags], minlength=len(ids))
        if (times > 1).any():
            names = listed(ids[times > 1].tolist())
            raise MIMLError(f"These bags are listed in two places{where}: {names}.")
        for fold in _in_order(tests):
            train = own.get((fold, False), set(place.values()) - tests[fold])
            pairs.append((np.array(sorted(train), int), np.array(sorted(tests[fold]), int)))
            repeats.append(number if len(found) > 1 else None)
    return ids, pairs, repeats
