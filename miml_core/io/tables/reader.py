"""Tables of instances or documents, with their labels in them or in other tables."""

from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.join import Annotations, Parts, Source
from miml_core.io.names import listed
from miml_core.io.report import withholding
from miml_core.io.request import ReadRequest
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.documents import read_documents, text_columns
from miml_core.io.tables.instance_table import read_instance_table
from miml_core.io.tables.label_table import Labeller, kept_ids, through_groups
from miml_core.io.tables.table import Table


def read_table(table: Table, name: str, labeller: Labeller | None, request: ReadRequest) -> Parts:
    """Read the set of this name. Without a `labeller`, the table has its own labels."""
    if texts := text_columns(table, request):
        parts = read_documents(table, texts, name, request, not labeller)
    else:
        parts = read_instance_table(table, name, request, not labeller)
    return labelled_elsewhere(*parts, labeller, request) if labeller else parts


def labelled_elsewhere(
    source: Source,
    known: Annotations,
    labeller: Labeller,
    request: ReadRequest,
    any_suffix: bool = False,
) -> Parts:
    """Add labels to the folds, groups and details that are `known` from the instances' table.

    With `any_suffix`, the label table may name the files that the bags were made from.
    """
    index = BagIndex(source.ids, any_suffix=any_suffix)
    # The controls for these stay with the instances' table.
    roles = ["bag_column", "ignore_columns"]
    with withholding([*roles, "group_column"] if known.groups else roles):
        labels = labeller(index) or through_groups(known, labeller)
    if not labels:
        with request.guessing("bag_column"):
            raise MIMLError(
                f"The label table names none of the bags, such as {listed(source.ids[:2])}. Give "
                "both tables the same ids."
            )
    kept = {*kept_ids(index, labels, request)}
    source = source.only([id_ in kept for id_ in source.ids])
    labels, known = labels.for_ids(source.ids), known.for_ids(source.ids)
    return source, replace(
        labels,
        folds=known.folds if labels.folds is None else labels.folds,
        groups=known.groups or labels.groups,
        details={**known.details, **labels.details},
    )
