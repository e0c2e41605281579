"""The roles that a user gives to columns, the same for tables, ARFF and MATLAB files."""

from collections.abc import Callable, Collection, Iterable, Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.guessing import Guess
from miml_core.io.iterables import unique, without
from miml_core.io.names import listed, quoted
from miml_core.io.options import NO_GROUPS, option_name
from miml_core.io.report import offer, offered, question, warn
from miml_core.io.request import ReadRequest, accept
from miml_core.io.tables.table import DETAIL_PREFIX, Table


class ColumnRoles:
    """What a request says of a table's columns. One that is left out takes no other role.

    Attributes
    ----------
    ignored, details, group
        The columns that the user named for each.
    usable
        All the others.
    """

    def __init__(self, table: Table, request: ReadRequest) -> None:
        self.request, self._table = request, table
        self._nameable = nameable = unique([*table, *request.other_columns])
        self.ignored = request.given_columns("ignore_columns", nameable)
        offer("ignore_columns", nameable, self.ignored)
        self.group = self.group_among(())
        details = request.given_columns("detail_columns", nameable)
        offer_details(nameable, details)
        self.details = [
            name
            for name in without(table, self.ignored)
            if name.startswith(DETAIL_PREFIX) or name in details
        ]
        self.usable = without(table, [*self.ignored, *self.details, self.group])

    def group_among(self, likely: Sequence[str]) -> str | None:
        return group_column(self._nameable, self.request, likely, self.ignored)

    def given_bag_column(self) -> str | None:
        """Return the column of ids that the user named, if this table has it."""
        name = self.request.given("bag_column", self._nameable)
        self._refuse_group_as("the bag id", [name])
        return name if name in without(self._table, self.ignored) else None

    def settle_bag_column(self, guess: Guess) -> str:
        """Return the column of ids that the user named, or else the only likely one."""
        name = self.given_bag_column()
        return accept("bag_column", Guess([name]) if name else guess, self.usable)

    def stated_labels(self, marked: Callable[[], Sequence[str]] = tuple) -> list[str]:
        """List the label columns that the user named, or else those that the file has `marked`."""
        if self.request.label_columns is None:
            stated = marked()
        else:
            stated = self.request.given_columns("label_columns", self._nameable)
        kept = without(stated, self.ignored)
        if stated and not kept:
            problem = f"Every label column is left out by {option_name('ignore_columns')}."
            raise question("label_columns", self.usable, problem)
        return kept

    def labels_and_group(
        self, stated: list[str], choose: Callable[[Collection[str]], list[str]], likely: list[str]
    ) -> tuple[list[str], str | None]:
        """Settle the label columns, and then the group. `choose` is told which to pass over.

        Labels come first, because a table's only column of names is its labels even if it is
        called `subject`. The `likely` groups step aside only where they make the labels unclear.
        """
        try:
            labels = stated or choose(())
        except MIMLError:
            if self.request.group_column:
                raise
            labels = choose(likely)
        self._refuse_group_as("a label", labels)
        return labels, self.group_among(without(likely, labels))

    def _refuse_group_as(self, role: str, columns: Collection[str | None]) -> None:
        if self.group and self.group in columns:
            raise MIMLError(
                f"{quoted(self.group)} cannot be both the group and {role}. "
                f"Set {option_name('group_column')} differently."
            )


def offer_details(columns: Iterable[str], details: Iterable[str]) -> None:
    """Offer these columns as details, together with those of any table before."""
    if before := offered("detail_columns"):
        columns, details = [*before.candidates, *columns], [*(before.value or ()), *details]
    offer("detail_columns", columns, details)


def group_column(
    columns: Sequence[str], request: ReadRequest, likely: Sequence[str], ignored: Sequence[str] = ()
) -> str | None:
    """Return the column of groups that the user named, or without the option the likeliest."""
    group = None if request.wants_no_groups else request.given("group_column", columns)
    if group in ignored:
        group = None
    if likely and not request.group_column:
        group, *others = likely
        warn(
            f"{quoted(group)} is read as each bag's group, which folds keep together, and not as a "
            f"feature. If that is wrong, set {option_name('group_column')} to "
            f"{listed(others) or 'another column'} or to {NO_GROUPS}."
        )
    offer("group_column", [NO_GROUPS, *without(columns, ignored)], group or NO_GROUPS)
    return group
