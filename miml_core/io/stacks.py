"""One array with the vectors of all bags, and a table that describes its rows in their order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.io.bag_files import BagFiles
from miml_core.io.files import Files, by_name
from miml_core.io.formats.arrays import ARRAYS, read_stack, whole_set_among
from miml_core.io.formats.base import TableFile, sure_tables, tables_among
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
from miml_core.io.iterables import first, without
from miml_core.io.join import Parts
from miml_core.io.names import listed, quoted
from miml_core.io.report import about, question, recording, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.reader import read_table
from miml_core.io.tables.table import NARROWEST_VECTOR, STACKED, Table


def read_stacked(files: Files, request: ReadRequest) -> tuple[Parts, Files] | None:
    """Read the set's one array, unless it is a single bag, or merely lies beside the features.

    The files that it came from are returned too.
    """
    tables = tables_among(files)
    own = whole_set_among(files)
    format = ARRAYS
    if not own and len(tables) == 2:
        own = [*filter(is_bare_matrix, tables)]
        format = NUMBER_TABLES
    if (
        not own
        or (format is NUMBER_TABLES and len(own) > 1)
        or request.wanted_generator
        or request.data_file not in (None, own[0].name)
        or BagFiles(own, format).listings(tables)
    ):
        return None
    file = own[0]
    others = sure_tables(without(files, own))
    with about(file.name):
        if format is ARRAYS:
            values, table = read_stack(own, request)
        else:
            values = format.read(file, request).values
            table = Table({}, np.arange(len(values)))
    is_one_bag = request.like and request.like.sizes.max() > 1 and values.ndim == 2
    if values.ndim < 2 or (is_one_bag and not (others or table)):
        return None
    check_counts(instances=values[..., 0].size, features=values.shape[-1])
    with recording():
        # A tool's annotations have no order to go by.
        wholes = {other: _whole_table(other, len(values)) for other in others}
    fitting = [
        other
        for other, whole in wholes.items()
        if whole.n_rows == len(values) and not whole.name_order
    ]
    has_features = not all(map(holds_only_labels, (other.sample for other in others)))
    if has_features and not (fitting or request.data_file) and values.shape[-1] < NARROWEST_VECTOR:
        return None
    name = file.stem
    if others and not table:
        if not fitting:
            raise MIMLError(
                f"{quoted(file.name)} has {len(values):,} rows, and {quoted(others[0].name)} has "
                f"{wholes[others[0]].n_rows:,} under its header. Give a table with one row for "
                "each of the array's, in their order, or save an .npz with an array for each bag "
                "under its name."
            )
        describing = _describing(fitting, request)
        warn(
            f"The rows of {quoted(describing.name)} are taken to be those of {quoted(file.name)}, "
            "in their order."
        )
        file = describing
        others = without(others, [describing])
        table = _whole_table(describing, len(values))
    table = replace(table, vectors={STACKED: values}, bag_column=first(_id_columns(table)) or "")
    with about(file.name):
        return read_table(table, name, others, request), own


def _whole_table(file: TableFile, n_rows: int) -> Table:
    with about(file.name):
        # TensorBoard writes no header over a single column.
        lines = file.text().splitlines() if file.suffix == ".tsv" else []
        if len(lines) == n_rows and "\t" not in lines[0]:
            return Table.of_texts({"column": lines})
        return file.table()


def _describing(fitting: Sequence[TableFile], request: ReadRequest) -> TableFile:
    """Pick the table whose rows are the array's. A label table beside it may be in any order."""
    named = by_name(fitting)
    names = [*named]
    if len(names) > 1:
        chosen = request.given("label_file", names)
        names = without(names, [chosen] if chosen else filter(says_labels, names))
    if len(names) != 1:
        problem = f"Each of {listed(named)} could list the rows. Which has the labels?"
        raise question("label_file", [*named], problem)
    return named[names[0]]


def _id_columns(table: Table) -> list[str]:
    free = table.free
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
