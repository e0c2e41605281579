"""A table of text cells, with whatever its format says about the columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Floats, Indices
from miml_core.io.iterables import first, without
from miml_core.io.names import keyword, quoted
from miml_core.io.tables.cells import Cells
from miml_core.io.writing.spreadsheet import restored_text

LABEL_PREFIX = "label:"
FEATURE_PREFIX = "feature:"
DETAIL_PREFIX = "detail:"
STACKED = "f"
"""The name of vectors that came in a file of their own, whose features are f1, f2 and so on."""
NARROWEST_VECTOR = 8
"""So many numbers in one cell are an embedding, beside which no other column is a feature."""
Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Table(Mapping[str, Cells]):
    """Columns by their names. What a format declares needs no guess, and yields only to options.

    Attributes
    ----------
    row_numbers
        Each row's number, as a spreadsheet shows it.
    vectors
        By name, the arrays that have a vector or a whole bag for each row. They are no columns.
    bag_column
        The column of ids, or "" if each row is a bag.
    labels
        The columns that hold the labels.
    are_flags
        Whether each of those holds 0 or 1 for the label of exactly its name.
    are_labels_sure
        False if the format leaves open which of those columns they are.
    name_separator
        What separates the names in their cells, other than a list's own syntax.
    name_order
        The order of those names, if it is not that of the alphabet.
    declares_blanks
        Whether an empty cell of labels surely means that there is none.
    spare
        Columns that are of use only if they are named as the labels.
    group, details
        The column of groups, and those that are never features.
    times
        The columns with the seconds at which a row's labels start and end.
    aliases
        Gives the names that the file in a cell may have, starting with the cell itself.
    separator
        What separated the cells, if the table was text.
    """

    columns: dict[str, Cells]
    row_numbers: Indices
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    bag_column: str | None = None
    labels: Sequence[str] = ()
    are_flags: bool = False
    are_labels_sure: bool = True
    name_separator: str = ""
    name_order: Sequence[str] = ()
    declares_blanks: bool = False
    spare: Sequence[str] = ()
    group: str | None = None
    times: Sequence[str] = ()
    details: Sequence[str] = ()
    aliases: Callable[[str], list[str]] = lambda cell: [cell]
    separator: str = ""

    @classmethod
    def of(cls, header: Iterable[str], columns: Iterable[Cells], n_rows: int, top: int = 1) -> Self:
        """Make a table whose rows count from `top`. An empty column without a name is dropped."""
        named = {}
        for position, (given, cells) in enumerate(zip(header, columns, strict=True), 1):
            name = restored_text(given) or f"column {position}"
            if name in named:
                raise MIMLError(f"Two columns are called {quoted(name)}. Rename one.")
            if given or cells.sample:
                named[name] = cells
        return cls(named, np.arange(n_rows) + top)

    @classmethod
    def of_texts(cls, columns: Mapping[str, Iterable[str]]) -> Self:
        """Make a table of columns that have exactly these names."""
        named = {name: Cells.of(columns[name]) for name in columns}
        return cls(named, np.arange(max(map(len, named.values()), default=0)) + 1)

    def __getitem__(self, name: str) -> Cells:
        return self.columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def n_rows(self) -> int:
        return len(self.row_numbers)

    @property
    def free(self) -> list[str]:
        """The columns whose roles are left to be guessed."""
        taken = *self.labels, *self.spare, *self.times, *self.details, self.group, self.bag_column
        return without(self, taken)

    @property
    def has_embedding(self) -> bool:
        """Whether its vectors are all the features, and no column is one."""
        widths = (vectors.shape[-1] for vectors in self.vectors.values())
        return STACKED in self.vectors or max(widths, default=0) >= NARROWEST_VECTOR

    @property
    def marks_labels(self) -> bool:
        """Whether any column is called label:NAME."""
        return any(name.startswith(LABEL_PREFIX) for name in self)

    @property
    def is_export(self) -> bool:
        """Whether its header is as we write it, so that no column's role is in doubt."""
        return first(self) == "bag" and self.marks_labels

    def place(self, column: str, row: int) -> str:
        return f"Row {self.row_numbers[row]}, column {quoted(column)}"

    def called(self, *names: str) -> str | None:
        """Find the column of the first of these names that has one, however it is spelled."""
        return first(
            column for name in map(keyword, names) for column in self if keyword(column) == name
        )

    def without(self, names: Iterable[str | None]) -> Self:
        return replace(self, columns={name: self[name] for name in without(self, names)})

    def rows(self, kept: slice | Indices) -> Self:
        columns = {name: self[name][kept] for name in self}
        return replace(self, columns=columns, row_numbers=self.row_numbers[kept])

    def with_label_lists(self, columns: Sequence[str], name_order: Sequence[str] = ()) -> Self:
        """Declare that each cell of these columns holds one label, a JSON list, or no label."""
        return replace(
            self, labels=columns, name_separator="none", name_order=name_order, declares_blanks=True
        )

    def first(self, count: int) -> list[tuple[str, ...]]:
        """List the first rows."""
        return [*zip(*(cells[:count] for cells in self.values()), strict=True)]
