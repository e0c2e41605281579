"""Which columns of numbers say when, where or in what order, and so measure nothing of a bag."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from miml_core.io.guessing.columns import is_numeric, series_of
from miml_core.io.iterables import without
from miml_core.io.names import name_test
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import BagTable
from miml_core.io.tables.table import FEATURE_PREFIX, NARROWEST_VECTOR, Table

_TIME = (
    r"(start|begin|end|stop|onset|offset)(time|frame|(time)?(m?s|sec|seconds))"
    r"|time(stamp|point)?(m?s|sec|seconds)?"
    r"|frame(no|number|index|idx)?|date"
)
_POINT = "centroid|cent(er|re)|pos(ition)?|coord(inate)?s?|loc(ation)?"
_POSITION = (
    rf"(\w*({_POINT}|boundingboxm(in|ax)imum)|tile|patch)[xyz]([uμm]m|px)?|[xyz]({_POINT})"
    r"|centroid[012]|lat(itude)?|lon(gitude)?|lng"
)
_is_time_or_place = name_test(rf"{_TIME}|{_POSITION}|(image|object)number")
_METADATA = "metadata_"
_FEWEST_IN_A_RUN = 8


def is_about_the_row(name: str) -> bool:
    """Tell whether a column is called like a time, a position or CellProfiler's metadata."""
    return name.lower().startswith(_METADATA) or _is_time_or_place(name)


def unmeasured(table: BagTable, names: Sequence[str]) -> list[str]:
    """List those of these columns whose numbers are no features."""
    if table.is_export:
        return []
    span = _span(table)

    def is_unmeasured(name: str) -> bool:
        if table.vector or name in span or is_about_the_row(name):
            return name.lower().startswith(_METADATA) or not is_flag_column(table[name])
        return _is_running_number(table, name)

    return [
        name
        for name in without(names, table.vector)
        if not name.startswith(FEATURE_PREFIX) and is_unmeasured(name) and is_numeric(table[name])
    ]


def _span(table: Table) -> list[str]:
    """List the columns called start and end, or the like, if the end never comes first."""
    for words in (("start", "end"), ("begin", "end"), ("start", "stop"), ("onset", "offset")):
        pair = [*filter(None, map(table.called, words))]
        if len(pair) == 2:
            starts, ends = (table[name].plain_numbers(".,") for name in pair)
            return [] if (ends < starts).any() else pair
    return []


def _is_running_number(table: BagTable, name: str) -> bool:
    """Tell whether a column counts the rows, each bag's rows, or the bags, with gaps or not."""
    if table.n_rows < _FEWEST_IN_A_RUN or not table[name][:20].matching(r"^\d*(\.0)?$").all():
        return False
    values = table.filled(name).plain_numbers()
    within_bags = np.diff(values)[np.diff(table.bag_of_row) == 0]
    if len(within_bags) >= _FEWEST_IN_A_RUN and (within_bags == 1).all():
        return True
    numbers = values[table.first_rows]
    if len(numbers) < _FEWEST_IN_A_RUN or table.disagreement(values):
        return False
    steps, gaps = np.diff(numbers), np.diff(np.sort(numbers))
    is_in_order = all(steps > 0) or all(steps < 0)
    return all(gaps == 1) or (is_in_order and np.median(gaps) == gaps.min())


def has_vectors(table: Table | None) -> bool:
    """Tell whether a table has an embedding: in one cell, or as a long series of columns."""
    if table is None:
        return False
    series = Counter(
        series_of(name)
        for name, cells in table.items()
        if series_of(name) is not None and cells[:20].contain(r"\d[.,]\d*[1-9]")
    )
    return bool(table.vector) or max(series.values(), default=0) >= NARROWEST_VECTOR
