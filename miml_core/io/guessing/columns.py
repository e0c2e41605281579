"""What a column seems to hold, going by its name and its cells."""

import re
from collections.abc import Sequence

import numpy as np

from miml_core.io.guessing.parts import SPLIT_WORDS
from miml_core.io.names import keyword
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import UNKNOWN_WORDS, is_flag_column, read_flags, vector_flags
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.table import FEATURE_PREFIX, LABEL_PREFIX, SAMPLE_ROWS, Table

BAG_NAME = re.compile(r"bags?(ids?|name|no|nr|num|number|index|idx)?|idbag")
ID_NAME = re.compile(r"id|name|(image|img|photo|picture|file|doc|document)(id|name|path)?s?")
LABELS_NAME = re.compile(
    r"(bag)?(labels?|tags?|class(es)?|categor(y|ies)|keywords?|targets?)(names?)?"
)
_INSTANCE_NAME = re.compile(r"(instance|inst|row)(id|no|nr|num|number|index|idx)?|id|unnamed\d+")
COUNTER_NAME = re.compile(r"|index|idx|no|nr|n|num|number|line|column\d+")
ID_SUFFIX = re.compile(r"(?i:[\W_]id)$|[a-z]I[dD]$")
_NUMERIC = re.compile(
    r"(?i)['(<>~$€£\s]*[-+−–]?[$€£]?[.,]?\d[\W\d_]*([^\W\d_]{1,3}[\W\d_]*)?"
    r"|[-+]?(inf(inity)?|nan)|n/?a|null|[-?]|#[a-z/0]+[!?]?"
)
_SPLIT_NAME = re.compile(r"folds?|split|set|subset|partition")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?"
    rf"|\d\d?\.?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|(?=\d\d?:\d\d))"
    r"([T ,]*\d\d?:\d\d[-+:.\d]*( ?[ap]m|z| utc)?)?"
)
# Where a file has several, the earlier word wins.
_GROUP_WORDS = ("group", "patient", "subject", "participant", "donor", "speaker", "site", "case")
_GROUP_NAME = re.compile(
    rf"(?!cases?$)(?:id)?({'|'.join(_GROUP_WORDS)})s?(?:ids?|no|nr|num|number|code|names?)?"
)


def named_like_groups(names: Sequence[str]) -> list[str]:
    """The names such as `patient` or `Site ID`, the likeliest first."""
    words = {name: match[1] for name in names if (match := _GROUP_NAME.fullmatch(keyword(name)))}
    return sorted(words, key=lambda name: _GROUP_WORDS.index(words[name]))


def _mostly(pattern: re.Pattern[str], cells: Cells) -> bool:
    sample = cells.first_filled(SAMPLE_ROWS)
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in sample) >= max(len(sample), 1)


def is_numeric(cells: Cells) -> bool:
    """Whether a column is meant to hold numbers, even if some are missing or mistyped."""
    if len(cells) and np.isfinite(cells[:SAMPLE_ROWS].plain_numbers()).all():
        return True
    return _mostly(_NUMERIC, cells) and not _mostly(_DATE, cells)


def holds_names(cells: Cells) -> bool:
    """Names or vectors of flags, as against numbers and dates."""
    known = [cell for cell in cells[:SAMPLE_ROWS].tolist() if not UNKNOWN_WORDS.fullmatch(cell)]
    sample = Cells.of(known) if known else cells[:1]
    are_words = not is_numeric(sample if any(known) else cells) and not _mostly(_DATE, sample)
    return are_words or vector_flags(sample) is not None


def is_steady(cells: Cells, bags: Grouping) -> bool:
    """Whether each bag has one value, which may stand on its first row alone."""
    filled = bags.from_first_rows(cells)
    return (
        bags.first_disagreement(read_flags(filled) if is_flag_column(cells) else filled.codes)
        is None
    )


def series_of(name: str) -> str | None:
    """What f1, f2, f3… have in common."""
    numbered = re.fullmatch(r"(\D*)\d+", keyword(name))
    return numbered[1] if numbered else None


def counts_rows(cells: Cells) -> bool:
    first = cells[:1].plain_numbers()[0]
    return first in (0, 1) and np.array_equal(cells.plain_numbers(), first + np.arange(len(cells)))


def is_numbering(name: str, cells: Cells) -> bool:
    """Whether a column only numbers the rows or instances."""
    if name.startswith((LABEL_PREFIX, FEATURE_PREFIX)):
        return False
    if _INSTANCE_NAME.fullmatch(keyword(name)) or ID_SUFFIX.search(name):
        return cells.are_digits()
    unnamed_index = name == "column 1" and (cells.are_digits() or counts_rows(cells))
    return unnamed_index or (bool(COUNTER_NAME.fullmatch(keyword(name))) and counts_rows(cells))


def fold_column(table: Table, free: Sequence[str]) -> str | None:
    """The column that numbers each bag's fold, or says train or test."""
    for name in free:
        if _SPLIT_NAME.fullmatch(keyword(name)):
            values = {cell.lower() for cell in table.columns[name].distinct}
            numbered = keyword(name).startswith("fold") and all(
                re.fullmatch(r"(-1|[0-9]{1,6})([.,]0+)?", value) for value in values
            )
            if numbered or (values <= SPLIT_WORDS.keys()):
                return name
    return None
