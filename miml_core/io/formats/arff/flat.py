"""ARFF without a relational attribute, as MEKA and Mulan have it. It is read as a table."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.io.findings import PREVIEW_ROWS, Findings
from miml_core.io.formats.arff.syntax import Attribute, row_values, tokenize
from miml_core.io.guessing.columns import BAG_NAME
from miml_core.io.join import Annotations, Source
from miml_core.io.names import keyword
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.instance_table import read_instance_table
from miml_core.io.tables.table import Table


def read_flat(
    name: str,
    attributes: list[Attribute],
    comments: Mapping[int, str],
    lines: Iterable[tuple[int, str]],
    in_xml: Callable[[], list[str]],
    findings: Findings,
) -> tuple[Source, Annotations]:
    rows: dict[int, list[str]] = {}
    for number, line in lines:
        try:
            if tokens := tokenize(line)[0]:
                rows[number] = row_values(tokens, attributes)
        except MIMLError as error:
            raise MIMLError(f"Line {number}: {error}") from error
        check_counts(instances=len(rows), features=len(attributes))
    if not rows:
        raise MIMLError("There are no rows after @data. Add the bags, or copy the file again.")
    names = [attribute.name for attribute in attributes]
    columns = [Cells.of(cells) for cells in zip(*rows.values(), strict=True)]
    # MEKA counts the labels in the relation's name: from the start, or if negative from the end.
    counts = re.findall(r"(?im)^@relation.*-C\s+(-?\d{1,6})\b", "\n".join(comments.values()))
    count = int(counts[0]) if counts else 0
    labels = in_xml() or (names[:count] if count >= 0 else names[count:])
    if labels and not any(BAG_NAME.fullmatch(keyword(one)) for one in names):
        names, columns = (
            ["bag", *names],
            [Cells.of([str(n + 1) for n in range(len(rows))]), *columns],
        )
    table = replace(Table.of(names, columns, np.array(list(rows))), labels=labels)
    findings.preview = table.preview(PREVIEW_ROWS)
    return read_instance_table(table, name, findings)
