"""Relational ARFF, with Mulan's XML list of the labels."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import chain
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Dataset
from miml_core.io.files import InputFile
from miml_core.io.findings import PREVIEW_ROWS, Findings
from miml_core.io.formats.arff.flat import read_flat
from miml_core.io.formats.arff.mulan import listed_labels
from miml_core.io.formats.arff.syntax import (
    MISSING,
    Attribute,
    quote,
    read_header,
    row_values,
    tokenize,
)
from miml_core.io.formats.base import SetFormat
from miml_core.io.guessing.columns import named_like_groups
from miml_core.io.join import MISSING_ADVICE, Annotations, Source
from miml_core.io.metadata import metadata_line, parse_metadata_line
from miml_core.io.names import listed, quoted
from miml_core.io.options import MISSING_CHOICES, option_name
from miml_core.io.tables.roles import ColumnRoles

_FLAGS = {
    **dict.fromkeys(("1", "+1", "1.0", "true", "yes"), True),
    **dict.fromkeys(("0", "-1", "0.0", "-1.0", "false", "no"), False),
}
# These are comments, because Weka and Mulan would take another attribute for a feature.
_METADATA = re.compile(r"%\s*miml-explorer:(.*)")
_FOLD = re.compile(r"% fold (-1|[0-9]{1,6})\s*")
_GROUP = "% group of the next bag:"


def _read(
    file: InputFile, files: Sequence[InputFile], findings: Findings
) -> tuple[Source, Annotations]:
    blocks = file.text_blocks("Reading the ARFF file")
    lines = enumerate(chain.from_iterable(map(StringIO, blocks)), 1)
    attributes, comments = read_header(lines)
    in_xml = partial(
        listed_labels, file, files, [one.name for one in attributes if not one.inner], findings
    )
    if not any(attribute.kind == "relational" for attribute in attributes):
        return read_flat(file.stem, attributes, comments, lines, in_xml, findings)
    relation = _relation(attributes)
    position = attributes.index(relation)
    outer = [attribute for attribute in attributes if attribute is not relation]
    rows: list[list[str]] = []
    findings.preview = ([attribute.name for attribute in outer], [])
    id_name, label_names, group_name = _roles(attributes, in_xml, findings)
    bags: list[Floats] = []
    numbers, folds = [], []
    noted_groups: dict[int, str] = {}
    n_instances = 0
    for number, line in lines:
        try:
            tokens, comment = tokenize(line)
            if not tokens:
                if comment.startswith(_GROUP):
                    noted_groups[len(rows)] = _noted_group(comment)
                continue
            values = row_values(tokens, attributes)
            instances = [row for row in values.pop(position).split("\n") if row.strip()]
            n_instances += len(instances)
            check_counts(bags=len(bags) + 1, instances=n_instances, features=len(relation.inner))
            check_counts(instances=len(bags) + 1, features=len(outer))
            bags.append(_bag(instances, relation.inner, findings))
        except MIMLError as error:
            raise MIMLError(f"Line {number}: {error}") from error
        rows.append(values)
        numbers.append(number)
        if len(rows) <= PREVIEW_ROWS:
            findings.preview = (findings.preview[0], rows.copy())
        if fold := _FOLD.fullmatch(comment):
            folds.append(int(fold[1]))
    if not rows:
        raise MIMLError("There are no rows after @data. Add the bags, or copy the file again.")
    columns = dict(
        zip((attribute.name for attribute in outer), zip(*rows, strict=True), strict=True)
    )
    ids = [str(n) for n in range(1, len(rows) + 1)] if id_name is None else columns[id_name]
    labelling = _labels(outer, label_names, columns, numbers, ids)
    if 0 < len(folds) < len(rows):
        findings.notice("Only some rows say their fold, so the folds are left out.")
    groups: Sequence[str] | None = None
    if group_name is not None:
        groups = columns[group_name]
        if MISSING in groups:
            number = numbers[groups.index(MISSING)]
            raise MIMLError(f"Line {number}: The group is missing. Fill it in.")
    elif noted_groups.keys() >= set(range(len(rows))):
        groups = [noted_groups[row] for row in range(len(rows))]
    elif noted_groups:
        findings.notice("Only some rows say their group, so the groups are left out.")
    source = Source(
        file.stem, ids, bags, [one.name for one in relation.inner], extras=_metadata(comments)
    )
    findings.is_our_export = bool(source.extras)
    findings.labels_are_declared |= findings.is_our_export
    return source, replace(
        labelling, folds=np.array(folds) if len(folds) == len(rows) else None, groups=groups
    )


def _noted_group(comment: str) -> str:
    tokens, _ = tokenize(comment.removeprefix(_GROUP))
    return row_values(tokens, [Attribute("group", "string")])[0]


def _metadata(comments: dict[int, str]) -> dict[str, Any]:
    for number, comment in comments.items():
        if ours := _METADATA.fullmatch(comment):
            return parse_metadata_line(ours[1], f"Line {number}")
    return {}


def _relation(attributes: list[Attribute]) -> Attribute:
    relations = [attribute for attribute in attributes if attribute.kind == "relational"]
    if len(relations) != 1 or not relations[0].inner:
        raise MIMLError(
            "A multi-instance ARFF file has exactly one relational attribute, which lists the "
            "features. Declare the bags that way, or save a table with one row an instance as CSV."
        )
    seen = set()
    for attribute in attributes:
        if attribute.name in seen:
            raise MIMLError(f"Two attributes are called {quoted(attribute.name)}. Rename one.")
        seen.add(attribute.name)
    return relations[0]


def _is_binary(attribute: Attribute) -> bool:
    return bool(attribute.values) and all(value.lower() in _FLAGS for value in attribute.values)


def _roles(
    attributes: list[Attribute], in_xml: Callable[[], list[str]], findings: Findings
) -> tuple[str | None, list[str], str | None]:
    """The attribute with the bag ids, those with the labels, and the one with the groups."""
    outer = [attribute for attribute in attributes if attribute.kind != "relational"]
    names = [attribute.name for attribute in outer]
    findings.offer("label_columns", names, None)
    roles = ColumnRoles(names, findings)
    id_name = roles.given_bag_column()
    labels = roles.stated_labels(in_xml)
    if findings.options.label_columns == ():
        problem = "No label column is chosen, and an ARFF file of bags needs at least one."
        raise findings.question("label_columns", roles.usable, problem)
    first = next(attribute for attribute in attributes if attribute.name != roles.group.column)
    if id_name is None and first.name in roles.usable and first.name not in labels:
        could_be_label = _is_binary(first) and not re.search(r"(?i)id|bag", first.name)
        id_name = None if could_be_label and not labels else first.name
    if id_name is not None:
        findings.offer("bag_column", names, id_name)
    taken = {id_name, *roles.ignored, roles.group.column}
    free = [attribute for attribute in outer if attribute.name not in taken]

    def choose(passed_over: Collection[str]) -> list[str]:
        rest = [attribute for attribute in free if attribute.name not in passed_over]
        binary = [attribute for attribute in rest if _is_binary(attribute)]
        if binary and all(attribute.kind != "numeric" for attribute in rest):
            return [attribute.name for attribute in binary]
        if not binary and (len(rest) == 1 or all(a.kind == "numeric" for a in rest)):
            return [attribute.name for attribute in rest]
        problem = "It is not clear which attributes are labels; Mulan's XML would say."
        raise findings.question("label_columns", names, problem)

    likely_groups = named_like_groups([attribute.name for attribute in free])
    labels = roles.group.choose_labels(likely_groups, lambda skipped: labels or choose(skipped))
    if not labels and roles.ignored:
        problem = f"No attribute is left to be a label, after {option_name('ignore_columns')}."
        raise findings.question("label_columns", roles.usable, problem)
    if not labels and findings.like is None:
        raise MIMLError("No label is declared. Add @attribute NAME {0,1} for each, after @end.")
    check_counts(labels=len(labels))
    findings.offer("label_columns", names, labels)
    used = {*labels, roles.group.column}
    if unused := [attribute.name for attribute in free if attribute.name not in used]:
        findings.notice(f"Left out attributes that are not labels: {listed(unused)}.")
    return id_name, labels, roles.group.column


def _bag(instances: list[str], features: list[Attribute], findings: Findings) -> Floats:
    if instances in ([], [MISSING]):
        raise MIMLError("The bag is empty. Give it an instance or remove it.")
    with suppress(ValueError):
        bag = np.array([text.split(",") for text in instances], np.float64)
        if bag.shape[1] == len(features) and np.isfinite(bag).all():
            return bag
    # Sparse, quoted or faulty instances need the whole grammar.
    bag = np.empty((len(instances), len(features)))
    for row, text in enumerate(instances):
        check()
        try:
            values = row_values(tokenize(text)[0], features)
            bag[row] = [_number(*pair, findings) for pair in zip(values, features, strict=True)]
        except MIMLError as error:
            raise MIMLError(f"Instance {row + 1}: {error}") from error
    return bag


def _number(value: str, feature: Attribute, findings: Findings) -> float:
    is_gap = value.lower() in (MISSING, "nan")
    if is_gap and findings.options.missing:
        return np.nan
    with suppress(ValueError):
        if abs(number := float(value)) < np.inf:
            return number
    if is_gap:
        findings.offer("missing", MISSING_CHOICES, None)
    raise MIMLError(
        f"Feature {quoted(feature.name)} is {quoted(value)}, not a finite number. Put a number "
        f"there or remove the instance{f', {MISSING_ADVICE}' * is_gap}."
    )


def _labels(
    outer: list[Attribute],
    names: list[str],
    columns: dict[str, tuple[str, ...]],
    lines: list[int],
    ids: Sequence[str],
) -> Annotations:
    """A bag whose labels are all missing is unlabelled."""
    if not names:
        return Annotations.unknown(ids)
    first = next(attribute for attribute in outer if attribute.name == names[0])
    # Weka's own multi-instance files have a single class attribute.
    classes = first.values if len(names) == 1 and not _is_binary(first) else []
    check_counts(labels=len(classes))
    labelled = np.array(
        [set(row) != {MISSING} for row in zip(*(columns[n] for n in names), strict=True)]
    )
    for name in names:
        for line, value, is_known in zip(lines, columns[name], labelled, strict=True):
            if is_known and (value not in classes if classes else value.lower() not in _FLAGS):
                allowed = f"one of {listed(classes)}" if classes else "1 or 0"
                raise MIMLError(
                    f"Line {line}: Label {quoted(name)} is {quoted(value)}. Write {allowed} there."
                )
    if classes:
        return Annotations(
            ids, np.array(columns[first.name])[:, None] == np.array(classes), classes, labelled
        )
    flags = [[_FLAGS.get(value.lower(), False) for value in columns[name]] for name in names]
    return Annotations(ids, np.array(flags).T, names, labelled)


def arff_text(data: Dataset) -> str:
    def unused(name: str) -> str:
        return unused(f"{name}_") if name in data.label_names else name

    ids = [quote(id_) for id_ in data.bag_ids]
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
    for index, bag in enumerate(data.bags):
        instances = "\\n".join(",".join(map(repr, instance)) for instance in bag.tolist())
        flags = map(str, data.labels[index].astype(int).tolist())
        labels = ",".join(flags if data.labelled[index] else [MISSING] * data.n_labels)
        fold = "" if data.folds is None else f" % fold {data.folds[index]}"
        if data.groups is not None:
            lines.append(f"{_GROUP} {quote(data.groups[index])}")
        lines.append(f'{ids[index]},"{instances}",{labels}{fold}')
    return "\n".join(lines) + "\n"


ARFF = SetFormat((".arff",), _read)
