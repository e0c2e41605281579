"""The classic multi-instance benchmarks: a class, a bag number and features, under no header."""

import re
from collections.abc import Sequence

from miml_core.io.findings import Findings

_CLASS = re.compile(r"([-+]?1|0)(\.0*)?")
_BAG = re.compile(r"\d+(\.0*)?|.*[^\W\deE].*")
NUMBER_LIKE = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
# The places of the class and of the bag; -1 is the last column.
_LAYOUTS = ((0, 1), (1, 0), (-1, 0))


def assumed_header(rows: Sequence[list[str]], findings: Findings) -> list[str] | None:
    """If the first row is data like the others, and a layout fits them."""
    if len(rows[0]) > 1 and not any(row[-1] for row in rows):  # a separator ends every row
        header = assumed_header([row[:-1] or row for row in rows], findings)
        return header and [*header, ""]
    width = len(rows[0])
    if (
        width < 3
        or any(len(row) != width for row in rows)
        or not all(map(NUMBER_LIKE.fullmatch, rows[0][2:]))
    ):
        return None
    columns = list(zip(*rows, strict=True))

    def is_class(column: int, bag: int) -> bool:
        pairs = set(zip(columns[bag], columns[column], strict=True))
        return all(map(_CLASS.fullmatch, columns[column])) and len(pairs) == len(set(columns[bag]))

    def fits(column: int, bag: int) -> bool:
        are_ids = all(map(_BAG.fullmatch, columns[bag])) and len(set(columns[bag])) < len(rows)
        # Two such columns side by side are labels, which need their names.
        beside = -2 if column == -1 else 2
        return are_ids and is_class(column, bag) and not (width > 3 and is_class(beside, bag))

    if not (fitting := [layout for layout in _LAYOUTS if fits(*layout)]):
        return None
    column, bag = fitting[0]
    roles, numbers = {column % width: "class", bag: "bag"}, iter(range(1, width))
    findings.notice(
        f"There is no header, so the layout is assumed: column {column % width + 1} is the class, "
        f"column {bag + 1} the bag, and the others are features. Add a header if that is wrong."
    )
    return [roles.get(at) or f"f{next(numbers)}" for at in range(width)]
