"""Whether a table holds documents, and in which columns."""

import re
from collections.abc import Collection, Sequence
from statistics import median

from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    BAG_NAME,
    ID_NAME,
    LABELS_NAME,
    fold_column,
    is_numbering,
    is_numeric,
    named_like_groups,
)
from miml_core.io.names import keyword, listed
from miml_core.io.options import option_name
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.table import SAMPLE_ROWS, Table
from miml_core.media.texts.documents import count_words

_TEXT_NAME = re.compile(
    r"\w*text|body|contents?|document|abstract|article|review|message|paragraph|passage|sentence"
)
_TITLE_NAME = re.compile(r"title|headline|heading")
WORDS_OF_PROSE = 8
# A year or a rating beside a text does not make a table of features.
_MOST_NUMBERS_BESIDE_A_TEXT = 3


def _is_unique(table: Table, name: str) -> bool:
    return len(table.columns[name].distinct) == len(table.row_numbers)


def is_title(table: Table, name: str) -> bool:
    """A subject is a mail's title if it reads like one, and otherwise a label or a group."""
    cells = table.columns[name]
    is_subject_line = keyword(name) == "subject" and words_in(table, name) > 1
    has_labels = any(LABELS_NAME.fullmatch(keyword(other)) for other in table.columns)
    is_varied = 2 * len(cells.distinct) > len(cells)
    return bool(_TITLE_NAME.fullmatch(keyword(name))) or (
        is_subject_line and (has_labels or is_varied)
    )


def words_in(table: Table, name: str) -> float:
    cells = table.columns[name][:SAMPLE_ROWS].tolist()
    return median([count_words(cell) for cell in cells if cell] or [0])


def guess_text_columns(table: Table, taken: Collection[str | None], are_wanted: bool) -> Guess:
    """The columns that make up each document, if the table has documents and not features."""
    names, taken = (
        list(table.columns),
        {*taken, *table.labels, fold_column(table, list(table.columns))},
    )
    free = [n for n in names if n not in taken and not LABELS_NAME.fullmatch(keyword(n))]
    numeric = [name for name in free if is_numeric(table.columns[name][:SAMPLE_ROWS])]
    are_numeric = set(numeric)
    wordy = {name: words_in(table, name) for name in free if name not in are_numeric}
    named = [name for name in wordy if _TEXT_NAME.fullmatch(keyword(name)) and wordy[name] > 1]
    long = [name for name, words in wordy.items() if words >= WORDS_OF_PROSE]
    # Exported bag ids and groups may be whole sentences.
    prose = named or [name for name in long if name not in ("bag", "group")]
    ids = id_columns(table, free)
    features = [
        name
        for name in numeric
        if not (
            name in ids
            or is_numbering(name, table.columns[name])
            or named_like_groups([name])
            or is_flag_column(table.columns[name])
        )
    ]
    if not (prose or features):  # short texts, such as titles or search queries
        varied = (n for n in wordy if 2 * len(table.columns[n].distinct) > len(table.row_numbers))
        prose = [name for name in varied if wordy[name] > 1 and name not in (*ids, "name", "group")]
    if not prose:
        return Guess([])
    is_row_a_bag = all(_is_unique(table, name) for name in ids)
    if not are_wanted and len(features) > (
        _MOST_NUMBERS_BESIDE_A_TEXT if named and is_row_a_bag else 0
    ):
        notice = (
            f"The numbers are read as the features. To make bags from the text in {listed(prose)} "
            f"instead, set {option_name('text_columns')}."
        )
        return Guess([], notice=notice)
    return Guess([name for name in wordy if name in prose or is_title(table, name)])


def id_columns(table: Table, free: Sequence[str]) -> list[str]:
    """The likeliest first."""
    named = [
        name for name in free if name in table.columns and words_in(table, name) < WORDS_OF_PROSE
    ]
    tests = (
        lambda name: BAG_NAME.fullmatch(keyword(name)),
        lambda name: ID_NAME.fullmatch(keyword(name)) and keyword(name) != "name",
        # One that repeats, such as user_id, is about something else than the document.
        lambda name: is_numbering(name, table.columns[name]) and _is_unique(table, name),
    )
    return list(dict.fromkeys(name for test in tests for name in named if test(name)))
