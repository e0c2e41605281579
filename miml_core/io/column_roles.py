"""The roles that a user gives to columns, the same for tables, ARFF and label tables."""

from collections.abc import Callable, Sequence

from miml_core.io.findings import Findings, option_name
from miml_core.io.groups import GroupRole


class ColumnRoles:
    """A column that is left out takes no role, whatever else names it."""

    def __init__(self, columns: Sequence[str], findings: Findings) -> None:
        self._own, self._findings = set(columns), findings
        self._columns = nameable = list(dict.fromkeys([*columns, *findings.other_columns]))
        self.ignored = findings.all_given("ignore_columns", nameable) or []
        findings.offer("ignore_columns", nameable, self.ignored)
        self.group = GroupRole(nameable, findings, self.ignored)
        taken = {*self.ignored, self.group.column}
        self.usable = [name for name in columns if name not in taken]

    def given_bag_column(self) -> str | None:
        name = self._findings.given("bag_column", self._columns)
        self.group.refuse_as("the bag id", [name])
        return name if name in self._own and name not in self.ignored else None

    def settle_bag_column(self, likely: Sequence[str], why: str) -> str:
        """What the user named, or else the only likely column. `why` explains the question."""
        chosen = self.given_bag_column()
        if chosen is None and len(likely) != 1:
            raise self._findings.question("bag_column", self.usable, why)
        chosen = likely[0] if chosen is None else chosen
        self._findings.offer("bag_column", self.usable, chosen)
        return chosen

    def stated_labels(self, marked: Callable[[], Sequence[str]] = tuple) -> list[str]:
        """The label columns that the user named, or else those that the file has `marked`.

        Empty only if neither names any, so a choice that leaves no label never leads to a guess.
        """
        given = self._findings.all_given("label_columns", self._columns)
        stated = marked() if given is None else given
        self._findings.labels_are_declared |= given is None and bool(stated)
        kept = [name for name in stated if name not in self.ignored]
        if kept or (given is None and not stated):
            return kept
        problem = "No label column is chosen, and a set needs at least one."
        if stated:
            problem = f"Every label column is left out by {option_name('ignore_columns')}."
        raise self._findings.question("label_columns", self.usable, problem)
