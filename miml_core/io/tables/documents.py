"""Tables with one row a document: its text and its labels."""

from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.guessing.columns import is_steady
from miml_core.io.guessing.texts import (
    WORDS_OF_PROSE,
    guess_text_columns,
    id_columns,
    is_title,
)
from miml_core.io.iterables import first, only, without
from miml_core.io.join import Parts, Source
from miml_core.io.names import listed
from miml_core.io.options import option_name
from miml_core.io.report import offer, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.annotations import group_rows, read_annotations
from miml_core.io.tables.table import Table
from miml_core.media.texts.documents import count_words


def text_columns(table: Table, request: ReadRequest) -> list[str]:
    """List the columns that make up each document, its title first. Features have none."""
    if request.like and request.like.generator not in DOCUMENTS.generators:
        return []
    if request.text_columns is not None:
        chosen = request.given_columns("text_columns", without(table, table.labels))
    else:
        guess = guess_text_columns(table, bool(request.like))
        warn(guess.notice)
        chosen = [*guess.likely]
        if chosen or any(" " in "".join(cells.sample) for cells in table.values()):
            offer("text_columns", table, chosen)
    return sorted(chosen, key=lambda name: not is_title(table, name))


def read_documents(table: Table, columns: list[str], name: str, request: ReadRequest) -> Parts:
    """Read the set of this name. The rows of one id are its paragraphs."""
    if len(table) == 1 and count_words(columns[0]) > 2:  # a text, and no header
        table = Table.of_texts({"text": [*columns, *table[columns[0]]]})
        columns = ["text"]
    prose = [column for column in columns if count_words(column) >= WORDS_OF_PROSE]
    if prose and not request.text_columns:
        raise MIMLError(
            f"The first row holds a document ({listed(prose)}). Add a header above it, such as "
            "text,labels."
        )
    column = table.bag_column or first(id_columns(table, without(table.free, columns)))
    offer("bag_column", (), column)
    bags = group_rows(table, column)
    # Rows that repeat one text are a row for each label. Other rows may only share a source.
    is_long = bool(table.bag_column) or all(is_steady(bags, column) for column in columns)
    annotations, _ = read_annotations(replace(bags, spare=columns), request, long=is_long)
    paragraphs: dict[str, list[str]] = {}
    above: dict[tuple, str] = {}
    for bag, *cells in zip(bags.bag_of_row, *(table[name] for name in columns), strict=True):
        for column_at, cell in enumerate(cells):
            # A cell that repeats the one above, such as a title, counts once.
            if cell and cell != above.get((bag, column_at)):
                paragraphs.setdefault(bags.ids[bag], []).append(cell)
                above[bag, column_at] = cell
    if not paragraphs:
        raise MIMLError(f"{listed(columns)} has no text. Set {option_name('text_columns')}.")
    if empty := without(bags.ids, paragraphs):
        warn(f"Left out empty documents: {listed(empty, 6)}.")
    if len(bags.ids) < table.n_rows:
        warn("Rows with the same id are read as the paragraphs of one document.")
    texts = {id_: "\n\n".join(paragraphs[id_]) for id_ in only(bags.ids, paragraphs)}
    return Source(name, texts, generator=DOCUMENTS.generator(request)), annotations
