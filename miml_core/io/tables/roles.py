"""The roles that a user gives to columns, the same for tables, ARFF and MATLAB files."""

from collections.abc import Sequence
from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.iterables import only, without
from miml_core.io.names import folded, listed, quoted
from miml_core.io.options import NO_GROUPS, option_name
from miml_core.io.report import offer, offered, question, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.table import DETAIL_PREFIX, LABEL_PREFIX, Table


def with_options(table: Table, request: ReadRequest) -> Table:
    """Put the roles that a user names in place of any that the format declares.

    A column that is left out is gone, and so takes no other role.
    """
    nameable = [*table, *table.vectors, *request.other_columns]
    ignored = request.given_columns("ignore_columns", nameable)
    details = request.given_columns("detail_columns", nameable)
    details += [name for name in table if name.startswith(DETAIL_PREFIX)]
    group = given_group(nameable, request) or table.group
    bag_column = request.given("bag_column", nameable)
    declared = table.labels or [name for name in table if folded(name).startswith(LABEL_PREFIX)]
    labels = request.given_columns("label_columns", [*table])
    if request.label_columns is None:
        labels = without(declared, [*details, group])
    vectors = {name: table.vectors[name] for name in without(table.vectors, ignored)}
    table = table.without(ignored)
    if labels and not only(labels, table):
        problem = f"Every label column is left out by {option_name('ignore_columns')}."
        raise question("label_columns", [*table], problem)
    if bag_column not in table:
        is_taken = table.bag_column in (*ignored, *details, *labels, group)
        bag_column = table.bag_column and ("" if is_taken else table.bag_column)
    if both := only([group, bag_column], labels) or only(filter(None, [group]), [bag_column]):
        raise MIMLError(
            f"{quoted(both[0])} cannot have two roles. Set {option_name('bag_column')}, "
            f"{option_name('label_columns')} and {option_name('group_column')} to different "
            "columns."
        )
    if without(labels, declared):  # what the format says of its own columns holds for no others
        table = replace(table, name_separator="", are_flags=False)
    return replace(
        table,
        vectors=vectors,
        bag_column=bag_column,
        labels=only(labels, table),
        are_labels_sure=table.are_labels_sure or bool(request.label_columns),
        group=group if group in table else None,
        details=only(table, details),
        times=() if only(table.times, ignored + details) else table.times,
    )


def given_group(columns: Sequence[str], request: ReadRequest) -> str | None:
    """Return the column of groups that the user named."""
    offer("group_column", [NO_GROUPS], None if offered("group_column") else NO_GROUPS)
    return None if request.wants_no_groups else request.given("group_column", columns)


def guessed_group(likely: Sequence[str], request: ReadRequest) -> str | None:
    """Take the likeliest column for the groups, unless the user has had their say."""
    if request.group_column or not likely:
        return None
    group, *others = likely
    warn(
        f"{quoted(group)} is read as each bag's group, which folds keep together, and not as a "
        f"feature. If that is wrong, set {option_name('group_column')} to "
        f"{listed(others) or 'another column'} or to {NO_GROUPS}."
    )
    offer("group_column", (), group)
    return group
