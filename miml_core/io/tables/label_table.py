"""Tables that label bags which lie elsewhere: in another table, or in files or folders."""

from dataclasses import replace
from itertools import chain

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import check
from miml_core.io.facts import Annotations, concatenated
from miml_core.io.files import by_name
from miml_core.io.formats.base import TableFiles
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import is_bag_name
from miml_core.io.guessing.files import linking_column
from miml_core.io.guessing.parts import are_tested, parts_of
from miml_core.io.iterables import first, only, unique, without
from miml_core.io.names import listed, quoted
from miml_core.io.options import option_name
from miml_core.io.partners import lies_beside
from miml_core.io.report import about, offer, question, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.annotations import group_rows, read_annotations
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.grouping import BagTable, grouped_by_ids
from miml_core.io.tables.roles import with_options
from miml_core.io.tables.table import Table
from miml_core.io.train_test import split_notice

Evidence = dict[str, tuple[bool, int, bool]]
"""For the columns that name bags: whether by file names, how many, and whether it is called so.

They are compared in that order, because bare numbers may just count the rows.
"""


def from_tables(files: TableFiles, index: BagIndex, request: ReadRequest) -> Annotations | None:
    """Read the labels, if any table names a bag. Several must agree, be parts, or be linked."""
    named = by_name(files)
    chosen = request.given("label_file", [*named])
    # A table given by itself is meant to replace any in the folder or zip.
    names = [chosen] if chosen else [name for name in named if named[name].loose] or [*named]
    tables = {}
    for name in names:
        with about(named[name].name):
            tables[name] = named[name].table()
    request = replace(request, other_columns=[*request.other_columns, *chain(*tables.values())])
    naming = {name: evidence for name in names if (evidence := _evidence(tables[name], index))}
    unused = without(names, naming)
    found = {}
    for name, evidence in naming.items():
        table = tables[name]
        file = named[name]
        links = {other: linking_column(table, evidence, tables[other]) for other in unused}
        other = first([*filter(links.get, links)])
        with about(file.name):
            if other:
                table = replace(table, group=links[other])
            own = replace(request, label_columns=()) if other else request
            labels = _read(with_options(table, own), evidence, index, file.path, own)
        if other:
            unused.remove(other)
            labels = through_groups(labels, [named[other]], request) or labels
        found[name] = labels
    if not found:
        return None
    if unused:
        warn(f"Left out tables that name no {index.noun}: {listed(unused, 6)}.")
    all_labels = [*found.values()]
    if parts := parts_of([named[name].path for name in found]):
        warn(f"{split_notice([*found], parts)} To read only one, set {option_name('label_file')}.")
        return concatenated(all_labels, are_tested(parts))
    offer("label_file", (), first(found))
    ids = [id_ for labels in all_labels for id_ in labels.bags]
    if len({*ids}) == len(ids) and len({named[name].folder for name in found}) > 1:
        # A table in each folder lists that folder's files.
        return concatenated(all_labels, [False] * len(found))
    if any(len({labels[id_].labels for labels in all_labels}) > 1 for id_ in ids):
        raise question("label_file", [*found], "The label tables disagree.")
    return all_labels[0]


def through_groups(
    known: Annotations, files: TableFiles, request: ReadRequest
) -> Annotations | None:
    """Give each bag the labels of its group, as a slide gets its patient's."""
    groups = BagIndex(unique(facts.group for facts in known.bags.values() if facts.group), "group")
    labels = from_tables(files, groups, request)
    return labels and replace(
        labels, bags={id_: labels[facts.group].beside(facts) for id_, facts in known.bags.items()}
    )


def _read(
    table: Table, evidence: Evidence, index: BagIndex, path: str, request: ReadRequest
) -> Annotations:
    """Read a table that names bags. Of namesakes, it means the one beside its `path`."""
    noun = index.noun
    usable = only([table.bag_column] if table.bag_column else table.free, evidence)
    likely = [name for name in usable if evidence[name] == max(map(evidence.__getitem__, usable))]
    if len(likely) != 1:
        problem = (
            f"One column must name the {noun}s, and must not be left out or have another role."
        )
        raise question("bag_column", [*evidence], problem)
    [column] = likely
    if index.named(column):
        raise MIMLError(
            f"The first row names a {noun}. Add a header above it, such as file,labels."
        )
    if noun != "bag":  # otherwise the control is for the table of instances
        offer("bag_column", (), column)
    bags = group_rows(table, column)
    bags = grouped_by_ids(bags, Cells.of(_ids(bags, column, index, path))[bags.bag_of_row])
    annotations, _ = read_annotations(bags, request, long=True)
    if missing := without(bags.ids, index.ids):
        warn(f"Left out labels without a {noun}: {listed(missing, 6)}.")
    return replace(annotations, bags={id_: annotations[id_] for id_ in only(bags.ids, index.ids)})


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


def _named(cell: str, table: Table, index: BagIndex) -> list[str]:
    check()
    return first(map(index.named, table.aliases(cell))) or []


def _evidence(table: Table, index: BagIndex) -> Evidence:
    evidence = {}
    for name in table.free:
        if cells := [
            cell.lower() for cell in table[name].distinct if cell and _named(cell, table, index)
        ]:
            are_files = any(cell.endswith(index.suffixes) for cell in cells)
            evidence[name] = are_files, len(cells), is_bag_name(name)
    return evidence


def kept_ids(index: BagIndex, annotations: Annotations, request: ReadRequest) -> list[str]:
    """List the bags to read, given that the annotations may not have them all."""
    unlisted = without(index.ids, annotations.bags)
    if not unlisted or request.settle("unlisted", Guess(["keep"])) == "keep":
        return index.ids
    warn(
        f"Left out {index.noun}s without labels: {listed(unlisted, 6)}. To keep them as unlabelled "
        f"bags, set {option_name('unlisted')} to keep."
    )
    return without(index.ids, unlisted)
