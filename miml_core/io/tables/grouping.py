"""A table's rows grouped into bags."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Indices
from miml_core.io.names import quoted
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table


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

    @classmethod
    def of_column(cls, cells: Cells) -> "Grouping":
        return cls.of(cells.distinct.tolist(), cells.codes)


def factorized(values: Iterable[Any]) -> tuple[list[Any], Indices]:
    distinct: dict[Any, int] = {}
    codes = [distinct.setdefault(value, len(distinct)) for value in values]
    return list(distinct), np.array(codes, np.intp)
