"""What a column seems to hold, going by its name and its cells."""

import re
from collections.abc import Iterable

import numpy as np

from miml_core.io.guessing.parts import SPLIT_WORDS
from miml_core.io.names import keyword, name_test
from miml_core.io.tables.cells import SAMPLE_ROWS, Cells
from miml_core.io.tables.flags import UNKNOWN_WORDS, is_flag_column, read_flags, vector_flags
from miml_core.io.tables.grouping import BagTable
from miml_core.io.tables.table import FEATURE_PREFIX, LABEL_PREFIX, Table

is_bag_name = name_test(r"bags?(ids?|name|no|nr|num|number|index|idx)?|idbag")
is_id_name = name_test(r"id|name|(image|img|photo|picture|file|doc|document)(id|name|path)?s?")
is_labels_name = name_test(
    r"(bag)?(labels?|tags?|class(es)?|categor(y|ies)|keywords?|targets?)(names?)?|subjects"
)
is_counter_name = name_test(r"|index|idx|no|nr|n|num|number|line|column\d+")
_is_instance_name = name_test(r"(instance|inst|row)(id|no|nr|num|number|index|idx)?|id|unnamed\d+")
_is_split_name = name_test(r"folds?|split|set|subset|partition")
# Where a file has several, the earlier word wins.
_GROUP_WORDS = ("group", "patient", "subject", "participant", "donor", "speaker", "site", "case")
is_group_name = name_test(
    rf"(?!(cases?|subjects)$)(id)?({'|'.join(_GROUP_WORDS)})s?(ids?|no|nr|num|number|code|names?)?"
)
ID_SUFFIX = re.compile(r"(?i:[\W_]id)$|[a-z]I[dD]$")
_NUMERIC = re.compile(
    r"(?i)['(<>~$€£\s]*[-+−–]?[$€£]?[.,]?\d[\W\d_]*([^\W\d_]{1,3}[\W\d_]*)?"
    r"|[-+]?(inf(inity)?|nan)|n/?a|null|[-?]|#[a-z/0]+[!?]?"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?"
    rf"|\d\d?\.?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|(?=\d\d?:\d\d))"
    r"([T ,]*\d\d?:\d\d[-+:.\d]*( ?[ap]m|z| utc)?)?"
)


def named_like_groups(names: Iterable[str]) -> list[str]:
    """List the names such as `patient` or `Site ID`, the likeliest first."""
    names = [*filter(is_group_name, names)]
    return [name for word in _GROUP_WORDS for name in names if word in keyword(name)]


def _mostly(pattern: re.Pattern, cells: Cells) -> bool:
    return 2 * len([*filter(pattern.fullmatch, cells.sample)]) >= max(len(cells.sample), 1)


def is_numeric(cells: Cells) -> bool:
    """Tell whether a column is meant to hold numbers, even if some are missing or mistyped."""
    if np.isfinite(cells[:SAMPLE_ROWS].numbers()).all():
        return True
    return _mostly(_NUMERIC, cells) and not _mostly(_DATE, cells)


def holds_names(cells: Cells) -> bool:
    """Tell whether a column holds names or vectors of flags, as against numbers and dates."""
    known = [cell for cell in cells[:SAMPLE_ROWS] if not UNKNOWN_WORDS.fullmatch(cell)]
    sample = Cells.of(known) or cells[:1]
    are_words = not is_numeric(sample if any(known) else cells) and not _mostly(_DATE, sample)
    return are_words or vector_flags(sample) is not None


def looks_like_labels(table: Table, name: str) -> bool:
    """Tell whether a column is called like labels, or holds 0s and 1s."""
    return is_labels_name(name) or is_flag_column(table[name])


def is_steady(table: BagTable, name: str) -> bool:
    """Tell whether each bag has one value in a column, which may stand on its first row alone."""
    cells = table.filled(name)
    return not table.disagreement(read_flags(cells) if is_flag_column(table[name]) else cells.codes)


def series_of(name: str) -> str | None:
    """Return what f1, f2, f3… have in common, or None for a name without a number."""
    match = re.fullmatch(r"(\D*)\d+", keyword(name))
    return match and match[1]


def is_numbering(table: Table, name: str) -> bool:
    """Tell whether a column only numbers the rows or instances."""
    cells = table[name]
    if (
        is_counter_name(name)
        and cells[:1].numbers() in (0, 1)
        and all(np.diff(cells.numbers()) == 1)
    ):
        return True
    is_named_so = _is_instance_name(name) or ID_SUFFIX.search(name) or name == "column 1"
    return bool(
        is_named_so and cells.are_digits() and not name.startswith((LABEL_PREFIX, FEATURE_PREFIX))
    )


def is_measurement(table: Table, name: str) -> bool:
    """Tell whether a column has numbers that are no ids, groups, folds or labels."""
    return is_numeric(table[name]) and not (
        holds_names(table[name])
        or looks_like_labels(table, name)
        or is_bag_name(name)
        or is_group_name(name)
        or is_numbering(table, name)
        or fold_column(table, [name])
    )


def fold_column(table: Table, free: Iterable[str]) -> str | None:
    """Find the column that numbers each bag's fold, or says train or test."""
    for name in filter(_is_split_name, free):
        values = {*map(str.lower, table[name].distinct)}
        is_numbered = keyword(name).startswith("fold") and all(
            re.fullmatch(r"(-1|[0-9]{1,6})([.,]0+)?", value) for value in values
        )
        if is_numbered or values <= SPLIT_WORDS.keys():
            return name
    return None
