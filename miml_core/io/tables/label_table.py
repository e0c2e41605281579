"""Tables that label bags which lie elsewhere: in another table, or in files or folders."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import check
from miml_core.datasets.events import Event
from miml_core.io.files import by_name
from miml_core.io.formats.base import TableFiles
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import is_bag_name, is_numbering
from miml_core.io.guessing.files import linking_column
from miml_core.io.guessing.parts import are_tested, parts_of
from miml_core.io.iterables import first, only, unique, without
from miml_core.io.join import Annotations, concatenated
from miml_core.io.names import listed, quoted
from miml_core.io.options import OPTIONS, option_name
from miml_core.io.partners import lies_beside
from miml_core.io.report import PREVIEW_ROWS, about, offer, question, show, warn, withholding
from miml_core.io.request import ReadRequest
from miml_core.io.tables.annotations import group_rows, read_annotations, with_details
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.grouping import BagTable, grouped_by_name, row_by_row
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import Table
from miml_core.io.tables.table_labels import read_labels
from miml_core.io.train_test import split_notice

Labeller = Callable[[BagIndex], Annotations | None]
"""Reads the label tables for the bags in an index."""
Evidence = dict[str, tuple[bool, int]]
"""For the columns that name bags: whether they hold file names, and how many bags they name.

They are compared in that order, because bare numbers may just count the rows.
"""


def from_tables(files: TableFiles, index: BagIndex, request: ReadRequest) -> Annotations | None:
    """Read the labels, if any table names a bag. Several must agree, be parts, or be linked."""
    named = by_name(files)
    if chosen := request.given("label_file", [*named]):
        names = [chosen]
    else:
        # A table given by itself is meant to replace any in the folder or zip.
        names = [name for name in named if named[name].loose] or [*named]
        if len(named) > 1:
            offer("label_file", named)

    @contextmanager
    def reading(name: str) -> Iterator[None]:
        with about(named[name].name):
            try:
                yield
            except MIMLError as error:
                if len(names) == 1:
                    raise
                raise MIMLError(
                    f"{error} Or set {option_name('label_file')} to one of {listed(names)}."
                ) from error

    tables, labels_in = {}, {}
    for name in names:
        with reading(name):
            tables[name] = named[name].table(request)
    naming = {name: evidence for name in names if (evidence := _evidence(tables[name], index))}
    unused = without(names, naming)
    # An option applies to all tables, whose columns may differ. So several offer no roles.
    with withholding([*OPTIONS] if len(naming) > 1 else []):
        for name in naming:
            table = tables[name]
            links = {other: linking_column(table, naming[name], tables[other]) for other in unused}
            other = first([*filter(links.get, links)])
            with reading(name):
                table = replace(table, group=links[other]) if other else table
                labels = from_table(table, index, request, named[name].path, labels=not other)
            if other and labels:
                unused.remove(other)
                request = replace(request, other_columns=[*request.other_columns, *table])
                with reading(other):
                    labels = through_groups(
                        labels, partial(from_table, tables[other], request=request)
                    )
            if labels:
                labels_in[name] = labels
    if not labels_in:
        return None
    main, *others = labels_in
    all_labels = [*labels_in.values()]
    show(*tables[main].preview(PREVIEW_ROWS))
    if unused:
        warn(f"Left out tables that name no {index.noun}: {listed(unused, 6)}.")
    parts = parts_of([named[name].path for name in labels_in])
    offer("label_file", named, None if parts else main)
    if parts:
        warn(
            f"{split_notice([*labels_in], parts)} To read only one, set "
            f"{option_name('label_file')}."
        )
        return concatenated(all_labels, are_tested(parts))
    ids = [id_ for labels in all_labels for id_ in labels.ids]
    if len({*ids}) == len(ids) and len({named[name].folder for name in labels_in}) > 1:
        # A table in each folder lists that folder's files.
        return replace(concatenated(all_labels, [False] * len(labels_in)), folds=None)
    if any(labels_in[name].by_id() != labels_in[main].by_id() for name in others):
        raise question("label_file", [*labels_in], "The label tables disagree.")
    return labels_in[main]


def through_groups(bags: Annotations, labeller: Labeller) -> Annotations | None:
    """Give each bag the labels of its group, as a slide gets its patient's."""
    labels = bags.groups and labeller(BagIndex(unique(bags.groups), "group"))
    if not (bags.groups and labels):
        return None
    labels = labels.for_ids(bags.groups)
    return replace(
        labels,
        ids=bags.ids,
        groups=bags.groups,
        folds=labels.folds if bags.folds is None else bags.folds,
        details={**bags.details, **labels.details},
    )


def from_table(
    table: Table, index: BagIndex, request: ReadRequest, path: str = "", labels: bool = True
) -> Annotations | None:
    """Read one table, if it names a bag. Of namesakes, it means the one beside its `path`."""
    evidence = _evidence(table, index)
    if not evidence:
        return None
    roles = ColumnRoles(table, request)
    column = _key_column(evidence, roles, index)
    bags = group_rows(table, column)
    bags = grouped_by_name(table, _ids(bags, column, index, path), bags.bag_of_row)
    times = () if without(table.times, roles.usable) else table.times
    free = without(roles.usable, [column, *times])
    annotations, unused = read_annotations(
        bags, roles, free, features=False, long=True, labels=labels
    )
    if times and annotations.labelled.any():
        annotations = replace(annotations, events=_events(bags, annotations.columns, request))
    unused = [
        name
        for name in without(unused, table.spare)
        if not (table.labels and is_numbering(table, name))
    ]
    annotations = with_details(annotations, bags, roles, unused)
    if missing := without(bags.ids, index.ids):
        warn(f"Left out labels without a {index.noun}: {listed(missing, 6)}.")
    return annotations.for_ids(without(bags.ids, missing))


def _ids(table: BagTable, column: str, index: BagIndex, path: str) -> list[str]:
    """List the bag that each of the table's ids names, or the id itself if it names none."""
    ids = {}
    for cell, row in zip(table.ids, table.first_rows, strict=True):
        matches = _named(cell, table, index)
        beside = [id_ for id_ in matches if lies_beside(index.paths[id_], path)]
        if len(matches) > 1 and len(beside) != 1:
            raise MIMLError(
                f"{table.place(column, row)}: {quoted(cell)} could be any of {listed(matches)}. "
                "Add its folder and suffix."
            )
        ids[cell] = [*beside, *matches, cell][0]
    # A path from elsewhere, which fits only by its end, yields to one that fits as a whole.
    fitted = {ids[cell] for cell in filter(index.fits, ids)}
    return [id_ if index.fits(cell) or id_ not in fitted else cell for cell, id_ in ids.items()]


def _events(
    table: BagTable, columns: Sequence[str], request: ReadRequest
) -> dict[str, list[Event]]:
    """List each bag's rows as labels with a time. A bag with an untimed label is left out."""
    start, end = table.times
    starts, ends = table[start].plain_numbers(".,"), table[end].plain_numbers(".,")
    is_untimed = table[start].is_empty & table[end].is_empty
    is_valid = (starts >= 0) & (starts <= ends) & np.isfinite(ends) | is_untimed
    if not is_valid.all():
        raise MIMLError(
            f"{table.place(start, int(is_valid.argmin()))} and the end beside it must be seconds, "
            "and the end must not come first. If they are no times, leave them out with "
            f"{option_name('ignore_columns')}."
        )
    rows = read_labels(row_by_row(table), columns, request, long=True)
    events: list[list[Event]] = [[] for _ in table.ids]
    for row, label in np.argwhere(rows.matrix).tolist():
        events[table.bag_of_row[row]].append(Event(starts[row], ends[row], rows.names[label]))
    untimed = {*table.bag_of_row[is_untimed & rows.matrix.any(axis=1)]}
    return {id_: events[bag] for bag, id_ in enumerate(table.ids) if bag not in untimed}


def _named(cell: str, table: Table, index: BagIndex) -> list[str]:
    check()
    return first(map(index.named, table.aliases(cell))) or []


def _evidence(table: Table, index: BagIndex) -> Evidence:
    evidence = {}
    for name in without(table, [*table.labels, *table.times, *table.vector, *table.spare]):
        if cells := [
            cell.lower() for cell in table[name].distinct if cell and _named(cell, table, index)
        ]:
            evidence[name] = any(cell.endswith(index.suffixes) for cell in cells), len(cells)
    return evidence


def _key_column(evidence: Evidence, roles: ColumnRoles, index: BagIndex) -> str:
    usable, noun = only(roles.usable, evidence), index.noun
    if not usable:
        raise MIMLError(
            f"The column that names the {noun}s is left out by {option_name('ignore_columns')}. "
            "Keep it."
        )
    best = max(evidence[name] for name in usable)
    likely = [name for name in usable if evidence[name] == best]
    likely = [*filter(is_bag_name, likely)] or likely
    column = roles.settle_bag_column(
        Guess(likely, f"Each of {listed(likely)} could name the {noun}s.")
    )
    if index.named(column):
        raise MIMLError(
            f"The first row names a {noun}. Add a header above it, such as file,labels."
        )
    if column not in usable:
        raise question("bag_column", likely, f"Column {quoted(column)} names no {noun}.")
    return column


def kept_ids(index: BagIndex, annotations: Annotations, request: ReadRequest) -> list[str]:
    """List the bags to read, given that the annotations may not have them all."""
    unlisted = without(index.ids, annotations.ids)
    if not unlisted or request.settle("unlisted", Guess(["keep"])) == "keep":
        return index.ids
    warn(
        f"Left out {index.noun}s without labels: {listed(unlisted, 6)}. To keep them as unlabelled "
        f"bags, set {option_name('unlisted')} to keep."
    )
    return without(index.ids, unlisted)
