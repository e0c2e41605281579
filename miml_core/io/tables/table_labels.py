"""What a table's label columns say about each bag."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Bools
from miml_core.io.findings import (
    Findings,
    folded,
    listed,
    nearly_alike,
    quoted,
)
from miml_core.io.options import LABEL_SEPARATORS
from miml_core.io.tables.flags import (
    BLANK,
    MINUS,
    NO,
    OTHER,
    YES,
    is_flag_column,
    read_flags,
)
from miml_core.io.tables.grouping import Grouping, factorized
from miml_core.io.tables.spreadsheet import restored_text
from miml_core.io.tables.table import LABEL_PREFIX, Table


def read_labels(
    table: Table, columns: Sequence[str], bags: Grouping, findings: Findings
) -> tuple[Bools, list[str]]:
    """The (bags, labels) matrix and the labels' names."""
    check_counts(labels=len(columns))
    if len(columns) == 1 and not is_flag_column(table.columns[columns[0]]):
        return _from_names(table, columns[0], bags, findings)
    flags = np.column_stack([read_flags(table.columns[name]) for name in columns])
    has_zeros, has_minuses = (flags == NO).any(), (flags == MINUS).any()
    # A blank means no only in a table of ticks; next to explicit noes it is a gap.
    for fault, applies, advice in (
        (OTHER, True, "Write 1 or 0 there."),
        (BLANK, has_zeros or has_minuses, "Write 1 or 0 there."),
        (MINUS, has_zeros, "Other labels are 0: use either 0/1 or ±1 throughout."),
    ):
        if applies and (flags == fault).any():
            row, column = np.argwhere(flags == fault)[0]
            cell = table.columns[columns[column]][row]
            content = f"holds {quoted(cell)}" if cell else "is empty"
            raise MIMLError(
                f"{table.place(columns[column], row)} is a label but {content}. {advice}"
            )
    present = [bags.per_bag(table, name, flags[:, at] == YES) for at, name in enumerate(columns)]
    names = [re.sub(f"(?i)^{LABEL_PREFIX} *", "", name) for name in columns]
    return np.column_stack(present), names


def _from_names(
    table: Table, column: str, bags: Grouping, findings: Findings
) -> tuple[Bools, list[str]]:
    distinct, codes = factorized(table.columns[column].tolist())
    cells = _without_list_syntax([restored_text(cell) for cell in distinct])
    mark = LABEL_SEPARATORS[_name_separator(cells, column, findings)]
    spellings: dict[str, Counter[str]] = {}
    label_sets = []
    for cell, times in zip(cells, np.bincount(codes).tolist(), strict=True):
        parts = cell.replace("\n", mark).split(mark) if mark else [cell]
        names = [" ".join(part.split()) for part in parts if part.strip()]
        for name in names:
            spellings.setdefault(folded(name), Counter())[name] += times
        check_counts(labels=len(spellings))
        label_sets.append(frozenset(map(folded, names)))
    if not spellings:
        raise MIMLError(f"Column {quoted(column)} names no label. Fill it in.")
    if merged := [name for forms in spellings.values() if len(forms) > 1 for name in forms]:
        findings.notice(f"Labels that differ only in letter case count as one: {listed(merged)}.")
    if alike := nearly_alike(spellings):
        findings.notice(f"The labels {listed(alike)} are nearly alike, and are kept apart.")
    position = {key: at for at, key in enumerate(sorted(spellings))}
    distinct_sets, set_codes = factorized(label_sets)
    labels = np.zeros((len(bags.ids), len(position)), bool)
    for bag, code in enumerate(bags.per_bag(table, column, set_codes[codes])):
        labels[bag, [position[key] for key in distinct_sets[code]]] = True
    return labels, [spellings[key].most_common(1)[0][0] for key in position]


def _without_list_syntax(cells: list[str]) -> list[str]:
    """pandas writes a list of names as ['a', 'b']."""
    if not all(cell[0] + cell[-1] in ("[]", "{}") for cell in cells if cell):
        return cells
    return [re.sub(r"""(^|,) ?['"]|['"](?=,|$)""", r"\1", cell[1:-1]) for cell in cells]


def _name_separator(cells: list[str], column: str, findings: Findings) -> str:
    def occurs(name: str) -> bool:
        return any(LABEL_SEPARATORS[name] in cell for cell in cells)

    def joins_known_names(name: str) -> bool:
        """Tells 'sea sunset', whose words also come in other company, from 'ankle boot'."""
        split = {frozenset(folded(cell).split(LABEL_SEPARATORS[name])) for cell in cells}
        uses = Counter(word.strip() for words in split for word in words)
        return any(len(words) > 1 and all(uses[w.strip()] > 1 for w in words) for words in split)

    likely = list(filter(occurs, ("comma", "semicolon", "pipe")))
    if not likely and (unusual := list(filter(joins_known_names, ("space", "slash", "plus")))):
        likely = [*unusual, "none"]
    problem = f"The names in column {quoted(column)} could be separated by {' or '.join(likely)}."
    return findings.settle("label_separator", list(LABEL_SEPARATORS), likely or ["comma"], problem)
