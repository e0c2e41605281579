"""Tables whose rows each stand for some content, such as a text or a row of an array."""

from collections.abc import Callable, Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.guessing.columns import is_steady
from miml_core.io.iterables import first, without
from miml_core.io.join import Annotations
from miml_core.io.names import quoted
from miml_core.io.options import option_name
from miml_core.io.report import offer
from miml_core.io.request import ReadRequest
from miml_core.io.tables.annotations import group_rows, read_annotations, with_details
from miml_core.io.tables.grouping import BagTable, row_by_row
from miml_core.io.tables.roles import ColumnRoles
from miml_core.io.tables.table import Table


def bags_of_rows(
    table: Table,
    contents: Sequence[str],
    guess_ids: Callable[[Table, list[str]], list[str]],
    request: ReadRequest,
    labels: bool,
) -> tuple[BagTable, Annotations, str]:
    """Gather the rows that share an id. Without a column of ids, each row is a numbered bag.

    Parameters
    ----------
    contents
        The columns that hold the content, if the table itself has it.
    guess_ids
        Gives those of some columns that may be the ids, the likeliest first.
    labels
        False if another table has them.

    Returns
    -------
    The bags, what the table says of them, and the column of ids or "".
    """
    roles = ColumnRoles(table, request)
    stated = roles.stated_labels() if labels else []
    free, named = without(roles.usable, [*contents, *stated]), roles.given_bag_column()
    id_column = named or first(guess_ids(table, without(free, table.labels)))
    offer("bag_column", free, id_column)
    bags = group_rows(table, id_column) if id_column else row_by_row(table)
    # Rows that repeat one text are a row for each label. Other rows may only share a source.
    repeat_content = contents and all(is_steady(bags, column) for column in contents)
    may_be_apart = len(bags.ids) < table.n_rows and not (named or repeat_content)
    try:
        annotations, unused = read_annotations(
            bags,
            roles,
            without(free, [id_column]),
            features=False,
            labels=labels,
            long=not may_be_apart,
        )
    except MIMLError as error:
        if not (may_be_apart and "disagrees within bag" in str(error)):
            raise
        offer("bag_column", table)
        raise MIMLError(
            f"Rows with the same {quoted(id_column)} differ in their labels. If each row is a bag, "
            f"set {option_name('detail_columns')} to {quoted(id_column)}. If they are the parts of "
            f"one bag, which has all their labels, set {option_name('bag_column')} to it."
        ) from error
    return bags, with_details(annotations, bags, roles, unused), id_column or ""
