"""Whether a table holds documents, and in which columns."""

from collections.abc import Iterable
from statistics import median

from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    fold_column,
    is_bag_name,
    is_id_name,
    is_labels_name,
    is_measurement,
    is_numbering,
    is_numeric,
)
from miml_core.io.iterables import without
from miml_core.io.names import keyword, listed, name_test
from miml_core.io.options import option_name
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.table import Table
from miml_core.media.texts.documents import count_words

_is_text_name = name_test(
    r"\w*text|body|contents?|document|abstract|article|review|message|paragraph|passage|sentence"
)
WORDS_OF_PROSE = 8
# A year or a rating beside a text does not make a table of features.
_MOST_NUMBERS_BESIDE_A_TEXT = 3


def _is_varied(cells: Cells) -> bool:
    return 2 * len(cells.distinct) > len(cells)


def is_title(table: Table, name: str) -> bool:
    """Tell whether a column has titles. A subject is one if it reads like a mail's."""
    if keyword(name) == "subject" and words_in(table[name]) > 1:
        return any(map(is_labels_name, table)) or _is_varied(table[name])
    return keyword(name) in ("title", "headline", "heading")


def words_in(cells: Cells) -> float:
    """Count the words in a column's usual cell."""
    return median([*map(count_words, cells.sample)] or [0])


def guess_text_columns(table: Table, are_wanted: bool) -> Guess:
    """Guess the columns that make up each document, if the table has those and not features."""
    free = without(table.free, [*filter(is_labels_name, table), fold_column(table, table)])
    words = {name: words_in(table[name]) for name in free if not is_numeric(table[name])}
    wordy = [name for name in words if words[name] > 1]
    named = [*filter(_is_text_name, wordy)]
    # Exported bag ids and groups may be whole sentences.
    prose = named or [n for n in without(wordy, ("bag", "group")) if words[n] >= WORDS_OF_PROSE]
    ids = id_columns(table, free)
    features = [name for name in without(free, ids) if is_measurement(table, name)]
    if not (prose or features or table.vectors):  # short texts, such as titles or search queries
        prose = [n for n in without(wordy, (*ids, "bag", "name", "group")) if _is_varied(table[n])]
    if not prose:
        return Guess([])
    is_row_a_bag = all(table[name].is_unique for name in ids)
    most = _MOST_NUMBERS_BESIDE_A_TEXT if named and is_row_a_bag else 0
    if (table.vectors or len(features) > most) and not are_wanted:
        notice = (
            f"The numbers are read as the features. To make bags from the text in {listed(prose)} "
            f"instead, set {option_name('text_columns')}."
        )
        return Guess([], notice=notice)
    return Guess([name for name in words if name in prose or is_title(table, name)])


def id_columns(table: Table, free: Iterable[str]) -> list[str]:
    """List the columns that may name the documents, the likeliest first."""
    short = [name for name in free if words_in(table[name]) < WORDS_OF_PROSE]
    return [
        *filter(is_bag_name, short),
        *(name for name in filter(is_id_name, short) if keyword(name) != "name"),
        # One that repeats, such as user_id, is about something else than the document.
        *(name for name in short if is_numbering(table, name) and table[name].is_unique),
    ]
