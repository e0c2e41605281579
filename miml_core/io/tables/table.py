"""A table of text cells, with whatever its format says about the columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Indices
from miml_core.io.names import keyword, quoted
from miml_core.io.tables.cells import Cells
from miml_core.io.writing.spreadsheet import restored_text

LABEL_PREFIX, FEATURE_PREFIX, DETAIL_PREFIX = "label:", "feature:", "detail:"
NARROWEST_VECTOR = 8
"""So many numbers in one cell are an embedding, beside which no other column is a feature."""
SAMPLE_ROWS = 200
Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Table:
    """What a format declares needs no guess, and yields only to the user's options.

    Args:
        labels: the columns that hold the labels.
        are_labels_sure: false if the format leaves open which of those columns they are.
        name_separator: what separates the names in their cells, other than a list's own syntax.
        name_order: the order of those names, if it is not that of the alphabet.
        declares_blanks: whether an empty cell of labels surely means that there is none.
        spare: columns that are of use only if they are named as the labels.
        group: the column of groups.
        aliases: gives other names that the file in a cell may have.
        notices: what is to be said about how it was read.
        times: the columns with the seconds at which a row's labels start and end.
        vector: the columns that an embedding in one cell has been spread over.
    """

    columns: dict[str, Cells]
    row_numbers: Indices
    labels: Sequence[str] = ()
    name_separator: str | None = None
    name_order: Sequence[str] = ()
    group: str | None = None
    aliases: Callable[[str], Sequence[str]] = lambda _: ()
    notices: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    vector: Sequence[str] = ()
    are_labels_sure: bool = True
    declares_blanks: bool = False
    spare: Sequence[str] = ()

    @classmethod
    def of(cls, header: Sequence[str], columns: Sequence[Cells], numbers: Any = None) -> "Table":
        """An empty column without a name is dropped."""
        named: dict[str, Cells] = {}
        for position, (given, cells) in enumerate(zip(header, columns, strict=True), 1):
            name = restored_text(given) or f"column {position}"
            if name in named:
                raise MIMLError(f"Two columns are called {quoted(name)}. Rename one.")
            if given or cells.first_filled(1):
                named[name] = cells
        return cls(named, np.arange(len(columns[0])) + 1 if numbers is None else numbers)

    @property
    def is_our_export(self) -> bool:
        """Tell whether its header is as we write it, so that no column's role is in doubt."""
        has_labels = any(name.startswith(LABEL_PREFIX) for name in self.columns)
        return has_labels and next(iter(self.columns)) == "bag"

    def place(self, column: str, row: int) -> str:
        return f"Row {self.row_numbers[row]}, column {quoted(column)}"

    def called(self, name: str) -> str | None:
        """The column of this name, however it is spelled."""
        return next((own for own in self.columns if keyword(own) == keyword(name)), None)

    def without(self, names: Collection[str | None]) -> "Table":
        return replace(self, columns={n: own for n, own in self.columns.items() if n not in names})

    def rows(self, kept: Any) -> "Table":
        columns = {name: cells[kept] for name, cells in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[kept])

    def preview(self, count: int) -> tuple[list[str], list[list[str]]]:
        tops = (cells[:count].tolist() for cells in self.columns.values())
        return list(self.columns), list(map(list, zip(*tops, strict=True)))
