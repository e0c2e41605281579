"""A set as an ARFF file: relational with a row for each bag, or flat and so a table."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import chain

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Dataset
from miml_core.io.files import Files, InputFile, at_place
from miml_core.io.formats.arff.mulan import listed_labels
from miml_core.io.formats.arff.syntax import (
    MISSING,
    Attribute,
    quote,
    read_header,
    row_values,
    tokenize,
)
from miml_core.io.guessing.columns import is_bag_name, named_like_groups
from miml_core.io.iterables import first, without
from miml_core.io.join import Annotations, Parts, Source
from miml_core.io.metadata import metadata_line, parse_metadata_line
from miml_core.io.names import listed, numbered, quoted
from miml_core.io.options import option_name
from miml_core.io.report import PREVIEW_ROWS, offer, question, show, warn
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import NO, OTHER, UNKNOWN, YES
from miml_core.io.tables.grouping import BagTable, grouped
from miml_core.io.tables.instance_table import read_instance_table
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import Table
from miml_core.io.tables.table_labels import from_flags

_FLAGS = {
    **dict.fromkeys(("1", "+1", "1.0", "true", "yes"), YES),
    **dict.fromkeys(("0", "-1", "0.0", "-1.0", "false", "no"), NO),
    MISSING: UNKNOWN,
}
# These are comments, because Weka and Mulan would take another attribute for a feature.
_METADATA = re.compile(r"%\s*miml-explorer:(.*)")
_FOLD = re.compile(r"% fold (-1|[0-9]{1,6})\s*")
_GROUP = "% group of the next bag:"


def read_arff(file: InputFile, files: Files, request: ReadRequest) -> Parts:
    """Read an ARFF file, with any XML among `files` that lists its labels."""
    blocks = file.text_blocks("Reading the ARFF file")
    lines = enumerate(chain.from_iterable(map(StringIO, blocks)), 1)
    attributes, comments = read_header(lines)
    relation = _relation(attributes)
    outer = {attribute.name: attribute for attribute in attributes if attribute is not relation}
    rows: dict[int, list[str]] = {}
    bags, folds, groups, n_instances = [], [], {}, 0
    for number, line in lines:
        with at_place(f"Line {number}"):
            tokens, comment = tokenize(line)
            if not tokens:
                if comment.startswith(_GROUP):
                    tokens, _ = tokenize(comment.removeprefix(_GROUP))
                    [groups[len(rows)]] = row_values(tokens, [Attribute("group", "string")])
                continue
            rows[number] = values = row_values(tokens, attributes)
            check_counts(instances=len(rows), features=len(outer))
            if relation:
                instances = [*filter(str.strip, values.pop(attributes.index(relation)).split("\n"))]
                n_instances += len(instances)
                check_counts(bags=len(rows), instances=n_instances, features=len(relation.inner))
                bags.append(_bag(instances, relation.inner))
        if fold := _FOLD.fullmatch(comment):
            folds.append(int(fold[1]))
    if not rows:
        raise MIMLError("There are no rows after @data. Add the bags, or copy the file again.")
    columns = map(Cells.of, zip(*rows.values(), strict=True))
    table = Table(dict(zip(outer, columns, strict=True)), np.array([*rows]))
    show(*table.preview(PREVIEW_ROWS))
    in_xml = partial(listed_labels, file, files, [*outer], request)
    if not relation:
        table = _flat(table, comments, in_xml())
        source, annotations = read_instance_table(table, file.stem, request)
        return source, replace(annotations, may_be_class=True)

    metadata = {}
    for number, comment in comments.items():
        if match := _METADATA.fullmatch(comment):
            metadata = parse_metadata_line(match[1], f"Line {number}")
    annotations = _annotations(table, attributes, in_xml, request)
    if len(folds) == len(rows):
        annotations = replace(annotations, folds=np.array(folds))
    elif folds:
        warn("Only some rows say their fold, so the folds are left out.")
    if groups and not annotations.groups:
        if groups.keys() >= {*range(len(rows))}:
            annotations = replace(annotations, groups=[*groups.values()])
        else:
            warn("Only some rows say their group, so the groups are left out.")
    if metadata:
        annotations = replace(annotations, is_export=True, are_declared=True)
    features = [attribute.name for attribute in relation.inner]
    return Source(file.stem, annotations.ids, bags, features, extras=metadata), annotations


def _relation(attributes: Sequence[Attribute]) -> Attribute | None:
    relations = [attribute for attribute in attributes if attribute.kind == "relational"]
    if relations and (len(relations) > 1 or not relations[0].inner):
        raise MIMLError(
            "A multi-instance ARFF file has exactly one relational attribute, which lists the "
            "features. Declare the bags that way, or save a table with one row an instance as CSV."
        )
    for name, times in Counter(attribute.name for attribute in attributes).items():
        if times > 1:
            raise MIMLError(f"Two attributes are called {quoted(name)}. Rename one.")
    return first(relations)


def _flat(table: Table, comments: Mapping[int, str], labels: Sequence[str]) -> Table:
    """Mark a flat file's labels. If it has any and no bag ids, each row is a bag."""
    # MEKA counts the labels in the relation's name: from the start, or if negative from the end.
    meka = re.search(r"(?im)^@relation.*-C\s+(-?\d{1,6})\b", "\n".join(comments.values()))
    if meka and not labels:
        count = int(meka[1])
        labels = [*table][:count] if count >= 0 else [*table][count:]
    if labels and not any(map(is_bag_name, table)):
        table = replace(table, columns={"bag": Cells.of(numbered(table.n_rows)), **table})
    return replace(table, labels=labels)


def _is_binary(attribute: Attribute) -> bool:
    return bool(attribute.values) and {*map(str.lower, attribute.values)} <= _FLAGS.keys()


def _annotations(
    table: Table,
    attributes: Sequence[Attribute],
    in_xml: Callable[[], list[str]],
    request: ReadRequest,
) -> Annotations:
    """Read the ids, labels and groups from the attributes beside the relational one."""
    by_name = {attribute.name: attribute for attribute in attributes}
    offer("label_columns", table)
    roles = ColumnRoles(table, request)
    id_name, stated = roles.given_bag_column(), roles.stated_labels(in_xml)
    if request.label_columns == ():
        problem = "No label column is chosen, and an ARFF file of bags needs at least one."
        raise question("label_columns", roles.usable, problem)
    leading = without(by_name, [roles.group])[0]
    could_be_label = _is_binary(by_name[leading]) and not re.search(r"(?i)id|bag", leading)
    if not id_name and leading in without(roles.usable, stated) and (stated or not could_be_label):
        id_name = leading
    if id_name:
        offer("bag_column", table, id_name)
    free = without(table, [id_name, *roles.ignored, roles.group])

    def choose(passed_over: Collection[str]) -> list[str]:
        rest = without(free, passed_over)
        binary = [name for name in rest if _is_binary(by_name[name])]
        numeric = [name for name in rest if by_name[name].kind == "numeric"]
        if binary and not numeric:
            return binary
        if len(rest) == 1 or numeric == rest:
            return rest
        problem = "It is not clear which attributes are labels; Mulan's XML would say."
        raise question("label_columns", [*table], problem)

    labels, group = roles.labels_and_group(stated, choose, named_like_groups(free))
    if not labels and roles.ignored:
        problem = f"No attribute is left to be a label, after {option_name('ignore_columns')}."
        raise question("label_columns", roles.usable, problem)
    if not (labels or request.like):
        raise MIMLError("No label is declared. Add @attribute NAME {0,1} for each, after @end.")
    offer("label_columns", table, labels)
    if unused := without(free, [*labels, group]):
        warn(f"Left out attributes that are not labels: {listed(unused)}.")
    groups = table[group].tolist() if group else None
    if group and groups and MISSING in groups:
        raise MIMLError(f"{table.place(group, groups.index(MISSING))} is missing. Fill it in.")
    ids = table[id_name].tolist() if id_name else numbered(table.n_rows)
    bags = grouped(table, ids, np.arange(len(ids)))
    return replace(
        _labels(bags, [by_name[name] for name in labels], request),
        groups=groups,
        are_declared=bool(stated) and request.label_columns is None,
        may_be_class=True,
    )


def _labels(table: BagTable, attributes: Sequence[Attribute], request: ReadRequest) -> Annotations:
    names = [attribute.name for attribute in attributes]
    if not names:
        return Annotations.unknown(table.ids)
    classes = attributes[0].values
    if len(names) > 1 or not classes or _is_binary(attributes[0]):
        flags = [[_FLAGS.get(cell.lower(), OTHER) for cell in table[name]] for name in names]
        return from_flags(table, names, np.array(flags).T, names, request)
    # Weka's own multi-instance files have a single class attribute.
    check_counts(labels=len(classes))
    values = np.array(table[names[0]].tolist())
    for row in np.flatnonzero(~np.isin(values, [*classes, MISSING])).tolist():
        raise MIMLError(
            f"{table.place(names[0], row)} holds {quoted(values[row])}. Write one of "
            f"{listed(classes)} there."
        )
    return Annotations(table.ids, values[:, None] == classes, classes, values != MISSING)


def _bag(instances: list[str], features: list[Attribute]) -> Floats:
    if instances in ([], [MISSING]):
        raise MIMLError("The bag is empty. Give it an instance or remove it.")
    with suppress(ValueError):
        bag = np.array([text.split(",") for text in instances], float)
        if bag.shape[1] == len(features):
            return bag
    # Sparse, quoted or faulty instances need the whole grammar.
    bag = np.empty((len(instances), len(features)))
    for row, text in enumerate(instances):
        check()
        with at_place(f"Instance {row + 1}"):
            bag[row] = [*map(_number, row_values(tokenize(text)[0], features), features)]
    return bag


def _number(value: str, feature: Attribute) -> float:
    with suppress(ValueError):
        return np.nan if value == MISSING else float(value)
    raise MIMLError(
        f"Feature {quoted(feature.name)} is {quoted(value)}. Put a number there or remove the "
        "instance."
    )


def arff_text(data: Dataset) -> str:
    """Write a set as relational ARFF."""

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in data.label_names else name

    ids = [*map(quote, data.bag_ids)]
    lines = [
        f"% miml-explorer: {metadata_line(data)}",
        f"@relation {quote(data.name.encode(errors='replace').decode())}",
        "",
        f"@attribute {unused('id')} {{{','.join(ids)}}}",
        f"@attribute {unused('bag')} relational",
        *(f"  @attribute {quote(name)} numeric" for name in data.feature_names),
        f"@end {unused('bag')}",
        *(f"@attribute {quote(name)} {{0,1}}" for name in data.label_names),
        "",
        "@data",
    ]
    flags = np.where(data.labelled[:, None], np.where(data.labels, "1", "0"), MISSING)
    for index, bag in enumerate(data.bags):
        instances = "\\n".join(",".join(map(repr, instance)) for instance in bag.tolist())
        fold = "" if data.folds is None else f" % fold {data.folds[index]}"
        if data.groups:
            lines.append(f"{_GROUP} {quote(data.groups[index])}")
        lines.append(f'{ids[index]},"{instances}",{",".join(flags[index])}{fold}')
    return "\n".join(lines) + "\n"
