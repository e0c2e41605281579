"""What several files are to each other: which has the labels, and which the bags."""

import re
from collections.abc import Collection, Sequence

from miml_core.io.guessing.columns import (
    BAG_NAME,
    LABELS_NAME,
    fold_column,
    holds_names,
    is_numbering,
    is_numeric,
    named_like_groups,
)
from miml_core.io.names import folded, keyword
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import NO, OTHER, is_flag_column, read_flags
from miml_core.io.tables.table import Table
from miml_core.media.texts.documents import count_words

_SAYS_LABELS = re.compile(r"(?i)label|target|annotation|class|truth")
_WORDS_OF_A_TEXT = 12


def lists_bags(path: str, rows: Sequence[Sequence[str]], index: BagIndex) -> bool:
    """Whether a file has a header, and then mostly rows that name a bag other than itself."""
    naming = [
        len(cells) > 1
        and any(not path.endswith(id_) for cell in cells for id_ in index.named(cell))
        for cells in rows
    ]
    return 2 * sum(naming) > len(naming) and not naming[0]


def says_labels(name: str) -> bool:
    return bool(_SAYS_LABELS.search(name))


def holds_only_labels(table: Table | None) -> bool:
    """Whether a table has neither features nor prose."""
    if table is None:
        return False
    others = table.without([*table.labels, *table.times, *table.spare]).columns
    numbers = [
        name
        for name, cells in list(others.items())[1:]
        if is_numeric(cells)
        and not (holds_names(cells) or is_flag_column(cells) or is_numbering(name, cells))
        and not (LABELS_NAME.fullmatch(keyword(name)) or BAG_NAME.fullmatch(keyword(name)))
        and not (named_like_groups([name]) or fold_column(table, [name]))
    ]
    return not (
        numbers or any(count_words(cells[0]) > _WORDS_OF_A_TEXT for cells in others.values())
    )


def _has_labels(table: Table | None) -> bool:
    """Whether a table has one row per bag, and a column that could be labels."""
    ids, *others = table.columns.values() if table else [Cells.of([])]
    are_counts = (OTHER not in (flags := read_flags(own)) and NO in flags for own in others)
    return len(ids.distinct) == len(ids) and (
        any(map(holds_names, others)) or any(are_counts) or any(map(is_flag_column, others))
    )


def label_tables_among(names: Sequence[str], samples: Sequence[Table | None]) -> list[bool]:
    """Which of several tables have only the labels of the others' bags."""
    found = list(map(holds_only_labels, samples))
    if all(found) or not any(found):
        found = list(map(says_labels, names))
    return found if any(found) or len(names) != 2 else list(map(_has_labels, samples))


def linking_column(listing: Table, naming: Collection[str], other: Table) -> str | None:
    """The column through which a table of bags without labels leads to the rows of another.

    So it is with slides and their patients. `naming` are the columns that name the bags.
    """

    def is_label(name: str, table: Table) -> bool:
        return bool(LABELS_NAME.fullmatch(keyword(name))) or is_flag_column(table.columns[name])

    keys = [{*map(folded, cells.distinct)} for cells in other.columns.values()]
    rest = [n for n in listing.columns if n not in naming and not fold_column(listing, [n])]
    for name in rest:
        own = {*map(folded, listing.columns[name].distinct)}
        beside = [one for one in rest if one != name]
        has_labels = any(is_label(one, listing) for one in rest) or (
            any(holds_names(listing.columns[one]) for one in beside)
            and not any(is_label(one, other) for one in other.columns)
        )
        if not has_labels and any(2 * len(own & key) > len(own) for key in keys):
            return name
    return None
