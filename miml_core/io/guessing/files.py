"""What several files are to each other: which has the labels, and which the bags."""

import re
from collections.abc import Iterable, Sequence

from miml_core.io.guessing.columns import (
    fold_column,
    holds_names,
    is_measurement,
    looks_like_labels,
)
from miml_core.io.iterables import without
from miml_core.io.names import folded
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.flags import OTHER, read_flags
from miml_core.io.tables.table import Table
from miml_core.media.texts.documents import count_words

_WORDS_OF_A_TEXT = 12


def lists_bags(path: str, rows: Sequence[Sequence[str]], index: BagIndex) -> bool:
    """Tell whether a file has a header, and then mostly rows that name a bag other than itself."""
    naming = [
        len(cells) > 1
        and any(not path.endswith(id_) for cell in cells for id_ in index.named(cell))
        for cells in rows
    ]
    return 2 * sum(naming) > len(naming) and not naming[0]


def says_labels(name: str) -> bool:
    """Tell whether a file's or a sheet's name speaks of labels."""
    return bool(re.search(r"(?i)label|target|annotation|class|truth", name))


def only_annotates(table: Table | None) -> bool:
    """Tell whether a table is what a tool's annotations of other files have come to."""
    return bool(table and (table.name_order or (table.times and table.labels)))


def holds_only_labels(table: Table | None) -> bool:
    """Tell whether a table has neither features nor prose."""
    if table is None:
        return False
    return not (
        table.vectors
        or any(is_measurement(table, name) for name in table.free[1:])
        or any(count_words(table[name][0]) > _WORDS_OF_A_TEXT for name in table.free)
    )


def has_labels(table: Table | None) -> bool:
    """Tell whether a table has one row per bag, and a column that could be labels or counts."""
    if not table:
        return False
    ids, *others = table.values()
    return ids.is_unique and any(
        holds_names(cells) or OTHER not in read_flags(cells) for cells in others
    )


def linking_column(listing: Table, naming: Iterable[str], other: Table) -> str | None:
    """Find the column through which a table of bags without labels leads to another's rows.

    So it is with slides and their patients. `naming` are the columns that name the bags.
    """
    rest = [name for name in without(listing, naming) if not fold_column(listing, [name])]
    if any(looks_like_labels(listing, name) for name in rest):
        return None
    keys = [{*map(folded, cells.distinct)} for cells in other.values()]
    other_has_labels = any(looks_like_labels(other, name) for name in other)
    for name in rest:
        values = {*map(folded, listing[name].distinct)}
        has_names = any(holds_names(listing[beside]) for beside in without(rest, [name]))
        if (other_has_labels or not has_names) and any(
            2 * len(values & key) > len(values) for key in keys
        ):
            return name
    return None
