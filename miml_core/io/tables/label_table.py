"""Tables that label bags which lie elsewhere: in another table, or in files or folders."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import checking
from miml_core.io.column_roles import ColumnRoles
from miml_core.io.findings import Findings, folded, keyword, listed, option_name, quoted
from miml_core.io.groups import named_like_groups
from miml_core.io.input_files import InputFile
from miml_core.io.join import Annotations
from miml_core.io.options import ReadOptions
from miml_core.io.selection import by_name, report_pair
from miml_core.io.tables.annotations import read_labelling
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import Grouping, fold_column, group_rows
from miml_core.io.tables.id_columns import is_numbering
from miml_core.io.tables.label_columns import LABELS_NAME, holds_names
from miml_core.io.tables.rows import SAMPLE_ROWS, may_be_readme
from miml_core.io.tables.table import BAG_NAME, Table, first_rows, read_table
from miml_core.io.train_test import held_out

_SAYS_LABELS = re.compile(r"(?i)label|target|annotation|class|truth")


def label_tables(
    files: Sequence[InputFile], index: BagIndex, findings: Findings
) -> list[InputFile]:
    """Those that may label the bags. A .txt in their folder may as well be a readme."""
    wanted = folded(findings.options.label_file or "")
    sure = [f for f in files if not may_be_readme(f) or wanted in (folded(f.name), folded(f.path))]
    return sure or [file for file in files if lists_bags(file, index)]


def lists_bags(file: InputFile, index: BagIndex) -> bool:
    """Whether it has a header, and then mostly rows that name a bag other than itself."""
    with suppress(MIMLError):
        naming = [
            len(cells) > 1
            and any(not file.path.endswith(id_) for cell in cells for id_ in index.named(cell))
            for cells in first_rows(file)
        ]
        return 2 * sum(naming) > len(naming) and not naming[0]
    return False


def holds_only_labels(file: InputFile) -> bool:
    """Whether a table, going by its first rows, has neither features nor prose."""
    with suppress(MIMLError):
        table = read_table(file, Findings(ReadOptions()), SAMPLE_ROWS)
        numbers = [
            name
            for name, cells in list(table.columns.items())[1:]
            if not (holds_names(cells) or is_flag_column(cells) or is_numbering(name, cells))
            and not (LABELS_NAME.fullmatch(keyword(name)) or BAG_NAME.fullmatch(keyword(name)))
            and not (named_like_groups([name]) or fold_column(table, [name]))
        ]
        has_prose = any(len(cells[0].split()) > 12 for cells in table.columns.values())
        return not (numbers or has_prose)
    return False


def _has_labels(file: InputFile) -> bool:
    """Whether a table has one row per bag, and a column that could be labels."""
    with suppress(MIMLError):
        table = read_table(file, Findings(ReadOptions()), SAMPLE_ROWS)
        ids, *others = table.columns.values()
        is_row_a_bag = len(ids.distinct) == len(ids)
        return is_row_a_bag and any(holds_names(own) or is_flag_column(own) for own in others)
    return False


def split_off_label_tables(
    files: Sequence[InputFile], findings: Findings
) -> tuple[list[InputFile], list[InputFile]]:
    """Several tables as those with the instances, and those with only their labels."""
    named, options = by_name(files), findings.options
    are_features = options.data_file or options.test_file or held_out(list(named))
    if len(files) < 2 or (are_features and not options.label_file):
        return list(files), []
    if chosen := findings.given("label_file", list(named)):
        labels = [named[chosen]]
    else:
        labels = [file for file in files if holds_only_labels(file)]
        if len(labels) in (0, len(files)):
            labels = [file for file in files if _SAYS_LABELS.search(file.sheet or file.stem)]
        if not labels and len(files) == 2:
            labels = [file for file in files if _has_labels(file)]
    rest = [file for file in files if file not in labels]
    return (rest, labels) if rest else (list(files), [])


def from_tables(
    files: Sequence[InputFile], index: BagIndex, findings: Findings
) -> Annotations | None:
    """None if no table names a bag. Several must agree, or be a train/test pair."""
    named, before = by_name(files), findings.choices.copy()
    if chosen := findings.given("label_file", list(named)):
        named = {chosen: named[chosen]}
    else:
        # A table given by itself is meant to replace any in the folder or zip.
        named = {name: file for name, file in named.items() if file.loose} or named
        if len(files) > 1:
            findings.offer("label_file", by_name(files), None)
    found = {}
    shown = findings.preview, findings.choices.copy()
    for name, file in named.items():
        with findings.about(file.name):
            try:
                labelling = from_table(read_table(file, findings), index, findings)
            except MIMLError as error:
                if len(named) == 1:
                    raise
                choice = f"Or set {option_name('label_file')} to one of {listed(list(named))}."
                raise MIMLError(f"{error} {choice}") from error
        if labelling is not None:
            found[name] = labelling
        if labelling is not None and len(found) == 1:
            shown = findings.preview, findings.choices.copy()
    if not found:
        return None
    findings.preview, findings.choices = shown
    if ignored := [name for name in named if name not in found]:
        findings.notice(f"Left out tables that name no {index.noun}: {listed(ignored, 6)}.")
    (first_name, first), *others = found.items()
    if others:
        # Offer no column roles: an option applies to all tables, and their columns may differ.
        findings.choices = before
    test_name = held_out(list(found))
    findings.offer("label_file", by_name(files), None if test_name else first_name)
    if test_name:
        test, (train_name, train) = found.pop(test_name), found.popitem()
        report_pair(train_name, test_name, "label_file", findings)
        return train.then(test)
    if any(other.by_id() != first.by_id() for _, other in others):
        raise findings.question("label_file", list(found), "The label tables disagree.")
    return first


def from_table(table: Table, index: BagIndex, findings: Findings) -> Annotations | None:
    """None if the table names none of the bags."""
    evidence = {name: _evidence(cells.distinct, index) for name, cells in table.columns.items()}
    if not any(count for *_, count in evidence.values()):
        return None
    roles = ColumnRoles(list(table.columns), findings)
    column = _key_column(evidence, roles, index, findings)
    cells = group_rows(table, column, findings)
    ids = []
    for cell, row in zip(checking(cells.ids), cells.first_rows.tolist(), strict=True):
        if len(matches := index.named(cell)) > 1:
            raise MIMLError(
                f"{table.place(column, row)}: {quoted(cell)} could be any of {listed(matches)}. "
                "Add its folder and suffix."
            )
        ids.append(matches[0] if matches else cell)
    bags, known = Grouping.by(ids, cells.bag_of_row), set(index.ids)
    free = [name for name in roles.usable if name != column]
    labelling, unused = read_labelling(table, roles, free, bags, findings, features=False)
    if unused:
        findings.notice(f"Left out columns that are not labels: {listed(unused)}.")
    if missing := [id_ for id_ in bags.ids if id_ not in known]:
        findings.notice(f"Left out labels without a {index.noun}: {listed(missing, 6)}.")
    return labelling.for_ids([id_ for id_ in bags.ids if id_ in known])


def _evidence(cells: Iterable[str], index: BagIndex) -> tuple[bool, int]:
    """Whether a column holds file names, and how many bags it names.

    Compared in that order, because bare numbers may just count the rows.
    """
    naming = [cell for cell in cells if cell and index.named(cell)]
    return any(cell.lower().endswith(index.suffixes) for cell in naming), len(naming)


def _key_column(
    evidence: dict[str, tuple[bool, int]], roles: ColumnRoles, index: BagIndex, findings: Findings
) -> str:
    scores, noun = {name: evidence[name] for name in roles.usable if evidence[name][1]}, index.noun
    if not scores:
        raise MIMLError(
            f"The column that names the {noun}s is left out by {option_name('ignore_columns')}. "
            "Keep it."
        )
    likely = [name for name, score in scores.items() if score == max(scores.values())]
    likely = [name for name in likely if BAG_NAME.fullmatch(keyword(name))] or likely
    column = roles.settle_bag_column(likely, f"Each of {listed(likely)} could name the {noun}s.")
    if index.named(column):
        raise MIMLError(
            f"The first row names a {noun}. Add a header above it, such as file,labels."
        )
    if column not in scores:
        raise findings.question("bag_column", likely, f"Column {quoted(column)} names no {noun}.")
    return column


def kept_ids(
    index: BagIndex, labelling: Annotations, findings: Findings, usual: str = "keep"
) -> list[str]:
    """The bags to read, given that `labelling` may not list them all."""
    is_listed = set(labelling.ids)
    unlisted = [id_ for id_ in index.ids if id_ not in is_listed]
    usual = usual if findings.like is None else "keep"
    if not unlisted or findings.settle("unlisted", ["keep", "drop"], [usual], "") == "keep":
        return index.ids
    findings.notice(
        f"Left out {index.noun}s without labels: {listed(unlisted, 6)}. To keep them as unlabelled "
        f"bags, set {option_name('unlisted')} to keep."
    )
    return [id_ for id_ in index.ids if id_ in is_listed]
