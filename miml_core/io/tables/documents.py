"""Tables with one row a document: its text and its labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import TEXT_GENERATORS
from miml_core.io.findings import Findings
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.guessing.texts import (
    WORDS_OF_PROSE,
    guess_text_columns,
    id_columns,
    is_title,
    words_in,
)
from miml_core.io.join import Annotations, Source
from miml_core.io.names import listed
from miml_core.io.options import option_name
from miml_core.io.tables.annotations import group_rows, read_labelling
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import Table
from miml_core.io.train_test import pair_name
from miml_core.io.writing.spreadsheet import restored_text
from miml_core.media.texts.documents import count_words

_OPTION = "text_columns"


def text_columns(table: Table, findings: Findings) -> list[str]:
    """The columns that make up each document, its title first. Empty for a table of features."""
    names, like, options = list(table.columns), findings.like, findings.options
    if like is not None and like.generator not in TEXT_GENERATORS:
        return []
    nameable = [*names, *findings.other_columns]
    if (chosen := findings.all_given(_OPTION, nameable)) is None:
        taken = {options.bag_column, options.group_column}
        for option in ("ignore_columns", "label_columns"):
            taken |= {*(findings.all_given(option, nameable) or ())}
        guess = guess_text_columns(table, taken, like is not None)
        findings.notice(guess.notice)
        chosen = list(guess.likely)
    if chosen or any(words_in(table, name) > 1 for name in names):
        findings.offer(_OPTION, names, chosen)
    return sorted((name for name in chosen if name in names), key=lambda n: not is_title(table, n))


def read_documents(
    table: Table, columns: Sequence[str], name: str, findings: Findings, *, labels: bool = True
) -> tuple[Source, Annotations]:
    if prose := [
        name
        for name in columns
        if count_words(name) >= WORDS_OF_PROSE and findings.options.text_columns is None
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
    id_column = roles.given_bag_column() or next(iter(id_columns(table, free)), None)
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
    labelling, texts = (
        Annotations.joined(halves, [False, True]),
        [*train[0].contents, *test[0].contents],
    )
    return replace(
        train[0], name=pair_name(train[0].name), ids=labelling.ids, contents=texts
    ), labelling
