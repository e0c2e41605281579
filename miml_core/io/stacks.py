"""One array with the vectors of all bags, and a table that describes its rows in their order."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import unstack
from miml_core.io.bag_files import BagFiles
from miml_core.io.files import Files, by_name
from miml_core.io.formats.arrays import ARRAYS, Stack, grid_of, read_stack, whole_set_among
from miml_core.io.formats.base import TableFile, TableFiles, sure_tables, tables_among
from miml_core.io.formats.number_tables import NUMBER_TABLES, is_bare_matrix
from miml_core.io.guessing.columns import (
    ID_SUFFIX,
    holds_names,
    is_bag_name,
    is_group_name,
    is_id_name,
    is_labels_name,
)
from miml_core.io.guessing.files import holds_only_labels, says_labels
from miml_core.io.iterables import without
from miml_core.io.join import Parts, Source
from miml_core.io.names import listed, quoted
from miml_core.io.report import about, question, recording, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.label_table import from_tables
from miml_core.io.tables.reader import labelled_elsewhere
from miml_core.io.tables.row_bags import bags_of_rows
from miml_core.io.tables.table import NARROWEST_VECTOR, Table


def stack_among(files: Files, request: ReadRequest) -> Stack | None:
    """Return the set's one array, unless it is a single bag, or merely lies beside the features."""
    if request.generator or request.wanted_generator:
        return None
    tables, arrays = tables_among(files), whole_set_among(files)
    bare = [*filter(is_bare_matrix, tables)] if len(tables) == 2 and not arrays else []
    if arrays and request.data_file in (None, arrays[0].name):
        if BagFiles(arrays, ARRAYS).listings(tables):
            return None
        with about(arrays[0].name):
            stack = read_stack(arrays, request)
    elif len(bare) == 1 and not BagFiles(bare, NUMBER_TABLES).listings(tables):
        with about(bare[0].name):
            stack = Stack(bare, NUMBER_TABLES.read(bare[0], request).values, None)
    else:
        return None
    others, shape = sure_tables(without(files, stack.files)), stack.values.shape
    is_one_bag = request.like and request.like.sizes.max() > 1 and len(shape) == 2
    if len(shape) < 2 or (is_one_bag and not others and not stack.table):
        return None
    has_features = any(file.sample and not holds_only_labels(file.sample) for file in others)
    is_meant = request.data_file or not has_features or shape[-1] >= NARROWEST_VECTOR
    return stack if is_meant or _fitting(stack, others, request) else None


def _whole_table(file: TableFile, stack: Stack, request: ReadRequest) -> Table:
    with about(file.name):
        # TensorBoard writes no header over a single column.
        lines = file.text().splitlines() if file.suffix == ".tsv" else []
        if len(lines) == len(stack.values) and "\t" not in lines[0]:
            return Table.of(["column"], [Cells.of(lines)])
        return file.table(request)


def _fitting(stack: Stack, files: TableFiles, request: ReadRequest) -> TableFiles:
    """List the tables with as many rows. A tool's annotations have no order to go by."""
    with recording():
        return [
            file
            for file in files
            if (table := _whole_table(file, stack, request)).n_rows == len(stack.values)
            and not table.name_order
        ]


def _describing(stack: Stack, files: TableFiles, request: ReadRequest) -> TableFile:
    """Pick the table whose rows are the array's. A label table beside it may be in any order."""
    named = by_name(_fitting(stack, files, request))
    names = list(named)
    if not names:
        table = _whole_table(files[0], stack, request)
        raise MIMLError(
            f"{quoted(stack.files[0].name)} has {len(stack.values):,} rows, and "
            f"{quoted(files[0].name)} has {table.n_rows:,} under its header. Give a table with one "
            "row for each of the array's, in their order, or save an .npz with an array for each "
            "bag under its name."
        )
    if len(names) > 1:
        chosen = request.given("label_file", names)
        names = without(names, [chosen] if chosen else filter(says_labels, names))
    if len(names) != 1:
        problem = f"Each of {listed(named)} could list the rows. Which has the labels?"
        raise question("label_file", [*named], problem)
    warn(
        f"The rows of {quoted(names[0])} are taken to be those of {quoted(stack.files[0].name)}, "
        "in their order."
    )
    return named[names[0]]


def _id_columns(table: Table, free: Sequence[str]) -> list[str]:
    return [
        *filter(is_bag_name, free),
        *filter(is_id_name, free),
        *(name for name in free if ID_SUFFIX.search(name) and not is_group_name(name)),
        *(
            name
            for name in free[:1]
            if holds_names(table[name]) and table[name].is_unique and not is_labels_name(name)
        ),
    ]


def stacked_bags(stack: Stack, files: Files, request: ReadRequest) -> Parts:
    """Gather the array's rows into bags, by the ids in its own file or in a table among `files`."""
    (file, *_), values, table = stack
    name, others = file.stem, sure_tables(without(files, stack.files))
    instances = values.reshape(-1, values.shape[-1])
    check_counts(instances=len(instances), features=values.shape[-1])
    if others and not table:
        file = describing = _describing(stack, others, request)
        table, others = _whole_table(describing, stack, request), without(others, [file])
    with about(file.name):
        rows, annotations, id_column = bags_of_rows(
            table or Table({}, np.arange(len(values)) + 1), (), _id_columns, request, not others
        )
    in_order = values[np.argsort(rows.bag_of_row, kind="stable")].astype(np.float64)
    sizes = len(instances) // len(values) * np.bincount(rows.bag_of_row)
    source = Source(
        name,
        rows.ids,
        unstack(in_order.reshape(instances.shape), sizes),
        extras={"id_column": id_column},
        grids=[grid_of(values.shape[1:])] * len(sizes),
    )
    if not others:
        return source, annotations
    labeller = partial(from_tables, others, request=request)
    return labelled_elsewhere(source, annotations, labeller, request, any_suffix=True)
