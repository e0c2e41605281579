"""A table whose rows are gathered into bags."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Indices
from miml_core.io.names import numbered, quoted
from miml_core.io.options import option_name
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class BagTable(Table):
    """A table that knows each row's bag. The bags are in the order of their first rows."""

    ids: Sequence[str]
    bag_of_row: Indices
    first_rows: Indices

    def as_first_rows(self, values: np.ndarray) -> np.ndarray:
        """Give each row the value of its bag's first row."""
        return values[self.first_rows][self.bag_of_row]

    def disagreement(self, values: np.ndarray) -> int:
        """Find the first row whose value is not that of its bag's first row; 0 if there is none."""
        return int((values != self.as_first_rows(values)).argmax())

    def describe(self, column: str, row: int) -> str:
        """Say how a row differs from its bag's first row."""
        bag = self.bag_of_row[row]
        cells = self[column]
        top = self.first_rows[bag]
        return (
            f"Column {quoted(column)} disagrees within bag {quoted(self.ids[bag])}: row "
            f"{self.row_numbers[top]} has {quoted(cells[top])} and row "
            f"{self.row_numbers[row]} has {quoted(cells[row])}. Give all rows of a bag the same "
            f"value. If {quoted(self.bag_column)} does not name the bags, set "
            f"{option_name('bag_column')} to another column, or {option_name('detail_columns')} "
            "to this one."
        )

    def per_bag(self, column: str, values: np.ndarray) -> np.ndarray:
        """Reduce a column's values to one for each bag, whose rows must agree."""
        if row := self.disagreement(values):
            raise MIMLError(self.describe(column, row))
        return values[self.first_rows]

    def filled(self, column: str) -> Cells:
        """Return a column in which an empty cell has the value of its bag's first row."""
        cells = self[column]
        if not cells.is_empty.any():
            return cells
        rows = np.arange(self.n_rows)
        return cells[np.where(cells.is_empty, self.as_first_rows(rows), rows)]


def grouped(table: Table, ids: Sequence[str], bag_of_row: Indices) -> BagTable:
    """Gather rows by their bags' numbers, which count up from 0 as they first appear."""
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(bag_of_row), prepend=-1))
    fields: dict = dict(vars(table), ids=ids, bag_of_row=bag_of_row, first_rows=first_rows)
    return BagTable(**fields)


def grouped_by_ids(table: Table, ids: Cells | None = None) -> BagTable:
    """Gather the rows that have the same id. Without ids, each row is a numbered bag."""
    ids = ids or Cells.of(numbered(table.n_rows))
    check_counts(bags=len(ids.distinct))
    return grouped(table, [*ids.distinct], ids.codes)
