"""A table with a row for each instance, document or array, and its labels in it or in others."""

from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Floats, unstack
from miml_core.io.formats.base import TableFiles
from miml_core.io.guessing.columns import is_labels_name, is_numbering, is_numeric
from miml_core.io.guessing.ids import BOTH, guess_bag_column, with_both
from miml_core.io.guessing.measurements import unmeasured
from miml_core.io.iterables import only, without
from miml_core.io.join import Parts, Source
from miml_core.io.names import find, finder, listed, numbered
from miml_core.io.options import option_name
from miml_core.io.report import advice, offer, warn
from miml_core.io.request import ReadRequest, accept
from miml_core.io.tables.annotations import group_rows, read_annotations
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.documents import read_documents, text_columns
from miml_core.io.tables.grouping import BagTable
from miml_core.io.tables.label_table import from_tables, kept_ids, through_groups
from miml_core.io.tables.numbers import read_numbers
from miml_core.io.tables.roles import with_options
from miml_core.io.tables.table import FEATURE_PREFIX, Table

NO_FEATURES = "No column of numbers is left to be a feature."


def read_table(table: Table, name: str, label_files: TableFiles, request: ReadRequest) -> Parts:
    """Read the set of this name. Without `label_files`, the table has its own labels."""
    own = replace(request, label_columns=()) if label_files else request
    id_column = request.bag_column or (request.like.id_column if request.like else "")
    table = with_options(with_both(replace(table, times=()), id_column), own)
    if texts := text_columns(table, own):
        source, known = read_documents(table, texts, name, own)
    else:
        source, known = _read_instances(table, name, id_column, own)
    if not label_files:
        return source, known
    # The label table may name the files that vectors were made from.
    index = BagIndex([*source.contents], any_suffix=bool(table.vectors))
    labels = from_tables(label_files, index, request) or through_groups(known, label_files, request)
    if not labels:
        raise MIMLError(
            f"The label table names none of the bags, such as {listed(index.ids[:2])}. Give both "
            f"tables the same ids, or set {option_name('bag_column')}."
        )
    ids = kept_ids(index, labels, request)
    return (
        replace(source, contents={id_: source.contents[id_] for id_ in ids}),
        replace(labels, bags={id_: labels[id_].beside(known[id_]) for id_ in ids}),
    )


def _read_instances(table: Table, name: str, id_column: str, request: ReadRequest) -> Parts:
    if not (table.vectors or any(map(is_numeric, table.values()))):
        raise _no_features(table)
    like = request.like
    # New bags have the features of the set that is to label them, whatever those look like.
    look_up = finder(table.free)
    known = like.feature_names if like and not table.has_embedding else ()
    wanted = [*filter(None, (look_up(FEATURE_PREFIX + name) or look_up(name) for name in known))]
    rest = table.without(wanted)
    column = table.bag_column
    if column is None:
        column = find(id_column, rest.free) or accept("bag_column", guess_bag_column(rest), [*rest])
    offer("bag_column", (), column)
    bags = group_rows(with_both(rest, column), column)

    # Some numbers are no features: the parts of the id, numberings, and times and places. Whoever
    # lists the columns to leave out, or the details, has the last word on the latter two.
    numbers = [name for name in bags.free if is_numeric(table[name])]
    numbering = [name for name in numbers if is_numbering(table, name)]
    guessed = unmeasured(bags, numbers)
    aside = column.split(BOTH)
    aside += numbering if request.ignore_columns is None else []
    aside += guessed if request.detail_columns is None else []
    numbers = [] if table.has_embedding else without(numbers, aside)
    no_labels = without(aside, filter(is_labels_name, guessed))
    annotations, features = read_annotations(bags, request, wanted or numbers, no_labels)
    features = wanted or features
    offer("ignore_columns", (), only(numbering, aside))
    if kept := only(features, guessed + numbering):
        warn(
            "Read as features, although they look like a numbering, a time or a place: "
            f"{listed(kept)}.{advice('detail_columns')}"
        )
    blocks = []
    names = [name.removeprefix(FEATURE_PREFIX) for name in features]
    if features:
        blocks.append(read_numbers(table, features, request))
    for title, vectors in table.vectors.items():
        blocks.append(vectors)
        names += numbered(vectors.shape[-1], title)
    if not blocks:
        raise _no_features(table)
    contents = _by_bag(bags, np.hstack(blocks) if blocks[1:] else blocks[0])
    return Source(name, contents, names, extras={"id_column": column}), annotations


def _by_bag(table: BagTable, rows: Floats) -> dict[str, Floats]:
    """Cut rows into bags, which are views where a bag's rows are adjacent.

    A row may be a whole bag, whose grid is kept if it is its bag's only row.
    """
    if (np.diff(table.bag_of_row) < 0).any():
        rows = rows[table.bag_of_row.argsort(kind="stable")]
    bags = unstack(rows, np.bincount(table.bag_of_row))
    if rows.ndim > 2:
        bags = [bag[0] if len(bag) == 1 else bag.reshape(-1, bag.shape[-1]) for bag in bags]
    return dict(zip(table.ids, bags, strict=True))


def _no_features(table: Table) -> MIMLError:
    offer("text_columns", table)
    return MIMLError(
        f"{NO_FEATURES} If this table labels photos, sounds or "
        f"vectors, give those with it. If it holds texts, set {option_name('text_columns')}. "
        f"If its cells were split wrongly, set {option_name('separator')}."
        f"{advice('label_columns', 'detail_columns')}"
    )
