"""Tables with one row an instance: a bag id, features and labels."""

from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import unstack
from miml_core.datasets.dataset import Dataset
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    fold_column,
    is_bag_name,
    is_group_name,
    is_labels_name,
    is_numbering,
    is_numeric,
)
from miml_core.io.guessing.ids import BOTH, guess_bag_column, with_both
from miml_core.io.guessing.measurements import unmeasured
from miml_core.io.iterables import only, without
from miml_core.io.join import Parts, Source
from miml_core.io.names import find, finder, listed, quoted
from miml_core.io.new_bags import are_unnamed, lacking
from miml_core.io.options import option_name
from miml_core.io.report import advice, offer, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.annotations import group_rows, read_annotations, with_details
from miml_core.io.tables.numbers import read_numbers
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import FEATURE_PREFIX, Table


def read_instance_table(
    table: Table, name: str, request: ReadRequest, labels: bool = True
) -> Parts:
    """Read the set of this name. Without `labels`, another table has them."""
    like = request.like
    table = with_both(table, request.bag_column or (like.id_column if like else ""))
    if not any(map(is_numeric, table.values())):
        raise _no_features(table)
    offer("bag_column", table)
    offer("label_columns", table)
    roles = ColumnRoles(table, request)
    wanted = _wanted_features(table, like) if like else []
    stated = roles.stated_labels() if labels else []
    free = without(roles.usable, stated + wanted)
    bag_column = _bag_column(table, roles, free, stated)
    with request.guessing("bag_column"):
        bags = group_rows(with_both(table, bag_column), bag_column)

    # Some numbers are no features: the parts of the id, numberings, and times and places. Whoever
    # lists the columns to leave out, or the details, has the last word on the latter two.
    free = without(free, [bag_column])
    id_parts = only(bag_column.split(BOTH), free)
    numbering = [column for column in without(free, id_parts) if is_numbering(table, column)]
    skipped = numbering if request.ignore_columns is None else []
    guessed = unmeasured(bags, without(free, id_parts + skipped))
    aside = guessed if request.detail_columns is None else []
    # Such a number may still be the bag's group, and a time or a place its class or fold.
    no_features = [*id_parts, *skipped, *aside]
    with_a_role = [
        *filter(is_group_name, no_features),
        *filter(is_labels_name, aside),
        *table.labels,
        fold_column(table, aside),
    ]
    roleless = without([*no_features, *table.vector], with_a_role)
    annotations, unused = read_annotations(
        bags, roles, without(free, roleless), features=True, long=False, labels=labels
    )
    rest = only(free, roleless + unused)
    features = wanted or [
        column for column in without(rest, no_features) if is_numeric(table[column])
    ]
    if not features:
        raise _no_features(table)
    if kept := only(features, guessed + numbering):
        warn(
            "Read as features, although they look like a numbering, a time or a place: "
            f"{listed(kept)}.{advice('detail_columns')}"
        )
    ignored = roles.ignored + only(skipped, rest)
    offer("ignore_columns", [*table, *request.other_columns], ignored)
    annotations = with_details(annotations, bags, roles, without(rest, features))
    places = bags.bag_of_row.argsort(kind="stable").argsort()
    instances = read_numbers(table, features, places, request)
    source = Source(
        name,
        bags.ids,
        unstack(instances, np.bincount(bags.bag_of_row)),
        [column.removeprefix(FEATURE_PREFIX) for column in features],
        extras={"id_column": bag_column},
    )
    return source, annotations


def _bag_column(table: Table, roles: ColumnRoles, free: list[str], labels: list[str]) -> str:
    like, named = roles.request.like, roles.given_bag_column()
    if named in labels:
        raise MIMLError(f"The bag column cannot be a label too. Set {option_name('bag_column')}.")
    if known := named or (like and find(like.id_column, free)):
        return roles.settle_bag_column(Guess([known]))
    guess = guess_bag_column(
        replace(table.without(table.vector), labels=labels or table.labels),
        without(free, [*table.labels, *table.vector]),
    )
    column = roles.settle_bag_column(guess)
    if like and not is_bag_name(column):
        warn(f"The bag ids are read from {quoted(column)}.{advice('bag_column')}")
    return column


def _wanted_features(table: Table, like: Dataset) -> list[str]:
    """List the columns with the features of the set that is to label these bags, if it has any."""
    find = finder([*table])
    columns = {name: find(FEATURE_PREFIX + name) or find(name) for name in like.feature_names}
    if not any(columns.values()) and (are_unnamed(like.feature_names) or "f1" in table):
        return []
    if missing := [name for name in columns if not columns[name]]:
        raise lacking(missing, like)
    return [*map(str, columns.values())]


def _no_features(table: Table) -> MIMLError:
    if len(table) == 1:
        return MIMLError(
            "There is only one column. Separate the cells by commas, semicolons or tabs."
        )
    offer("text_columns", table)
    return MIMLError(
        "No column of numbers is left to be a feature. If this table labels photos, sounds or "
        f"vectors, give those with it. If it holds texts, set {option_name('text_columns')}."
        f"{advice('label_columns', 'detail_columns')}"
    )
