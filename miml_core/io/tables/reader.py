"""Tables of instances or documents, with their labels in them or in other tables."""

from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.io.findings import Findings
from miml_core.io.join import Annotations, Source
from miml_core.io.names import listed
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.documents import read_documents, text_columns
from miml_core.io.tables.instance_table import read_instance_table
from miml_core.io.tables.label_table import Labeller, kept_ids, through_groups
from miml_core.io.tables.table import Table


def table_source(
    table: Table, name: str, findings: Findings, *, labels: bool = True
) -> tuple[Source, Annotations]:
    if texts := text_columns(table, findings):
        return read_documents(table, texts, name, findings, labels=labels)
    return read_instance_table(table, name, findings, labels=labels)


def labelled_elsewhere(
    source: Source,
    own: Annotations,
    labeller: Labeller,
    findings: Findings,
    *,
    any_suffix: bool = False,
) -> tuple[Source, Annotations]:
    """`own` has the folds, groups and details that the instances' table gives, if any.

    `any_suffix` is as for a BagIndex.
    """
    index, preview, choices = (
        BagIndex(source.ids, any_suffix=any_suffix),
        findings.preview,
        findings.choices.copy(),
    )
    if (labelling := labeller(index) or through_groups(own, labeller)) is None:
        with findings.guessing("bag_column"):
            raise MIMLError(
                f"The label table names none of the bags, such as {listed(source.ids[:2])}. Give "
                "both tables the same ids."
            )
    own_roles = ("bag_column", "ignore_columns", *["group_column"] * (own.groups is not None))
    findings.preview = preview
    findings.choices |= {role: choices[role] for role in own_roles if role in choices}
    contents, ids = (
        dict(zip(source.ids, source.contents, strict=True)),
        kept_ids(index, labelling, findings),
    )
    labelling, own = labelling.for_ids(ids), own.for_ids(ids)
    folds = own.folds if labelling.folds is None else labelling.folds
    details = {**own.details, **labelling.details}
    labelling = replace(
        labelling, folds=folds, groups=own.groups or labelling.groups, details=details
    )
    return replace(source, ids=ids, contents=[contents[id_] for id_ in ids]), labelling
