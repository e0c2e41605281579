"""The record of a reading, which a page can show even after an error.

Guesses come here as values, and are settled against what the user has said.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from miml_core._runtime.errors import MIMLError
from miml_core.io.guessing import Guess
from miml_core.io.names import find, keyword, listed, quoted
from miml_core.io.options import OPTIONS, Choice, ReadOptions, option_name

if TYPE_CHECKING:
    from miml_core.datasets.dataset import Dataset

PREVIEW_ROWS = 10


class FileError(MIMLError):
    """An error whose message already names its file."""


@dataclass
class Findings:
    options: ReadOptions
    choices: dict[str, Choice] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    preview: tuple[Sequence[str], Sequence[Sequence[str]]] | None = None
    """A header and some rows."""
    previewed: str = ""
    """The file that those are from."""
    like: "Dataset | None" = None
    """The set that is to label these bags."""
    other_columns: Sequence[str] = ()
    """Those of tables that are read together, which an option may name while any is read."""
    labels_are_declared: bool = False
    is_our_export: bool = False
    _file: str = ""

    @contextmanager
    def about(self, file: str) -> Iterator[None]:
        """Errors and notices within the block name this file."""
        outer, self._file = self._file, file
        try:
            yield
        except FileError:
            raise
        except MIMLError as error:
            raise FileError(self._named(str(error))) from error
        finally:
            self._file = outer

    @contextmanager
    def guessing(self, *options: str) -> Iterator[None]:
        """An error within the block says which of these were our guess, and what it was."""
        try:
            yield
        except FileError:
            raise
        except MIMLError as error:
            guesses = [
                f"“{OPTIONS[option]['title']}” was guessed to be "
                f"{listed([value] if isinstance(value, str) else value, 4)}; if that is wrong, set "
                f"{option_name(option)}."
                for option in options
                if (value := option in self.choices and self.choices[option].value)
                and getattr(self.options, option) is None
                and option_name(option) not in str(error)
                # A column that is called what it is was no guess.
                and not keyword(value[0] if isinstance(value, tuple) else value).startswith(
                    ("bag", "label")
                )
            ]
            raise MIMLError(" ".join([str(error), *guesses])) from error

    def advice(self, *options: str) -> str:
        """A sentence on those of these options that apply to the files at hand."""
        named = " or ".join(option_name(option) for option in options if option in self.choices)
        return f" If that is wrong, set {named}." if named else ""

    def with_first_rows(self, message: str) -> str:
        """Add to a table's refusal how its first three rows were split."""
        if self.preview is None or not message.startswith(f"{self.previewed}:"):
            return message
        header, rows = self.preview
        rows = (
            rows
            if header[0] == "column 1" and header[-1].startswith("column ")
            else [header, *rows]
        )
        shown = (f"[{listed([cell[:24] for cell in cells], 8)}]" for cells in rows[:3])
        return f"{message} Its first rows, as we split them: {' '.join(shown)}"

    def _named(self, message: str) -> str:
        return " ".join(f"{self._file}: {message}".split())

    def notice(self, *messages: str) -> None:
        self.notices += [self._named(message) for message in messages if message]

    def offer(self, option: str, candidates: Iterable[str], value: Any) -> None:
        multiple = OPTIONS[option]["multiple"]
        value = tuple(value) if multiple and value is not None else value
        self.choices[option] = Choice(
            option, OPTIONS[option]["title"], tuple(candidates), value, multiple
        )

    def question(self, option: str, candidates: Sequence[str], problem: str) -> MIMLError:
        """Leave a role open, and return the error that says how to settle it."""
        self.offer(option, candidates, None)
        offered = f"; choose from {listed(candidates)}" if candidates else " differently"
        return MIMLError(f"{problem} Set {option_name(option)}{offered}.")

    def given(self, option: str, candidates: Sequence[str]) -> str | None:
        """The candidate that the user named, if they named one."""
        name = getattr(self.options, option)
        return None if name is None else self._match(option, name, candidates)

    def all_given(self, option: str, candidates: Sequence[str]) -> list[str] | None:
        """The candidates that the user named, one by one or joined by commas."""
        names = getattr(self.options, option)
        if names is None:
            return None
        known = set(candidates)
        parts = [part for name in names for part in ([name] if name in known else name.split(","))]
        chosen = {
            part if part in known else self._match(option, part, candidates)
            for part in parts
            if part
        }
        return [name for name in candidates if name in chosen]

    def _match(self, option: str, name: str, candidates: Sequence[str]) -> str:
        match = find(name, candidates)
        if match is None:
            raise self.question(option, candidates, f"There is no {quoted(name)}.")
        self.offer(option, candidates, [match] if option.endswith("columns") else match)
        return match

    def settle(self, option: str, candidates: Sequence[str], guess: Guess) -> str:
        """What the user named, or else the guess's only likely candidate."""
        chosen = self.given(option, candidates)
        if chosen is None and len(guess.likely) != 1:
            raise self.question(option, candidates, guess.problem)
        if chosen is None:
            [chosen] = guess.likely
            self.notice(guess.notice)
        self.offer(option, candidates, chosen)
        return chosen
