"""A set as an ARFF file: relational with a row for each bag, or flat and so a table."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from io import StringIO
from itertools import chain

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset
from miml_core.io.facts import Facts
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
from miml_core.io.guessing.columns import is_bag_name, is_group_name
from miml_core.io.iterables import first, only, without
from miml_core.io.join import Parts, Source
from miml_core.io.metadata import metadata_line, parse_metadata_line
from miml_core.io.names import quoted
from miml_core.io.report import PREVIEW_ROWS, offer, show
from miml_core.io.request import ReadRequest
from miml_core.io.tables.annotations import read_annotations
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import grouped_by_ids
from miml_core.io.tables.reader import read_table
from miml_core.io.tables.roles import with_options
from miml_core.io.tables.table import Table

# These are comments, because Weka and Mulan would take another attribute for a feature.
_METADATA = re.compile(r"(?m)^%\s*miml-explorer:(.*)")
_FOLD = re.compile(r"% fold (-1|[0-9]{1,6})\s*")
_GROUP = "% group of the next bag:"


def read_arff(file: InputFile, files: Files, request: ReadRequest) -> Parts:
    """Read an ARFF file, with any XML among `files` that lists its labels."""
    blocks = file.text_blocks("Reading the ARFF file")
    lines = enumerate(chain.from_iterable(map(StringIO, blocks)), 1)
    attributes, comments = read_header(lines)
    relation = first(attribute for attribute in attributes if attribute.inner)
    outer = {attribute.name: attribute for attribute in without(attributes, [relation])}
    rows: dict[int, list[str]] = {}
    bags = []
    in_comments = []
    group = ""
    n_instances = 0
    for number, line in lines:
        with at_place(f"Line {number}"):
            tokens, comment = tokenize(line)
            if not tokens:
                if comment.startswith(_GROUP):
                    tokens, _ = tokenize(comment.removeprefix(_GROUP))
                    [group] = row_values(tokens, [Attribute("group", "string")])
                continue
            rows[number] = values = row_values(tokens, attributes)
            check_counts(instances=len(rows), features=len(outer))
            if relation:
                instances = [*filter(str.strip, values.pop(attributes.index(relation)).split("\n"))]
                n_instances += len(instances)
                check_counts(bags=len(rows), instances=n_instances, features=len(relation.inner))
                bags.append(_bag(instances, relation.inner))
                fold = _FOLD.fullmatch(comment)
                in_comments.append(Facts(None, int(fold[1]) if fold else ALWAYS_TRAINING, group))
                group = ""
    if not rows:
        raise MIMLError("There are no rows after @data. Add the bags, or copy the file again.")
    columns = map(Cells.of, zip(*rows.values(), strict=True))
    table = Table(dict(zip(outer, columns, strict=True)), np.array([*rows]))
    show([*table], table.first(PREVIEW_ROWS))
    if request.label_columns is None:
        table = replace(table, labels=listed_labels(file, files, [*outer], request))
    # By Weka's custom, an only label is a class of 0 or 1.
    single_label = "" if request.ignore_columns or request.label_columns else "split"
    if not relation:
        source, annotations = read_table(_flat(table, comments), file.stem, [], request)
        return source, replace(annotations, single_label=annotations.single_label or single_label)

    metadata = _METADATA.search(comments)
    if table.labels or metadata:
        single_label = "keep"
    table = with_options(_with_roles(table, outer), request)
    offer("bag_column", (), table.bag_column or None)
    by_id = grouped_by_ids(table, table[table.bag_column] if table.bag_column else None)
    for row in np.setdiff1d(range(len(rows)), by_id.first_rows):
        raise MIMLError(
            f"Line {table.row_numbers[row]}: The id {quoted(by_id.ids[by_id.bag_of_row[row]])} is "
            "used twice. Give each bag its own."
        )
    annotations, _ = read_annotations(by_id, request)
    annotations = replace(
        annotations,
        bags={
            id_: annotations[id_].beside(known)
            for id_, known in zip(by_id.ids, in_comments, strict=True)
        },
        single_label=single_label,
        is_export=bool(metadata),
    )
    features = [attribute.name for attribute in relation.inner]
    extras = parse_metadata_line(metadata[1], "The first comment") if metadata else {}
    contents = dict(zip(by_id.ids, bags, strict=True))
    return Source(file.stem, contents, features, extras=extras), annotations


def _flat(table: Table, comments: str) -> Table:
    """Mark a flat file's labels. If it has any and no bag ids, each row is a bag."""
    # MEKA counts the labels in the relation's name: from the start, or if negative from the end.
    meka = re.search(r"(?im)^@relation.*-C\s+(-?\d{1,6})\b", comments)
    labels = table.labels
    if meka and not labels:
        count = int(meka[1])
        labels = [*table][:count] if count >= 0 else [*table][count:]
    has_no_ids = labels and not any(map(is_bag_name, table))
    return replace(table, labels=labels, bag_column="" if has_no_ids else None)


def _with_roles(table: Table, attributes: Mapping[str, Attribute]) -> Table:
    """Declare the id, which comes first, and the labels, as far as the attributes' types tell."""
    binary = [name for name in table if is_flag_column(Cells.of(attributes[name].values))]
    leading = first(table.free) or ""
    if leading in binary and not (table.labels or re.search("(?i)id|bag", leading)):
        leading = ""
    rest = [name for name in without(table, [leading]) if name in binary or not is_group_name(name)]
    labels = table.labels or (rest if len(rest) == 1 else only(rest, binary))
    if len(labels) == 1 and without(labels, binary) and attributes[labels[0]].values:
        # Weka's own multi-instance files have a single class attribute.
        table = table.with_label_lists(labels, attributes[labels[0]].values)
    elif any(attributes[name].kind == "numeric" for name in rest) and not table.labels:
        labels = []
    return replace(table, bag_column=leading, labels=labels, are_flags=bool(labels))


def _bag(instances: list[str], features: Sequence[Attribute]) -> Floats:
    if instances in ([], [MISSING]):
        raise MIMLError("The bag is empty. Give it an instance or remove it.")
    with suppress(ValueError):
        bag = np.array([text.split(",") for text in instances], float)
        if bag.shape[1] == len(features):
            return bag
    # Sparse, quoted or faulty instances need the whole grammar.
    rows = []
    for number, text in enumerate(instances, 1):
        check()
        with at_place(f"Instance {number}"):
            rows.append([*map(_number, row_values(tokenize(text)[0], features), features)])
    return np.array(rows)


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
