"""Tables with one row a document: its text and its labels."""

import re
from collections.abc import Sequence
from statistics import median

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import Findings, keyword, listed, option_name
from miml_core.io.groups import named_like_groups
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.group_column import likely_group_columns, read_groups
from miml_core.io.tables.grouping import Grouping, fold_column, read_folds
from miml_core.io.tables.instance_table import group_rows, is_numbering
from miml_core.io.tables.label_columns import LABELS_NAME, choose_label_columns
from miml_core.io.tables.numbers import is_numeric
from miml_core.io.tables.rows import SAMPLE_ROWS
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import BAG_NAME, ID_NAME, Table
from miml_core.io.tables.table_labels import read_labels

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
    chosen = findings.all_given(_OPTION, names)
    if chosen is None:
        chosen = _likely_texts(table, findings)
    if chosen or any(_words_in(table, name) > 1 for name in names):
        findings.offer(_OPTION, names, chosen)
    return sorted(chosen, key=lambda name: not _TITLE_NAME.fullmatch(keyword(name)))


def _words_in(table: Table, name: str) -> float:
    cells = table.columns[name][:SAMPLE_ROWS].tolist()
    return median([len(cell.split()) for cell in cells if cell] or [0])


def _likely_texts(table: Table, findings: Findings) -> list[str]:
    names, options = list(table.columns), findings.options
    taken = {
        *(findings.all_given("ignore_columns", names) or ()),
        *(findings.all_given("label_columns", names) or ()),
        options.bag_column,
        options.group_column,
        fold_column(table, names),
    }
    free = [n for n in names if n not in taken and not LABELS_NAME.fullmatch(keyword(n))]
    numeric = [name for name in free if is_numeric(table.columns[name][:SAMPLE_ROWS])]
    wordy = {name: _words_in(table, name) for name in free if name not in numeric}
    named = [name for name in wordy if _TEXT_NAME.fullmatch(keyword(name)) and wordy[name] > 1]
    prose = named or [name for name, words in wordy.items() if words >= _WORDS_OF_PROSE]
    if not prose:
        return []
    ids = _id_columns(table, free)
    features = [
        name
        for name in numeric
        if not (name in ids or named_like_groups([name]) or is_flag_column(table.columns[name]))
    ]
    is_row_a_bag = all(len(set(table.columns[n].tolist())) == len(table.row_numbers) for n in ids)
    if len(features) > (_MOST_NUMBERS_BESIDE_A_TEXT if named and is_row_a_bag else 0):
        findings.notice(
            f"The numbers are read as the features. To make bags from the text in {listed(prose)} "
            f"instead, set {option_name(_OPTION)}."
        )
        return []
    return [name for name in wordy if name in prose or _TITLE_NAME.fullmatch(keyword(name))]


def _id_columns(table: Table, free: Sequence[str]) -> list[str]:
    """The likeliest first."""
    named = [name for name in free if _words_in(table, name) < _WORDS_OF_PROSE]
    tests = (
        lambda name: BAG_NAME.fullmatch(keyword(name)),
        lambda name: ID_NAME.fullmatch(keyword(name)) and keyword(name) != "name",
        lambda name: is_numbering(name, table.columns[name]) and not named_like_groups([name]),
    )
    return list(dict.fromkeys(name for test in tests for name in named if test(name)))


def read_documents(table: Table, columns: Sequence[str], name: str, findings: Findings) -> Dataset:
    """The bags are left blank, for a generator to make from the texts."""
    roles = ColumnRoles(list(table.columns), findings)
    free = [other for other in roles.usable if other not in (*columns, *roles.stated_labels())]
    id_column = roles.given_bag_column() or next(iter(_id_columns(table, free)), None)
    findings.offer("bag_column", free, id_column)
    if id_column is None:
        bags = Grouping.by([str(number) for number in range(1, len(table.row_numbers) + 1)])
    else:
        bags = group_rows(table, id_column, findings)
    folds = fold_column(table, free)
    free = [other for other in free if other not in (id_column, folds)]
    groups = likely_group_columns(table, free, bags, findings)
    label_columns = choose_label_columns(
        table, roles, free, bags, findings, features=False, likely_groups=groups
    )
    if both := [column for column in columns if column in label_columns]:
        raise MIMLError(f"{listed(both)} cannot be text and labels. Set {option_name(_OPTION)}.")
    labels, label_names = read_labels(table, label_columns, bags, findings)
    if unused := [other for other in free if other not in (*label_columns, roles.group.column)]:
        findings.notice(f"Left out columns that are neither text nor labels: {listed(unused)}.")
    texts = _texts(table, columns, bags, findings)
    return Dataset(
        bags=[np.zeros((1, 1))] * len(texts),
        labels=labels,
        label_names=label_names,
        name=name,
        bag_ids=bags.ids,
        folds=read_folds(table, folds, bags),
        groups=read_groups(table, roles.group.column, bags),
        texts=texts,
    )


def _texts(table: Table, columns: Sequence[str], bags: Grouping, findings: Findings) -> list[str]:
    """The rows of one id are its paragraphs. A cell that only repeats the one above counts once."""
    parts: list[list[str]] = [[] for _ in bags.ids]
    above: dict[tuple[int, str], str] = {}
    for row, bag in enumerate(bags.bag_of_row.tolist()):
        for column in columns:
            cell = restored_text(table.columns[column][row])
            if cell and cell != above.get((bag, column)):
                parts[bag].append(cell)
                above[bag, column] = cell
    if not all(parts):
        place = table.place(columns[-1], int(bags.first_rows[parts.index([])]))
        raise MIMLError(f"{place} is empty. Give the document its text, or delete the row.")
    if len(bags.ids) < len(bags.bag_of_row):
        findings.notice("Rows with the same id are read as the paragraphs of one document.")
    return ["\n\n".join(own) for own in parts]
