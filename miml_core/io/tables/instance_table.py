"""Tables with one row an instance: a bag id, features and labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import unstack
from miml_core.io.findings import Findings
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import (
    BAG_NAME,
    LABELS_NAME,
    fold_column,
    is_numbering,
    is_numeric,
    named_like_groups,
)
from miml_core.io.guessing.ids import BOTH, guess_bag_column, with_both
from miml_core.io.guessing.measurements import unmeasured
from miml_core.io.join import Annotations, Source
from miml_core.io.names import find, finder, keyword, listed, quoted
from miml_core.io.new_bags import are_unnamed, lacking
from miml_core.io.options import option_name
from miml_core.io.tables.annotations import group_rows, read_labelling, with_details
from miml_core.io.tables.numbers import read_numbers
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import FEATURE_PREFIX, Table


def read_instance_table(
    table: Table, set_name: str, findings: Findings, *, labels: bool = True
) -> tuple[Source, Annotations]:
    """Without `labels`, another table has them."""
    table = with_both(
        table, findings.options.bag_column or (findings.like.id_column if findings.like else "")
    )
    names = list(table.columns)
    if not any(map(is_numeric, table.columns.values())):
        raise _no_features(names, findings)
    findings.offer("bag_column", names, None)
    findings.offer("label_columns", names, None)
    findings.offer("ignore_columns", names, ())
    roles, wanted = ColumnRoles(names, findings), _wanted_features(table, findings)
    stated = roles.stated_labels() if labels else []
    free = [name for name in roles.usable if name not in stated and name not in wanted]
    if (named := roles.given_bag_column()) in stated:
        raise MIMLError(f"The bag column cannot be a label too. Set {option_name('bag_column')}.")
    as_before = findings.like and find(findings.like.id_column, free)
    if known := named or as_before:
        bag_column = roles.settle_bag_column(Guess([known]))
    else:
        bag_column = roles.settle_bag_column(
            guess_bag_column(
                replace(table.without(table.vector), labels=stated or table.labels),
                [n for n in free if n not in (*table.labels, *table.vector)],
            )
        )
        table = with_both(table, bag_column)
        if findings.like is not None and not BAG_NAME.fullmatch(keyword(bag_column)):
            findings.notice(
                f"The bag ids are read from {quoted(bag_column)}.{findings.advice('bag_column')}"
            )
    with findings.guessing("bag_column"):
        bags = group_rows(table, bag_column, findings)
    numbering = [name for name in free if is_numbering(name, table.columns[name])]
    # Whoever lists the columns to leave out has the last word, on row numbers too.
    skipped = [n for n in numbering if n != bag_column and findings.options.ignore_columns is None]
    parts = bag_column.split(BOTH)
    skipped += [name for name in parts if name in free and name != bag_column]
    free = [n for n in free if n != bag_column and (n not in skipped or named_like_groups([n]))]
    guessed = unmeasured(table, [name for name in free if name not in skipped], bags)
    aside = guessed if roles.are_details_open else []
    # A number that is no feature may still be the bag's class, fold or group.
    with_a_role = {*named_like_groups(aside), fold_column(table, aside), *table.labels}
    with_a_role |= {name for name in aside if LABELS_NAME.fullmatch(keyword(name))}
    without_a_role = {*aside, *table.vector} - with_a_role
    labelling, rest = read_labelling(
        table,
        roles,
        [name for name in free if name not in without_a_role],
        bags,
        findings,
        features=True,
        long=False,
        labels=labels,
    )
    rest = [name for name in free if name in without_a_role or name in rest]
    no_features = {*skipped, *aside}
    features = wanted or [n for n in rest if n not in no_features and is_numeric(table.columns[n])]
    if not features:
        raise _no_features(names, findings)
    if kept := [name for name in features if name in guessed or name in numbering]:
        findings.notice(
            f"Read as features, although they look like a numbering, a time or a place: "
            f"{listed(kept)}.{findings.advice('detail_columns')}"
        )
    findings.offer(
        "ignore_columns",
        dict.fromkeys([*names, *findings.other_columns]),
        [*roles.ignored, *(n for n in skipped if n not in parts and n != roles.group.column)],
    )
    left = {*skipped, *rest} - {*features, roles.group.column}
    labelling = with_details(
        labelling, table, roles, [n for n in names if n in left], bags, findings
    )
    places = np.empty_like(bags.bag_of_row)
    places[np.argsort(bags.bag_of_row, kind="stable")] = np.arange(len(places))
    instances = read_numbers(table, features, places, findings)
    contents = unstack(instances, np.bincount(bags.bag_of_row))
    feature_names = [name.removeprefix(FEATURE_PREFIX) for name in features]
    return Source(
        set_name, bags.ids, contents, feature_names, extras={"id_column": bag_column}
    ), labelling


def _wanted_features(table: Table, findings: Findings) -> list[str]:
    """The columns with the features of the set that is to label these bags, if it names them."""
    if (like := findings.like) is None:
        return []
    look_up = finder(list(table.columns))
    found = {n: look_up(f"{FEATURE_PREFIX}{n}") or look_up(n) for n in like.feature_names}
    if not any(found.values()) and (are_unnamed(like.feature_names) or "f1" in table.columns):
        return []
    if missing := [name for name, column in found.items() if column is None]:
        raise lacking(missing, like)
    return list(map(str, found.values()))


def _no_features(names: Sequence[str], findings: Findings) -> MIMLError:
    if len(names) == 1:
        return MIMLError(
            "There is only one column. Separate the cells by commas, semicolons or tabs."
        )
    findings.offer("text_columns", names, None)
    return MIMLError(
        "No column of numbers is left to be a feature. If this table labels photos, sounds or "
        f"vectors, give those with it. If it holds texts, set {option_name('text_columns')}."
        f"{findings.advice('label_columns', 'detail_columns')}"
    )
