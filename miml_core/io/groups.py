"""Which column says what belongs together, such as the bags of one patient. For every format."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.findings import (
    Findings,
    folded,
    keyword,
    listed,
    nearly_alike,
    option_name,
    quoted,
)
from miml_core.io.options import NO_GROUPS

OPTION = "group_column"
# Where a file has several, the earlier word wins.
_WORDS = ("group", "patient", "subject", "participant", "donor", "speaker", "site")
_NAME = re.compile(rf"(?:id)?({'|'.join(_WORDS)})s?(?:ids?|no|nr|num|number|code|names?)?")


def named_like_groups(names: Sequence[str]) -> list[str]:
    """The names such as `patient` or `Site ID`, the likeliest first."""
    words = {name: match[1] for name in names if (match := _NAME.fullmatch(keyword(name)))}
    return sorted(words, key=lambda name: _WORDS.index(words[name]))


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
        named = findings.given(OPTION, columns) if is_named else None
        self.column = None if named in ignored else named
        self._offer()

    def _offer(self) -> None:
        self._findings.offer(OPTION, self._candidates, self.column or NO_GROUPS)

    def refuse_as(self, role: str, columns: Collection[str | None]) -> None:
        if self.column is not None and self.column in columns:
            raise MIMLError(
                f"{quoted(self.column)} cannot be both the group and {role}. "
                f"Set {option_name(OPTION)} differently."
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
            f"not as a feature. If that is wrong, set {option_name(OPTION)} to "
            f"{listed(others) if others else 'another column'} or to {NO_GROUPS}."
        )


def checked_groups(data: Dataset, findings: Findings) -> Dataset:
    """No format may pass over the option in silence, or split a group over a typing slip."""
    if wants_no_groups(findings):
        return data if data.groups is None else replace(data, groups=None)
    named = findings.options.group_column
    is_ignored = folded(named or "") in map(folded, findings.options.ignore_columns or ())
    if named is not None and data.groups is None and not is_ignored:
        raise MIMLError(
            f"There is no table with a column {quoted(named)} to take the groups from. Add one, "
            f"or omit {option_name(OPTION)}."
        )
    if alike := nearly_alike(dict.fromkeys(data.groups or ())):
        findings.notice(
            f"The groups {listed(alike)} are nearly alike, and are read as different groups. "
            "Spell them the same if they are one."
        )
    return data
