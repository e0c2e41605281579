"""A table's labels: which columns hold them, and what they say about each bag."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core.bags import Bools, Indices
from miml_core.datasets.formats.findings import (
    Findings,
    folded,
    keyword,
    listed,
    option_name,
    quoted,
)
from miml_core.datasets.formats.numbers import is_numeric
from miml_core.datasets.formats.splits import SPLIT_WORDS, as_folds
from miml_core.datasets.formats.table import Table, Texts
from miml_core.datasets.read_options import LABEL_SEPARATORS
from miml_core.errors import MIMLError
from miml_core.limits import check_counts
from miml_core.text import restored_text

LABEL_PREFIX = "label:"
_YES, _NO, _MINUS, _BLANK, _OTHER = range(5)
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "t", "x", "✓", "✔", "wahr", "vrai", "ja", "oui"), _YES),
    **dict.fromkeys(("false", "no", "n", "f", "falsch", "faux", "nein", "non"), _NO),
    "": _BLANK,
}
_LABELS_NAME = re.compile(
    r"(bag)?(labels?|tags?|class(es)?|categor(y|ies)|keywords?|targets?)(names?)?"
)
_SPLIT_NAME = re.compile(r"folds?|split|set|subset|partition")


@dataclass(frozen=True)
class Grouping:
    """Which bag each row of a table belongs to. Bags are in the order of their first rows."""

    ids: list[str]
    bag_of_row: Indices
    first_rows: Indices

    @classmethod
    def by(cls, row_ids: Sequence[str]) -> "Grouping":
        ids, bag_of_row = _factorized(row_ids)
        check_counts(bags=len(ids))
        return cls(ids, bag_of_row, np.unique(bag_of_row, return_index=True)[1])

    def first_disagreement(self, values: Any) -> int | None:
        """The first row whose value is not that of its bag's first row."""
        differs = values != values[self.first_rows][self.bag_of_row]
        return int(differs.argmax()) if differs.any() else None

    def describe(self, table: Table, column: str, row: int) -> str:
        bag = self.bag_of_row[row]
        first, cells = self.first_rows[bag], table.columns[column]
        return (
            f"Column {quoted(column)} disagrees within bag {quoted(self.ids[bag])}: row "
            f"{table.row_numbers[first]} has {quoted(cells[first])} and row "
            f"{table.row_numbers[row]} has {quoted(cells[row])}."
        )

    def per_bag(self, table: Table, column: str, values: Any) -> Any:
        if (row := self.first_disagreement(values)) is not None:
            problem = self.describe(table, column, row)
            raise MIMLError(f"{problem} Give every row of a bag the same value.")
        return values[self.first_rows]


def _factorized(values: Sequence[Any]) -> tuple[list[Any], Indices]:
    distinct: dict[Any, int] = {}
    codes = [distinct.setdefault(value, len(distinct)) for value in values]
    return list(distinct), np.array(codes, np.intp)


def _flag(cell: str) -> int:
    if number := re.fullmatch(r"'?([-+−]?)([01])(?:[.,]0*)?(?:[eE][-+]?0+)?", cell):
        return _NO if number[2] == "0" else _MINUS if number[1] in ("-", "−") else _YES
    return _WORDS.get(cell.lower(), _OTHER)


def _flags(cells: Texts) -> Any:
    distinct, codes = _factorized(cells.tolist())
    return np.array([_flag(cell) for cell in distinct], np.int8)[codes]


def _is_flag_column(cells: Texts) -> bool:
    if (_flags(cells[:50]) == _OTHER).any():
        return False
    flags = _flags(cells)
    return bool((flags != _OTHER).all() and (flags != _BLANK).any())


def choose_label_columns(
    table: Table, free: Sequence[str], bags: Grouping, findings: Findings, *, features: bool
) -> list[str]:
    """Pick among the `free` columns. With `features`, a 0/1 column may be one of those instead."""
    everything = list(table.columns)
    findings.offer("label_columns", everything, None)
    chosen = findings.all_given("label_columns", everything)
    if not chosen and table.declared_labels:
        chosen = [name for name in everything[-table.declared_labels :] if name in free]
    chosen = chosen or [name for name in free if folded(name).startswith(LABEL_PREFIX)]
    try:
        chosen = chosen or _likely_columns(table, free, bags, findings, features)
    except MIMLError:
        findings.offer("label_columns", everything, None)
        raise
    findings.offer("label_columns", everything, chosen)
    return chosen


def _likely_columns(
    table: Table, free: Sequence[str], bags: Grouping, findings: Findings, features: bool
) -> list[str]:
    flags = [name for name in free if _is_flag_column(table.columns[name])]
    others = [name for name in free if name not in set(flags) and (table.columns[name] != "").any()]
    named = [name for name in others if _LABELS_NAME.fullmatch(keyword(name))]
    texts = [name for name in others if not is_numeric(table.columns[name])]
    steady_texts = [name for name in texts if bags.first_disagreement(table.columns[name]) is None]
    series = _feature_series([name for name in others if name not in texts], table, bags)
    flags = [name for name in flags if not (features and _series(name) in series)]
    steady = [
        name for name in flags if bags.first_disagreement(_flags(table.columns[name])) is None
    ]

    def ask(candidates: Sequence[str], problem: str) -> MIMLError:
        return findings.question("label_columns", candidates, problem)

    if len(named) == 1 and not (steady and is_numeric(table.columns[named[0]])):
        if steady:
            findings.notice(
                f"The labels are read from column {quoted(named[0])}, not from the 0/1 columns "
                f"{listed(steady)}. Set {option_name('label_columns')} if that is wrong."
            )
        return named
    if not named and len(steady_texts) == 1 and not steady:
        return steady_texts
    if named or (steady_texts and len(steady) < 2):
        rivals = {*named, *steady_texts, *steady}
        raise ask([name for name in free if name in rivals], "Several columns could be the labels.")
    if not flags and len(texts) == 1:
        return texts
    if not flags:
        raise ask(free, "No labels were found. Add a 0/1 column a label, or one column of names.")

    # Label columns stand together. What is next to them may be one with a fault.
    run = _run_around((steady or flags)[-1], free, set(flags)) if features else flags
    if apart := [name for name in steady if name not in run]:
        raise ask(flags, f"The 0/1 columns {listed(apart)} could be labels or features.")
    for name in run:
        if features and (row := bags.first_disagreement(_flags(table.columns[name]))) is not None:
            problem = bags.describe(table, name, row)
            raise ask(flags, f"{problem} Make the rows agree if it is a label; if not, omit it.")
    for name in _neighbors(run, free) if features else others:
        row = None if _series(name) in series else _faulty_flag(table.columns[name], bags)
        if row is not None:
            raise ask(
                [other for other in free if other == name or other in flags],
                f"{table.place(name, row)} holds {quoted(table.columns[name][row])} among 0s and "
                "1s. Correct it if the column is a label; if not, omit it.",
            )
    return run


def _series(name: str) -> str | None:
    """What f1, f2, f3… have in common."""
    numbered = re.fullmatch(r"(\D*)\d+", keyword(name))
    return numbered[1] if numbered else None


def _feature_series(numeric: Sequence[str], table: Table, bags: Grouping) -> set[str]:
    """Numbered names with two members that are plainly features. Their 0/1 members are too."""
    members: Counter[str] = Counter()
    for name in numeric:
        stem = _series(name)
        if stem is not None and members[stem] < 2 and not _LABELS_NAME.fullmatch(stem):
            members[stem] += _faulty_flag(table.columns[name], bags) is None
    return {stem for stem, count in members.items() if count == 2}


def _run_around(member: str, names: Sequence[str], allowed: set[str]) -> list[str]:
    start = end = names.index(member)
    while start > 0 and names[start - 1] in allowed:
        start -= 1
    while end < len(names) and names[end] in allowed:
        end += 1
    return list(names[start:end])


def _neighbors(run: Sequence[str], names: Sequence[str]) -> list[str]:
    start, end = names.index(run[0]), names.index(run[-1]) + 1
    return [*names[max(start - 1, 0) : start], *names[end : end + 1]]


def _faulty_flag(cells: Texts, bags: Grouping) -> int | None:
    """The row that spoils a column which, for most bags, is a proper label column."""
    flags = _flags(cells)
    odd = flags == _OTHER
    spoiled = odd | (flags == _BLANK) | (flags != flags[bags.first_rows][bags.bag_of_row])
    n_spoiled, n_bags = len(np.unique(bags.bag_of_row[spoiled])), len(bags.ids)
    few = n_spoiled <= max(1, n_bags // 5) and n_spoiled < n_bags and 2 * odd.sum() < len(odd)
    return int(odd.argmax()) if odd.any() and few else None


def read_labels(
    table: Table, columns: Sequence[str], bags: Grouping, findings: Findings
) -> tuple[Bools, list[str]]:
    """The (bags, labels) matrix and the labels' names."""
    check_counts(labels=len(columns))
    if len(columns) == 1 and not _is_flag_column(table.columns[columns[0]]):
        return _from_names(table, columns[0], bags, findings)
    flags = np.column_stack([_flags(table.columns[name]) for name in columns])
    has_zeros, has_minuses = (flags == _NO).any(), (flags == _MINUS).any()
    # A blank means no only in a table of ticks; next to explicit noes it is a gap.
    for fault, applies, advice in (
        (_OTHER, True, "Write 1 or 0 there."),
        (_BLANK, has_zeros or has_minuses, "Write 1 or 0 there."),
        (_MINUS, has_zeros, "Other labels are 0: use either 0/1 or ±1 throughout."),
    ):
        if applies and (flags == fault).any():
            row, column = np.argwhere(flags == fault)[0]
            cell = table.columns[columns[column]][row]
            content = f"holds {quoted(cell)}" if cell else "is empty"
            raise MIMLError(
                f"{table.place(columns[column], row)} is a label but {content}. {advice}"
            )
    present = [bags.per_bag(table, name, flags[:, at] == _YES) for at, name in enumerate(columns)]
    names = [re.sub(f"(?i)^{LABEL_PREFIX} *", "", name) for name in columns]
    return np.column_stack(present), names


def _from_names(
    table: Table, column: str, bags: Grouping, findings: Findings
) -> tuple[Bools, list[str]]:
    distinct, codes = _factorized(table.columns[column].tolist())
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
    position = {key: at for at, key in enumerate(sorted(spellings))}
    distinct_sets, set_codes = _factorized(label_sets)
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


def fold_column(table: Table, free: Sequence[str]) -> str | None:
    """The column that numbers each bag's fold, or says train or test."""
    for name in free:
        if _SPLIT_NAME.fullmatch(keyword(name)):
            values = {cell.lower() for cell in table.columns[name].tolist()}
            numbered = keyword(name).startswith("fold") and all(
                re.fullmatch(r"-1|[0-9]{1,6}", value) for value in values
            )
            if numbered or values <= SPLIT_WORDS.keys():
                return name
    return None


def read_folds(table: Table, column: str | None, bags: Grouping) -> Indices | None:
    if column is None:
        return None
    numbers = [int(SPLIT_WORDS.get(cell.lower(), cell)) for cell in table.columns[column].tolist()]
    return as_folds(bags.per_bag(table, column, np.array(numbers)))
