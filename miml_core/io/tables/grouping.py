"""A table's rows grouped into bags, and the fold of each bag."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import as_folds
from miml_core.io.findings import (
    Findings,
    keyword,
    listed,
    nearly_alike,
    quoted,
)
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import Table
from miml_core.io.train_test import SPLIT_WORDS

_SPLIT_NAME = re.compile(r"folds?|split|set|subset|partition")


@dataclass(frozen=True)
class Grouping:
    """Which bag each row of a table belongs to. Bags are in the order of their first rows."""

    ids: list[str]
    bag_of_row: Indices
    first_rows: Indices

    @classmethod
    def by(cls, names: Iterable[str], codes: Any) -> "Grouping":
        """Each row has the id `names[code]`. Codes count up from 0 as they first appear."""
        ids, bag_of_code = factorized(names)
        check_counts(bags=len(ids))
        return cls.of(ids, bag_of_code[codes])

    @classmethod
    def of(cls, ids: list[str], bag_of_row: Indices) -> "Grouping":
        is_new = np.diff(np.maximum.accumulate(bag_of_row), prepend=-1) > 0
        return cls(ids, bag_of_row, np.flatnonzero(is_new))

    def first_disagreement(self, values: Any) -> int | None:
        """The first row whose value is not that of its bag's first row."""
        differs = values != values[self.first_rows][self.bag_of_row]
        return int(differs.argmax()) if differs.any() else None

    def describe(self, table: Table, column: str, row: int) -> str:
        bag = self.bag_of_row[row]
        first, cells = self.first_rows[bag], table.columns[column]
        return (
            f"Column {quoted(column)} disagrees within bag {quoted(self.ids[bag])}: row "
            f"{table.row_numbers[first]} has {quoted(cells[first])} and row "
            f"{table.row_numbers[row]} has {quoted(cells[row])}."
        )

    def per_bag(self, table: Table, column: str, values: Any) -> Any:
        if (row := self.first_disagreement(values)) is not None:
            problem = self.describe(table, column, row)
            raise MIMLError(f"{problem} Give every row of a bag the same value.")
        return values[self.first_rows]

    def from_first_rows(self, cells: Cells) -> Cells:
        """An empty cell takes the value of its bag's first row."""
        if not (is_empty := cells.is_empty).any():
            return cells
        return cells[np.where(is_empty, self.first_rows[self.bag_of_row], np.arange(len(cells)))]


def group_rows(table: Table, column: str, findings: Findings) -> Grouping:
    cells = table.columns[column]
    if (is_empty := cells.is_empty).any():
        given = cells[np.flatnonzero(~is_empty)]
        # Merged cells are saved as one id and then gaps. If an id recurs, a gap is a slip.
        if is_empty[0] or len(given.distinct) < len(given):
            place = table.place(column, int(is_empty.argmax()))
            raise MIMLError(f"{place} is empty. Give every row its bag's id, or delete the row.")
        cells = given[np.cumsum(~is_empty) - 1]
        findings.notice(
            f"The ids in column {quoted(column)} are filled down into {is_empty.sum():,} empty "
            f"cells."
        )
    bags = Grouping.by(map(restored_text, cells.distinct), cells.codes)
    if alike := nearly_alike(bags.ids):
        findings.notice(
            f"The ids {listed(alike)} are nearly alike, and are read as different bags. "
            "Spell them the same if they are one."
        )
    return bags


def factorized(values: Iterable[Any]) -> tuple[list[Any], Indices]:
    distinct: dict[Any, int] = {}
    codes = [distinct.setdefault(value, len(distinct)) for value in values]
    return list(distinct), np.array(codes, np.intp)


def fold_column(table: Table, free: Sequence[str]) -> str | None:
    """The column that numbers each bag's fold, or says train or test."""
    for name in free:
        if _SPLIT_NAME.fullmatch(keyword(name)):
            values = {cell.lower() for cell in table.columns[name].distinct}
            numbered = keyword(name).startswith("fold") and all(
                re.fullmatch(r"(-1|[0-9]{1,6})([.,]0+)?", value) for value in values
            )
            if numbered or values <= SPLIT_WORDS.keys():
                return name
    return None


def read_folds(table: Table, column: str | None, bags: Grouping) -> Indices | None:
    if column is None:
        return None
    cells = table.columns[column]
    words = (re.sub(r"[.,]0+$", "", cell.lower()) for cell in cells.distinct)
    numbers = np.array([int(SPLIT_WORDS.get(word, word)) for word in words])
    return as_folds(bags.per_bag(table, column, numbers[cells.codes]))
