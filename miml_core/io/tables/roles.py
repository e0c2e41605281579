"""The roles that a user gives to columns, the same for tables, ARFF and MATLAB files."""

from collections.abc import Callable, Collection, Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.findings import Findings
from miml_core.io.guessing import Guess
from miml_core.io.names import folded, listed, quoted
from miml_core.io.options import NO_GROUPS, option_name
from miml_core.io.tables.table import DETAIL_PREFIX

_GROUPS = "group_column"


class ColumnRoles:
    """A column that is left out takes no role, whatever else names it."""

    def __init__(self, columns: Sequence[str], findings: Findings) -> None:
        self._own, self._findings = set(columns), findings
        self._columns = nameable = list(dict.fromkeys([*columns, *findings.other_columns]))
        self.ignored = findings.all_given("ignore_columns", nameable) or []
        findings.offer("ignore_columns", nameable, self.ignored)
        self.group = GroupRole(nameable, findings, self.ignored)
        given = findings.all_given("detail_columns", nameable)
        self.are_details_open = given is None
        marked = [name for name in columns if name.startswith(DETAIL_PREFIX)]
        self.details = [
            n for n in columns if n in (*marked, *(given or ())) and n not in self.ignored
        ]
        if "detail_columns" not in findings.choices:
            findings.offer("detail_columns", nameable, given or ())
        taken = {*self.ignored, *self.details, self.group.column}
        self.usable = [name for name in columns if name not in taken]

    def given_bag_column(self) -> str | None:
        name = self._findings.given("bag_column", self._columns)
        self.group.refuse_as("the bag id", [name])
        return name if name in self._own and name not in self.ignored else None

    def settle_bag_column(self, guess: Guess) -> str:
        """What the user named, or else the only likely column."""
        chosen = self.given_bag_column()
        if chosen is None and len(guess.likely) != 1:
            raise self._findings.question("bag_column", self.usable, guess.problem)
        if chosen is None:
            [chosen] = guess.likely
            self._findings.notice(guess.notice)
        self._findings.offer("bag_column", dict.fromkeys([*self.usable, chosen]), chosen)
        return chosen

    def stated_labels(self, marked: Callable[[], Sequence[str]] = tuple) -> list[str]:
        """The label columns that the user named, or else those that the file has `marked`."""
        given = self._findings.all_given("label_columns", self._columns)
        stated = marked() if given is None else given
        self._findings.labels_are_declared |= given is None and bool(stated)
        kept = [name for name in stated if name not in self.ignored]
        if kept or not stated:
            return kept
        problem = f"Every label column is left out by {option_name('ignore_columns')}."
        raise self._findings.question("label_columns", self.usable, problem)


def wants_no_groups(findings: Findings) -> bool:
    return folded(findings.options.group_column or "") == NO_GROUPS


class GroupRole:
    """`column` is what the user named, or after `settle` what is taken as the group, if any."""

    def __init__(
        self, columns: Sequence[str], findings: Findings, ignored: Collection[str] = ()
    ) -> None:
        self._findings = findings
        self._candidates = [NO_GROUPS, *(name for name in columns if name not in ignored)]
        self.is_open = findings.options.group_column is None
        is_named = not self.is_open and not wants_no_groups(findings)
        named = findings.given(_GROUPS, columns) if is_named else None
        self.column = None if named in ignored else named
        self._offer()

    def _offer(self) -> None:
        self._findings.offer(_GROUPS, self._candidates, self.column or NO_GROUPS)

    def refuse_as(self, role: str, columns: Collection[str | None]) -> None:
        if self.column is not None and self.column in columns:
            raise MIMLError(
                f"{quoted(self.column)} cannot be both the group and {role}. "
                f"Set {option_name(_GROUPS)} differently."
            )

    def choose_labels(
        self, likely: Sequence[str], choose: Callable[[Collection[str]], list[str]]
    ) -> list[str]:
        """The label columns, then the group. `choose` is told which columns to pass over.

        Labels come first, because a table's only column of names is its labels even if it is
        called `subject`. The `likely` groups step aside only where they make the labels unclear.
        """
        try:
            labels = choose(())
        except MIMLError:
            if not (self.is_open and likely):
                raise
            labels = choose(likely)
        self.refuse_as("a label", labels)
        self.settle([name for name in likely if name not in labels])
        return labels

    def settle(self, likely: Sequence[str]) -> None:
        if not (self.is_open and likely):
            return
        self.column, *others = likely
        self._offer()
        self._findings.notice(
            f"{quoted(self.column)} is read as each bag's group, which folds keep together, and "
            f"not as a feature. If that is wrong, set {option_name(_GROUPS)} to "
            f"{listed(others) if others else 'another column'} or to {NO_GROUPS}."
        )
