"""Which columns of numbers say when, where or in what order, and so measure nothing of a bag."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from miml_core.io.guessing.columns import is_numeric, series_of
from miml_core.io.names import keyword
from miml_core.io.tables.cells import Cells
from miml_core.io.tables.flags import is_flag_column
from miml_core.io.tables.grouping import Grouping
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
_ABOUT_THE_ROW = re.compile(rf"{_TIME}|{_POSITION}|(image|object)number")
_METADATA = "metadata_"
_FEWEST_IN_A_RUN = 8


def is_about_the_row(name: str) -> bool:
    """Tell whether a column is called like a time, a position or CellProfiler's metadata."""
    return name.lower().startswith(_METADATA) or bool(_ABOUT_THE_ROW.fullmatch(keyword(name)))


def unmeasured(table: Table, names: Sequence[str], bags: Grouping) -> list[str]:
    """List those of these columns whose numbers are no features."""
    if table.is_our_export:
        return []
    vector, span = set(table.vector), _span(table)

    def is_unmeasured(name: str, cells: Cells) -> bool:
        if not (vector or name in span or is_about_the_row(name)):
            return _is_running_number(cells, bags)
        return name.lower().startswith(_METADATA) or not is_flag_column(cells)

    return [
        name
        for name in names
        if name not in vector
        and not name.startswith(FEATURE_PREFIX)
        and is_unmeasured(name, table.columns[name])
        and is_numeric(table.columns[name])
    ]


def _span(table: Table) -> list[str]:
    """Give the columns called start and end, or the like, if the end never comes first."""
    for words in (("start", "end"), ("begin", "end"), ("start", "stop"), ("onset", "offset")):
        if len(pair := list(filter(None, map(table.called, words)))) == 2:
            starts, ends = (table.columns[name].plain_numbers(".,") for name in pair)
            return [] if (ends < starts).any() else pair
    return []


def _is_running_number(cells: Cells, bags: Grouping) -> bool:
    """Tell whether a column counts the rows, each bag's rows, or the bags, with gaps or not."""
    if len(cells) < _FEWEST_IN_A_RUN or not cells[:20].matching(r"^\d*(\.0)?$").all():
        return False
    values = bags.from_first_rows(cells).plain_numbers()
    steps = np.diff(values)
    within_bags = steps[np.diff(bags.bag_of_row) == 0]
    if len(within_bags) >= _FEWEST_IN_A_RUN and (within_bags == 1).all():
        return True
    numbers = values[bags.first_rows]
    if len(numbers) < _FEWEST_IN_A_RUN or bags.first_disagreement(values) is not None:
        return False
    gaps = np.diff(np.sort(numbers))
    is_in_order = (np.diff(numbers) > 0).all() or (np.diff(numbers) < 0).all()
    return bool((gaps == 1).all() or (is_in_order and np.median(gaps) == gaps.min()))


def has_vectors(table: Table | None) -> bool:
    """Tell whether a table has an embedding: in one cell, or as a long series of columns."""
    if table is None:
        return False
    series = Counter(
        series_of(name)
        for name, cells in table.columns.items()
        if series_of(name) is not None and cells[:20].matching(r"\d[.,]\d*[1-9]").any()
    )
    return bool(table.vector) or max(series.values(), default=0) >= NARROWEST_VECTOR
