"""Tables with one row a document: its text and its labels."""

from collections.abc import Sequence
from dataclasses import replace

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
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.row_bags import bags_of_rows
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
        for option in ("ignore_columns", "label_columns", "detail_columns"):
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
    if len(table.columns) == 1 and count_words(columns[0]) > 2:  # a text, and no header
        cells = Cells.of([columns[0], *table.columns[columns[0]]])
        table, columns = Table.of(["text"], [cells]), ["text"]
    if prose := [
        name
        for name in columns
        if count_words(name) >= WORDS_OF_PROSE and findings.options.text_columns is None
    ]:
        raise MIMLError(
            f"The first row holds a document ({listed(prose)}). Add a header above it, such as "
            f"text,labels."
        )
    stated = findings.all_given("label_columns", [*table.columns, *findings.other_columns]) or ()
    if both := [column for column in columns if column in stated]:
        raise MIMLError(f"{listed(both)} cannot be text and labels. Set {option_name(_OPTION)}.")
    bags, labelling, _ = bags_of_rows(table, columns, id_columns, findings, labels=labels)
    texts = _texts(table, columns, bags, findings)
    source = Source(
        name, list(texts), list(texts.values()), generator=DOCUMENTS.generator(findings)
    )
    return source, labelling.for_ids(source.ids)


def _texts(
    table: Table, columns: Sequence[str], bags: Grouping, findings: Findings
) -> dict[str, str]:
    """The rows of one id are its paragraphs. A cell that only repeats the one above counts once."""
    parts: list[list[str]] = [[] for _ in bags.ids]
    above: dict[tuple[int, str], str] = {}
    rows = zip(*(table.columns[column] for column in columns), strict=True)
    for bag, cells in zip(bags.bag_of_row.tolist(), rows, strict=True):
        for column, cell in zip(columns, map(restored_text, cells), strict=True):
            if cell and cell != above.get((bag, column)):
                parts[bag].append(cell)
                above[bag, column] = cell
    if not any(parts):
        raise MIMLError(f"{listed(columns)} has no text. Set {option_name(_OPTION)}.")
    if empty := [bag for bag, own in enumerate(parts) if not own]:
        rows_named = [f"row {table.row_numbers[bags.first_rows[bag]]}" for bag in empty]
        findings.notice(f"Left out empty documents: {listed(rows_named, 6)}.")
    if len(bags.ids) < len(bags.bag_of_row):
        findings.notice("Rows with the same id are read as the paragraphs of one document.")
    return {id_: "\n\n".join(own) for id_, own in zip(bags.ids, parts, strict=True) if own}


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
