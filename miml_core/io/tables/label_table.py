"""Tables that label bags which lie elsewhere: in another table, or in files or folders."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import checking
from miml_core.datasets.events import Event
from miml_core.io.files import by_name
from miml_core.io.findings import PREVIEW_ROWS, Findings
from miml_core.io.formats.base import TableFile
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import BAG_NAME, is_numbering
from miml_core.io.guessing.files import linking_column
from miml_core.io.guessing.parts import parts_of, tested_among
from miml_core.io.join import Annotations
from miml_core.io.names import keyword, listed, quoted
from miml_core.io.options import option_name
from miml_core.io.partners import lies_beside
from miml_core.io.tables.annotations import group_rows, read_labelling, with_details
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.grouping import Grouping
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import Table
from miml_core.io.tables.table_labels import read_labels
from miml_core.io.train_test import split_notice

Labeller = Callable[[BagIndex], Annotations | None]
"""Reads the label tables for the bags in an index."""


def from_tables(
    files: Sequence[TableFile], index: BagIndex, findings: Findings
) -> Annotations | None:
    """None if no table names a bag. Several must agree, be parts of a set, or lead to another."""
    named, before = by_name(files), findings.choices.copy()
    if chosen := findings.given("label_file", list(named)):
        named = {chosen: named[chosen]}
    else:
        # A table given by itself is meant to replace any in the folder or zip.
        named = {name: file for name, file in named.items() if file.loose} or named
        if len(files) > 1:
            findings.offer("label_file", by_name(files), None)

    @contextmanager
    def about(name: str) -> Iterator[None]:
        with findings.about(named[name].name):
            try:
                yield
            except MIMLError as error:
                if len(named) == 1:
                    raise
                choice = f"Or set {option_name('label_file')} to one of {listed(list(named))}."
                raise MIMLError(f"{error} {choice}") from error

    tables, found, shown = {}, {}, None
    for name, file in named.items():
        with about(name):
            tables[name] = file.table(findings)
    naming = {name: _evidence(table, index) for name, table in tables.items()}
    unused = [name for name in named if not naming[name]]
    for name in filter(naming.get, named):
        links = (
            (other, linking_column(tables[name], naming[name], tables[other])) for other in unused
        )
        other, link = next((pair for pair in links if pair[1]), (name, None))
        with about(name):
            table = replace(tables[name], group=link or tables[name].group)
            labelling = from_table(table, index, findings, named[name].path, labels=not link)
        if link and labelling:
            unused.remove(other)
            findings.other_columns = [*findings.other_columns, *table.columns]
            with about(other):
                labelling = through_groups(
                    labelling, partial(from_table, tables[other], findings=findings)
                )
        if labelling:
            found[name] = labelling
            shown = shown or (tables[name].preview(PREVIEW_ROWS), findings.choices.copy())
    if shown is None:
        return None
    findings.preview, findings.choices = shown
    if unused:
        findings.notice(f"Left out tables that name no {index.noun}: {listed(unused, 6)}.")
    (first_name, first), *others = found.items()
    if others:
        # Offer no column roles: an option applies to all tables, and their columns may differ.
        findings.choices = before
    parts = parts_of([named[name].path for name in found])
    findings.offer("label_file", by_name(files), None if parts else first_name)
    if parts:
        only_one = f"To read only one, set {option_name('label_file')}."
        findings.notice(f"{split_notice(list(found), parts)} {only_one}")
        return Annotations.joined(
            list(found.values()), [one == tested_among(parts) for one in parts]
        )
    listings = Counter(id_ for part in found.values() for id_ in part.ids)
    if others and max(listings.values()) == 1 and len({named[n].folder for n in found}) > 1:
        # A table in each folder, which lists that folder's files.
        return replace(Annotations.joined(list(found.values()), [False] * len(found)), folds=None)
    if any(other.by_id() != first.by_id() for _, other in others):
        raise findings.question("label_file", list(found), "The label tables disagree.")
    return first


def through_groups(bags: Annotations, labeller: Labeller) -> Annotations | None:
    """Each bag gets the labels of its group, as a slide gets its patient's."""
    groups = bags.groups or ()
    if (
        not groups
        or (labelling := labeller(BagIndex(list(dict.fromkeys(groups)), "group"))) is None
    ):
        return None
    own = labelling.for_ids(groups)
    return replace(
        own,
        ids=bags.ids,
        groups=groups,
        folds=own.folds if bags.folds is None else bags.folds,
        details={**bags.details, **own.details},
    )


def from_table(
    table: Table, index: BagIndex, findings: Findings, path: str = "", *, labels: bool = True
) -> Annotations | None:
    """None if the table names no bag. Of namesakes, it means the one beside its `path`."""
    if not (evidence := _evidence(table, index)):
        return None
    roles = ColumnRoles(list(table.columns), findings)
    column = _key_column(evidence, roles, index, findings)
    cells = group_rows(table, column, findings)
    bags = Grouping.by(_ids(table, column, cells, index, path), cells.bag_of_row)
    if not {*table.times} <= {*roles.usable}:
        table = replace(table, times=())
    free = [name for name in roles.usable if name not in (column, *table.times)]
    labelling, unused = read_labelling(
        table, roles, free, bags, findings, features=False, long=True, labels=labels
    )
    if table.times and labels and labelling.labelled.any():
        labelling = replace(labelling, events=_events(table, bags, findings))
    unused = [n for n in unused if not (table.labels and is_numbering(n, table.columns[n]))]
    unused = [name for name in unused if name not in table.spare]
    labelling, known = with_details(labelling, table, roles, unused, bags, findings), set(index.ids)
    if missing := [id_ for id_ in bags.ids if id_ not in known]:
        findings.notice(f"Left out labels without a {index.noun}: {listed(missing, 6)}.")
    return labelling.for_ids([id_ for id_ in bags.ids if id_ in known])


def _ids(table: Table, column: str, cells: Grouping, index: BagIndex, path: str) -> list[str]:
    """Give the bag that each of the column's values names, or the value itself if it names none."""
    found = {}
    for cell, row in zip(checking(cells.ids), cells.first_rows.tolist(), strict=True):
        matches = _named(cell, table, index)
        beside = [id_ for id_ in matches if lies_beside(index.paths[id_], path)]
        if len(matches) > 1 and len(beside) != 1:
            raise MIMLError(
                f"{table.place(column, row)}: {quoted(cell)} could be any of {listed(matches)}. "
                "Add its folder and suffix."
            )
        found[cell] = [*beside, *matches, cell][0]
    # A path from elsewhere, which fits only by its end, yields to one that fits as a whole.
    fitted = {found[cell] for cell in found if index.fits(cell)}
    return [id_ if index.fits(cell) or id_ not in fitted else cell for cell, id_ in found.items()]


def _events(table: Table, bags: Grouping, findings: Findings) -> dict[str, list[Event]]:
    """Give each bag's rows as labels with a time. A bag with an untimed label is left out."""
    starts, ends = (table.columns[name].plain_numbers(".,") for name in table.times)
    is_untimed = table.columns[table.times[0]].is_empty & table.columns[table.times[1]].is_empty
    if (is_wrong := ~((starts >= 0) & (starts <= ends) & np.isfinite(ends) | is_untimed)).any():
        raise MIMLError(
            f"{table.place(table.times[0], int(is_wrong.argmax()))} and the end beside it must be "
            "seconds, and the end must not come first. If they are no times, leave them out with "
            f"{option_name('ignore_columns')}."
        )
    each_row = Grouping.by(map(str, range(len(starts))), np.arange(len(starts)))
    columns = list(findings.choices["label_columns"].value or ())
    rows = read_labels(table, columns, each_row, findings, long=True)
    events: dict[str, list[Event]] = {id_: [] for id_ in bags.ids}
    for row, label in np.argwhere(rows.matrix).tolist():
        events[bags.ids[bags.bag_of_row[row]]].append(
            Event(starts[row], ends[row], rows.names[label])
        )
    untimed = set(bags.bag_of_row[is_untimed & rows.matrix.any(axis=1)].tolist())
    return {id_: own for bag, (id_, own) in enumerate(events.items()) if bag not in untimed}


def _named(cell: str, table: Table, index: BagIndex) -> list[str]:
    return next(filter(None, map(index.named, chain([cell], table.aliases(cell)))), [])


def _evidence(table: Table, index: BagIndex) -> dict[str, tuple[bool, int]]:
    """For the columns that name bags: whether they hold file names, and how many bags they name.

    Compared in that order, because bare numbers may just count the rows.
    """
    found = {}
    for name, cells in table.without(
        [*table.labels, *table.times, *table.vector, *table.spare]
    ).columns.items():
        if naming := [cell for cell in cells.distinct if cell and _named(cell, table, index)]:
            found[name] = any(cell.lower().endswith(index.suffixes) for cell in naming), len(naming)
    return found


def _key_column(
    evidence: dict[str, tuple[bool, int]], roles: ColumnRoles, index: BagIndex, findings: Findings
) -> str:
    scores, noun = {name: evidence[name] for name in roles.usable if name in evidence}, index.noun
    if not scores:
        raise MIMLError(
            f"The column that names the {noun}s is left out by {option_name('ignore_columns')}. "
            "Keep it."
        )
    likely = [name for name, score in scores.items() if score == max(scores.values())]
    likely = [name for name in likely if BAG_NAME.fullmatch(keyword(name))] or likely
    column = roles.settle_bag_column(
        Guess(likely, f"Each of {listed(likely)} could name the {noun}s.")
    )
    if index.named(column):
        raise MIMLError(
            f"The first row names a {noun}. Add a header above it, such as file,labels."
        )
    if column not in scores:
        raise findings.question("bag_column", likely, f"Column {quoted(column)} names no {noun}.")
    return column


def kept_ids(index: BagIndex, labelling: Annotations, findings: Findings) -> list[str]:
    """The bags to read, given that `labelling` may not list them all."""
    is_listed = set(labelling.ids)
    unlisted = [id_ for id_ in index.ids if id_ not in is_listed]
    if not unlisted or findings.settle("unlisted", ["keep", "drop"], Guess(["keep"])) == "keep":
        return index.ids
    findings.notice(
        f"Left out {index.noun}s without labels: {listed(unlisted, 6)}. To keep them as unlabelled "
        f"bags, set {option_name('unlisted')} to keep."
    )
    return [id_ for id_ in index.ids if id_ in is_listed]
