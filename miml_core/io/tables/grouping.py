"""A table's rows grouped into bags, and the fold of each bag."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import as_folds
from miml_core.io.findings import (
    keyword,
    quoted,
)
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
    def by(cls, row_ids: Sequence[str]) -> "Grouping":
        ids, bag_of_row = factorized(row_ids)
        check_counts(bags=len(ids))
        return cls(ids, bag_of_row, np.unique(bag_of_row, return_index=True)[1])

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


def factorized(values: Sequence[Any]) -> tuple[list[Any], Indices]:
    distinct: dict[Any, int] = {}
    codes = [distinct.setdefault(value, len(distinct)) for value in values]
    return list(distinct), np.array(codes, np.intp)


def fold_column(table: Table, free: Sequence[str]) -> str | None:
    """The column that numbers each bag's fold, or says train or test."""
    for name in free:
        if _SPLIT_NAME.fullmatch(keyword(name)):
            values = {cell.lower() for cell in table.columns[name].tolist()}
            numbered = keyword(name).startswith("fold") and all(
                re.fullmatch(r"(-1|[0-9]{1,6})([.,]0+)?", value) for value in values
            )
            if numbered or values <= SPLIT_WORDS.keys():
                return name
    return None


def read_folds(table: Table, column: str | None, bags: Grouping) -> Indices | None:
    if column is None:
        return None
    cells = (re.sub(r"[.,]0+$", "", cell.lower()) for cell in table.columns[column].tolist())
    numbers = [int(SPLIT_WORDS.get(cell, cell)) for cell in cells]
    return as_folds(bags.per_bag(table, column, np.array(numbers)))
