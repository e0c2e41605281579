"""What a reader is asked for. Here the user's options are weighed against our guesses."""

from collections.abc import Sequence
from dataclasses import dataclass

from miml_core.datasets.choices import BagGenerator
from miml_core.datasets.dataset import Dataset
from miml_core.io.guessing import Guess
from miml_core.io.iterables import only, unique
from miml_core.io.names import find, folded, quoted
from miml_core.io.options import NO_GROUPS, OPTIONS, ReadOptions
from miml_core.io.report import offer, question, warn


@dataclass(frozen=True)
class ReadRequest(ReadOptions):
    """The user's options, and the circumstances of the reading.

    Attributes
    ----------
    like
        The set that is to label these bags.
    other_columns
        The columns of tables that are read together, which an option may name while any is read.
    is_sample
        Whether a table's first rows are enough.
    is_preview
        Whether photos get color features unless a generator is named, which needs no model.
    """

    like: Dataset | None = None
    other_columns: Sequence[str] = ()
    is_sample: bool = False
    is_preview: bool = False

    @property
    def wanted_generator(self) -> BagGenerator | None:
        return (self.like and self.like.generator) or self.generator

    @property
    def wants_no_groups(self) -> bool:
        return folded(self.group_column or "") == NO_GROUPS

    def given(self, option: str, candidates: Sequence[str]) -> str | None:
        """Return the candidate that the user named, if they named one."""
        name = getattr(self, option)
        name = name if name is None else _match(option, name, candidates)
        offer(option, candidates, name)
        return name

    def given_columns(self, option: str, columns: Sequence[str]) -> list[str]:
        """List the columns that the user named, one by one or joined by commas."""
        known = {*columns}
        chosen = {
            part if part in known else _match(option, part, columns)
            for name in getattr(self, option) or ()
            for part in ([name] if name in known else name.split(","))
            if part
        }
        offer(option, columns, only(columns, chosen))
        return only(unique(columns), chosen)

    def settle(self, option: str, guess: Guess, candidates: Sequence[str] = ()) -> str:
        """Return what the user named, or else the only likely candidate, or else ask.

        An option with fixed choices needs no `candidates`.
        """
        candidates = candidates or OPTIONS[option]["choices"]
        return self.given(option, candidates) or accept(option, guess, candidates)


def accept(option: str, guess: Guess, candidates: Sequence[str]) -> str:
    """Return the only likely answer of a guess. If it has none or several, ask."""
    if len(guess.likely) != 1:
        raise question(option, candidates, guess.problem)
    warn(guess.notice)
    offer(option, [*candidates, *guess.likely], guess.likely[0])
    return guess.likely[0]


def _match(option: str, name: str, candidates: Sequence[str]) -> str:
    match = find(name, candidates)
    if match is None:
        raise question(option, candidates, f"There is no {quoted(name)}.")
    return match
