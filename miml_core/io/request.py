"""What a reader is asked for. Here the user's options are weighed against our guesses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import BagGenerator
from miml_core.datasets.dataset import Dataset
from miml_core.io.guessing import Guess
from miml_core.io.iterables import only, unique
from miml_core.io.names import find, folded, keyword, listed, quoted
from miml_core.io.options import NO_GROUPS, OPTIONS, ReadOptions, option_name
from miml_core.io.report import FileError, offer, offered, question, warn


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
        if name is not None:
            name = _match(option, name, candidates)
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
        return only(unique(columns), chosen)

    def settle(self, option: str, guess: Guess, candidates: Sequence[str] = ()) -> str:
        """Return what the user named, or else the only likely candidate, or else ask.

        An option with fixed choices needs no `candidates`.
        """
        candidates = candidates or OPTIONS[option].get("choices", ())
        return self.given(option, candidates) or accept(option, guess, candidates)

    @contextmanager
    def guessing(self, *options: str) -> Iterator[None]:
        """Add to an error in the block which of these options were our guess, and what it was."""
        try:
            yield
        except FileError:
            raise
        except MIMLError as error:
            message = str(error)
            for choice in filter(None, map(offered, options)):
                names = [choice.value] if isinstance(choice.value, str) else choice.value
                if (
                    names
                    and getattr(self, choice.option) is None
                    and option_name(choice.option) not in message
                    # A column that is called what it is was no guess.
                    and not keyword(names[0]).startswith(("bag", "label"))
                ):
                    message += (
                        f" “{choice.title}” was guessed to be {listed(names, 4)}; if that is "
                        f"wrong, set {option_name(choice.option)}."
                    )
            raise MIMLError(message) from error


SAMPLE = ReadRequest(is_sample=True)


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
