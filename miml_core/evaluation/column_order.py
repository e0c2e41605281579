"""The order of the columns in rows of results."""

from collections.abc import Iterable, Mapping
from typing import Any

from miml_core.evaluation.measures import MEASURES

# Programs read the other columns by position, so these come after them, and any new measure last.
_TRAILING = ("macro_auc", "micro_auc", "repeat", *list(MEASURES)[10:])


def column_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: _TRAILING.index(name) if name in _TRAILING else -1)


def fold_row(values: Mapping[str, Any], repeat: int | None) -> dict[str, Any]:
    """One fold's row. `repeat` counts from 0, and is None if the folds are not repeated."""
    row = dict(values) if repeat is None else {**values, "repeat": repeat + 1}
    return {name: row[name] for name in column_order(row)}
