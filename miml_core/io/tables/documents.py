"""Tables with one row a document: its text and its labels."""

from collections.abc import Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.guessing.texts import (
    WORDS_OF_PROSE,
    guess_text_columns,
    id_columns,
    is_title,
    words_in,
)
from miml_core.io.iterables import only
from miml_core.io.join import Parts, Source
from miml_core.io.names import listed
from miml_core.io.options import option_name
from miml_core.io.report import offer, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.grouping import BagTable
from miml_core.io.tables.row_bags import bags_of_rows
from miml_core.io.tables.table import Table
from miml_core.io.writing.spreadsheet import restored_text
from miml_core.media.texts.documents import count_words


def text_columns(table: Table, request: ReadRequest) -> list[str]:
    """List the columns that make up each document, its title first. Features have none."""
    if request.like and request.like.generator not in DOCUMENTS.generators:
        return []
    nameable = [*table, *request.other_columns]
    chosen = request.given_columns("text_columns", nameable)
    if request.text_columns is None:
        taken = [request.bag_column, request.group_column]
        for option in ("ignore_columns", "label_columns", "detail_columns"):
            taken += request.given_columns(option, nameable)
        guess = guess_text_columns(table, taken, bool(request.like))
        warn(guess.notice)
        chosen = [*guess.likely]
    if chosen or request.text_columns == () or any(words_in(cells) > 1 for cells in table.values()):
        offer("text_columns", table, chosen)
    return sorted(only(chosen, table), key=lambda name: not is_title(table, name))


def read_documents(
    table: Table, columns: list[str], name: str, request: ReadRequest, labels: bool
) -> Parts:
    """Read the set of this name. Without `labels`, another table has them."""
    if len(table) == 1 and count_words(columns[0]) > 2:  # a text, and no header
        cells = Cells.of([*columns, *table[columns[0]]])
        table, columns = Table.of(["text"], [cells]), ["text"]
    prose = [column for column in columns if count_words(column) >= WORDS_OF_PROSE]
    if prose and not request.text_columns:
        raise MIMLError(
            f"The first row holds a document ({listed(prose)}). Add a header above it, such as "
            "text,labels."
        )
    stated = request.given_columns("label_columns", [*table, *request.other_columns])
    if both := only(columns, stated):
        raise MIMLError(
            f"{listed(both)} cannot be text and labels. Set {option_name('text_columns')}."
        )
    bags, annotations, _ = bags_of_rows(table, columns, id_columns, request, labels)
    texts = _texts(bags, columns)
    source = Source(name, bags.ids, texts, generator=DOCUMENTS.generator(request))
    source = source.only([*map(bool, texts)])
    return source, annotations.for_ids(source.ids)


def _texts(table: BagTable, columns: Sequence[str]) -> list[str]:
    """Join each bag's rows as its paragraphs. A cell that repeats the one above counts once."""
    paragraphs: list[list[str]] = [[] for _ in table.ids]
    above: dict[tuple, str] = {}
    for bag, *cells in zip(table.bag_of_row.tolist(), *(table[n] for n in columns), strict=True):
        for column, cell in enumerate(map(restored_text, cells)):
            if cell and cell != above.get((bag, column)):
                paragraphs[bag].append(cell)
                above[bag, column] = cell
    if not above:
        raise MIMLError(f"{listed(columns)} has no text. Set {option_name('text_columns')}.")
    tops = table.row_numbers[table.first_rows]
    if empty := [f"row {tops[bag]}" for bag, parts in enumerate(paragraphs) if not parts]:
        warn(f"Left out empty documents: {listed(empty, 6)}.")
    if len(table.ids) < table.n_rows:
        warn("Rows with the same id are read as the paragraphs of one document.")
    return [*map("\n\n".join, paragraphs)]
