"""Tables with one row a document: its text and its labels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import TEXT_GENERATORS
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import Findings, keyword, listed, option_name
from miml_core.io.folders.kinds import DOCUMENTS
from miml_core.io.groups import named_like_groups
from miml_core.io.join import Annotations, Source
from miml_core.io.tables.annotations import read_labelling
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import Grouping, fold_column, group_rows
from miml_core.io.tables.id_columns import is_numbering
from miml_core.io.tables.label_columns import LABELS_NAME
from miml_core.io.tables.numbers import is_numeric
from miml_core.io.tables.rows import SAMPLE_ROWS
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import BAG_NAME, ID_NAME, Table
from miml_core.io.train_test import pair_name

_OPTION = "text_columns"
_TEXT_NAME = re.compile(
    r"\w*text|body|contents?|document|abstract|article|review|message|paragraph|passage|sentence"
)
_TITLE_NAME = re.compile(r"title|headline|heading")
_WORDS_OF_PROSE = 8
# A year or a rating beside a text does not make a table of features.
_MOST_NUMBERS_BESIDE_A_TEXT = 3


def text_columns(table: Table, findings: Findings) -> list[str]:
    """The columns that make up each document, its title first. Empty for a table of features."""
    names = list(table.columns)
    like = findings.like
    if like is not None and like.generator not in TEXT_GENERATORS:
        return []
    chosen = findings.all_given(_OPTION, [*names, *findings.other_columns])
    if chosen is None:
        chosen = _likely_texts(table, findings)
    if chosen or any(_words_in(table, name) > 1 for name in names):
        findings.offer(_OPTION, names, chosen)
    return sorted(
        (name for name in chosen if name in names),
        key=lambda name: not _is_title(table, name),
    )


def _is_unique(table: Table, name: str) -> bool:
    return len(table.columns[name].distinct) == len(table.row_numbers)


def _is_title(table: Table, name: str) -> bool:
    """A subject is a mail's title if it reads like one, and otherwise a label or a group."""
    cells = table.columns[name]
    is_subject_line = keyword(name) == "subject" and _words_in(table, name) > 1
    has_labels = any(LABELS_NAME.fullmatch(keyword(other)) for other in table.columns)
    is_varied = 2 * len(cells.distinct) > len(cells)
    return bool(_TITLE_NAME.fullmatch(keyword(name))) or (
        is_subject_line and (has_labels or is_varied)
    )


def _words_in(table: Table, name: str) -> float:
    cells = table.columns[name][:SAMPLE_ROWS].tolist()
    return median([len(cell.split()) for cell in cells if cell] or [0])


def _likely_texts(table: Table, findings: Findings) -> list[str]:
    names, options = list(table.columns), findings.options
    nameable = [*names, *findings.other_columns]
    taken = {
        *(findings.all_given("ignore_columns", nameable) or ()),
        *(findings.all_given("label_columns", nameable) or ()),
        options.bag_column,
        options.group_column,
        fold_column(table, names),
    }
    free = [n for n in names if n not in taken and not LABELS_NAME.fullmatch(keyword(n))]
    numeric = [name for name in free if is_numeric(table.columns[name][:SAMPLE_ROWS])]
    are_numeric = set(numeric)
    wordy = {name: _words_in(table, name) for name in free if name not in are_numeric}
    named = [name for name in wordy if _TEXT_NAME.fullmatch(keyword(name)) and wordy[name] > 1]
    long = [name for name, words in wordy.items() if words >= _WORDS_OF_PROSE]
    # Exported bag ids and groups may be whole sentences.
    prose = named or [name for name in long if name not in ("bag", "group")]
    if not prose:
        return []
    ids = _id_columns(table, free)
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
    is_row_a_bag = all(_is_unique(table, name) for name in ids)
    if findings.like is None and len(features) > (
        _MOST_NUMBERS_BESIDE_A_TEXT if named and is_row_a_bag else 0
    ):
        findings.notice(
            f"The numbers are read as the features. To make bags from the text in {listed(prose)} "
            f"instead, set {option_name(_OPTION)}."
        )
        return []
    return [name for name in wordy if name in prose or _is_title(table, name)]


def _id_columns(table: Table, free: Sequence[str]) -> list[str]:
    """The likeliest first."""
    named = [name for name in free if _words_in(table, name) < _WORDS_OF_PROSE]
    tests = (
        lambda name: BAG_NAME.fullmatch(keyword(name)),
        lambda name: ID_NAME.fullmatch(keyword(name)) and keyword(name) != "name",
        # One that repeats, such as user_id, is about something else than the document.
        lambda name: is_numbering(name, table.columns[name]) and _is_unique(table, name),
    )
    return list(dict.fromkeys(name for test in tests for name in named if test(name)))


def read_documents(
    table: Table, columns: Sequence[str], name: str, findings: Findings, *, labels: bool = True
) -> tuple[Source, Annotations]:
    if prose := [
        name
        for name in columns
        if len(name.split()) >= _WORDS_OF_PROSE and findings.options.text_columns is None
    ]:
        raise MIMLError(
            f"The first row holds a document ({listed(prose)}). Add a header above it, such as "
            f"text,labels."
        )
    roles = ColumnRoles(list(table.columns), findings)
    stated = roles.stated_labels() if labels else []
    if both := [column for column in columns if column in stated]:
        raise MIMLError(f"{listed(both)} cannot be text and labels. Set {option_name(_OPTION)}.")
    free = [other for other in roles.usable if other not in (*columns, *stated)]
    id_column = roles.given_bag_column() or next(iter(_id_columns(table, free)), None)
    findings.offer("bag_column", free, id_column)
    if id_column is None:
        rows = np.arange(len(table.row_numbers))
        bags = Grouping.by(map(str, rows + 1), rows)
    else:
        bags = group_rows(table, id_column, findings)
    free = [other for other in free if other != id_column]
    labelling, unused = read_labelling(
        table, roles, free, bags, findings, features=False, labels=labels
    )
    if unused:
        findings.notice(f"Left out columns that are neither text nor labels: {listed(unused)}.")
    texts = _texts(table, columns, bags, findings)
    return Source(name, bags.ids, texts, generator=DOCUMENTS.generator(findings)), labelling


def _texts(table: Table, columns: Sequence[str], bags: Grouping, findings: Findings) -> list[str]:
    """The rows of one id are its paragraphs. A cell that only repeats the one above counts once."""
    parts: list[list[str]] = [[] for _ in bags.ids]
    above: dict[tuple[int, str], str] = {}
    rows = zip(*(table.columns[column] for column in columns), strict=True)
    for bag, cells in zip(bags.bag_of_row.tolist(), rows, strict=True):
        for column, cell in zip(columns, map(restored_text, cells), strict=True):
            if cell and cell != above.get((bag, column)):
                parts[bag].append(cell)
                above[bag, column] = cell
    if not all(parts):
        place = table.place(columns[-1], int(bags.first_rows[parts.index([])]))
        raise MIMLError(f"{place} is empty. Give the document its text, or delete the row.")
    if len(bags.ids) < len(bags.bag_of_row):
        findings.notice("Rows with the same id are read as the paragraphs of one document.")
    return ["\n\n".join(own) for own in parts]


def paired_documents(
    train: tuple[Source, Annotations], test: tuple[Source, Annotations]
) -> tuple[Source, Annotations]:
    """One source, so that both halves share a vocabulary."""
    halves = [train[1], test[1]]
    if {*halves[0].ids} & {*halves[1].ids}:
        halves = [
            replace(half, ids=[f"{word}-{id_}" for id_ in half.ids])
            for word, half in zip(("train", "test"), halves, strict=True)
        ]
    labelling, texts = halves[0].then(halves[1]), [*train[0].contents, *test[0].contents]
    return replace(
        train[0], name=pair_name(train[0].name), ids=labelling.ids, contents=texts
    ), labelling
