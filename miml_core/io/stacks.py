"""One array with the vectors of all bags, and a table that describes its rows in their order."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import unstack
from miml_core.io.albums import Album
from miml_core.io.files import InputFile, by_name
from miml_core.io.findings import Findings
from miml_core.io.formats.arrays import ARRAYS, Stack, grid_of, read_stack, whole_set_among
from miml_core.io.formats.base import Parts, TableFile
from miml_core.io.formats.number_tables import NUMBER_TABLES, is_bare_matrix
from miml_core.io.guessing.columns import (
    BAG_NAME,
    ID_NAME,
    ID_SUFFIX,
    LABELS_NAME,
    holds_names,
    named_like_groups,
)
from miml_core.io.guessing.files import holds_only_labels, says_labels
from miml_core.io.join import Source
from miml_core.io.names import keyword, listed, quoted
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.label_table import from_tables
from miml_core.io.tables.reader import labelled_elsewhere
from miml_core.io.tables.row_bags import bags_of_rows
from miml_core.io.tables.table import NARROWEST_VECTOR, Table


def stack_among(files: Sequence[InputFile], findings: Findings) -> Stack | None:
    """Give the set's one array, unless it is a single bag, or merely lies beside the features."""
    like, options = findings.like, findings.options
    if options.generator or (like and like.generator):
        return None
    tables = [file for file in files if isinstance(file, TableFile)]
    if arrays := whole_set_among(files):
        if options.data_file not in (None, arrays[0].name):
            return None
        if Album.of(arrays, ARRAYS).listings(tables):
            return None
        with findings.about(arrays[0].name):
            stack = read_stack(arrays, findings)
    elif len(tables) == 2 and len(bare := list(filter(is_bare_matrix, tables))) == 1:
        if Album.of(bare, NUMBER_TABLES).listings(tables):
            return None
        with findings.about(bare[0].name):
            stack = Stack(bare, NUMBER_TABLES.read(bare[0], findings).values, None)
    else:
        return None
    others = _tables_beside(stack, files)
    is_one_bag = like and like.sizes.max() > 1 and stack.values.ndim == 2 and not others
    if stack.values.ndim < 2 or (is_one_bag and stack.table is None):
        return None
    has_features = any(one.sample[0] and not holds_only_labels(one.sample[0]) for one in others)
    is_meant = options.data_file or not has_features or stack.values.shape[-1] >= NARROWEST_VECTOR
    return stack if is_meant or _fitting(stack, others, findings) else None


def _tables_beside(stack: Stack, files: Sequence[InputFile]) -> list[TableFile]:
    tables = (file for file in files if isinstance(file, TableFile))
    return [file for file in tables if not (file.may_be_readme or file in stack.files)]


def _whole_table(file: TableFile, n_rows: int, findings: Findings) -> Table:
    with findings.about(file.name):
        # TensorBoard writes no header over a single column.
        lines = file.text().splitlines() if file.suffix == ".tsv" else []
        if len(lines) == n_rows and "\t" not in lines[0]:
            return Table.of(["column"], [Cells.of(lines)])
        return file.table(findings)


def _fitting(stack: Stack, files: Sequence[TableFile], findings: Findings) -> list[TableFile]:
    """List the tables with as many rows. A tool's annotations have no order to go by."""
    scratch, count = Findings(findings.options), len(stack.values)
    tables = {file: _whole_table(file, count, scratch) for file in files}
    return [f for f, own in tables.items() if len(own.row_numbers) == count and not own.name_order]


def _describing(stack: Stack, files: Sequence[TableFile], findings: Findings) -> TableFile:
    """Pick the table whose rows are the array's. A label table beside it may be in any order."""
    count, fitting = len(stack.values), _fitting(stack, files, findings)
    if not fitting:
        rows = len(_whole_table(files[0], count, findings).row_numbers)
        raise MIMLError(
            f"{quoted(stack.files[0].name)} has {count:,} rows, and {quoted(files[0].name)} has "
            f"{rows:,} under its header. Give a table with one row for each of the array's, in "
            "their order, or save an .npz with an array for each bag under its name."
        )
    if len(fitting) > 1:
        named = by_name(fitting)
        chosen = findings.given("label_file", list(named))
        fitting = [f for n, f in named.items() if (n != chosen if chosen else not says_labels(n))]
        if len(fitting) != 1:
            problem = f"Each of {listed(list(named))} could list the rows. Which has the labels?"
            raise findings.question("label_file", list(named), problem)
    findings.notice(
        f"The rows of {quoted(fitting[0].name)} are taken to be those of "
        f"{quoted(stack.files[0].name)}, in their order."
    )
    return fitting[0]


def _id_columns(table: Table, free: Sequence[str]) -> list[str]:
    free = [name for name in free if name in table.columns]
    unique = [
        name
        for name in free[:1]
        if holds_names(cells := table.columns[name])
        and len(cells.distinct) == len(cells)
        and not LABELS_NAME.fullmatch(keyword(name))
    ]
    return [
        *(name for name in free if BAG_NAME.fullmatch(keyword(name))),
        *(name for name in free if ID_NAME.fullmatch(keyword(name))),
        *(name for name in free if ID_SUFFIX.search(name) and not named_like_groups([name])),
        *unique,
    ]


def stacked_bags(stack: Stack, files: Sequence[InputFile], findings: Findings) -> Parts:
    values, others, table = stack.values, _tables_beside(stack, files), stack.table
    per_row, name = values[0].size // values.shape[-1], stack.files[0].stem
    check_counts(instances=len(values) * per_row, features=values.shape[-1])
    about = stack.files[0]
    if table is None and others:
        others.remove(about := _describing(stack, others, findings))
        table = _whole_table(about, len(values), findings)
    if table is None:
        table = Table({}, np.arange(len(values)) + 1)
    with findings.about(about.name):
        bags, labelling, id_column = bags_of_rows(
            table, (), _id_columns, findings, labels=not others
        )
    instances: Any = values[np.argsort(bags.bag_of_row, kind="stable")].astype(np.float64)
    sizes = per_row * np.bincount(bags.bag_of_row)
    source = Source(
        name,
        bags.ids,
        unstack(instances.reshape(-1, values.shape[-1]), sizes),
        extras={"id_column": id_column},
        grids=dict.fromkeys(bags.ids, grid_of(values.shape[1:])),
    )
    if not others:
        return source, labelling
    labeller = partial(from_tables, others, findings=findings)
    return labelled_elsewhere(source, labelling, labeller, findings, any_suffix=True)
