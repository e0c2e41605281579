"""Which columns of numbers say when, where or in what order, and so measure nothing of a bag."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from miml_core.io.guessing.columns import series_of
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
_is_start = name_test(r"(start|begin|onset)(time)?(s|sec|seconds)?")
_is_end = name_test(r"(end|stop|offset)(time)?(s|sec|seconds)?")
_METADATA = "metadata_"
_FEWEST_IN_A_RUN = 8


def is_about_the_row(name: str) -> bool:
    """Tell whether a column is called like a time, a position or CellProfiler's metadata."""
    return name.lower().startswith(_METADATA) or _is_time_or_place(name)


def time_span(names: Collection[str]) -> list[str]:
    """List a column that is called like a start and one like an end, if there are both."""
    span = [*filter(_is_start, names)][:1] + [*filter(_is_end, names)][:1]
    return span if len(span) == 2 else []


def unmeasured(table: BagTable, numbers: Sequence[str]) -> list[str]:
    """List those of these columns of numbers that are no features."""
    span = time_span(numbers)

    def is_unmeasured(name: str) -> bool:
        if is_flag_column(table[name]) or name.startswith(FEATURE_PREFIX):
            return name.lower().startswith(_METADATA)
        return name in span or is_about_the_row(name) or _is_running_number(table, name)

    return [] if table.is_export else [*filter(is_unmeasured, numbers)]


def _is_running_number(table: BagTable, name: str) -> bool:
    """Tell whether a column counts the rows, each bag's rows, or the bags, with gaps or not."""
    if table.n_rows < _FEWEST_IN_A_RUN or not table[name][:20].matching(r"^\d*(\.0)?$").all():
        return False
    values = table.filled(name).numbers()
    within_bags = np.diff(values)[np.diff(table.bag_of_row) == 0]
    if len(within_bags) >= _FEWEST_IN_A_RUN and (within_bags == 1).all():
        return True
    numbers = values[table.first_rows]
    if len(numbers) < _FEWEST_IN_A_RUN or table.disagreement(values):
        return False
    steps = np.diff(numbers)
    gaps = np.diff(np.sort(numbers))
    is_in_order = all(steps > 0) or all(steps < 0)
    return all(gaps == 1) or (is_in_order and np.median(gaps) == gaps.min())


def has_vectors(table: Table) -> bool:
    """Tell whether a table has an embedding: in one cell, or as a long series of columns."""
    series = Counter(
        series_of(name)
        for name, cells in table.items()
        if series_of(name) is not None and cells[:20].contain(r"\d[.,]\d*[1-9]")
    )
    return table.has_embedding or max(series.values(), default=0) >= NARROWEST_VECTOR
