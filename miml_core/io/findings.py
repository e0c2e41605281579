"""What a reader has understood so far, kept so that a page can ask even after an error."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from miml_core._runtime.errors import MIMLError
from miml_core.io.options import Choice, ReadOptions

if TYPE_CHECKING:
    from miml_core.datasets.dataset import Dataset

PREVIEW_ROWS = 10
_TITLES = {
    "bag_column": "Bag id column",
    "label_columns": "Label columns",
    "text_columns": "Text columns",
    "group_column": "Group column",
    "ignore_columns": "Columns to leave out",
    "separator": "Cell separator",
    "decimal": "Decimal mark",
    "label_separator": "Separator of label names",
    "sheet": "Sheet",
    "bags_variable": "Variable with the bags",
    "labels_variable": "Variable with the labels",
    "instances_in": "A bag's instances are its",
    "labels_in": "The labels are the matrix's",
    "data_file": "File to read",
    "test_file": "File with the test bags",
    "label_file": "File with the labels",
    "generator": "Bag generator",
    "missing": "Instances with missing values",
    "unknown_labels": "Label cells that mean unknown",
    "unlisted": "Bags that the labels do not list",
    "single_label": "A single label",
}


class FileError(MIMLError):
    """An error whose message already names its file."""


@dataclass
class Findings:
    options: ReadOptions
    choices: dict[str, Choice] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    preview: tuple[Sequence[str], Sequence[Sequence[str]]] | None = None
    """A header and some rows."""
    like: "Dataset | None" = None
    """The set that is to label these bags."""
    other_columns: Sequence[str] = ()
    """Those of tables that are read together, which an option may name while any is read."""
    labels_are_declared: bool = False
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
                f"“{_TITLES[option]}” was guessed to be "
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

    def _named(self, message: str) -> str:
        return " ".join(f"{self._file}: {message}".split())

    def notice(self, message: str) -> None:
        self.notices.append(self._named(message))

    def offer(self, option: str, candidates: Iterable[str], value: Any) -> None:
        multiple = ReadOptions.__dataclass_fields__[option].metadata["multiple"]
        value = tuple(value) if multiple and value is not None else value
        self.choices[option] = Choice(option, _TITLES[option], tuple(candidates), value, multiple)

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

    def settle(
        self, option: str, candidates: Sequence[str], likely: Sequence[str], why: str
    ) -> str:
        """What the user named, or else the only likely candidate. `why` explains the question."""
        chosen = self.given(option, candidates)
        if chosen is None and len(likely) != 1:
            raise self.question(option, candidates, why)
        chosen = likely[0] if chosen is None else chosen
        self.offer(option, candidates, chosen)
        return chosen


def option_name(option: str) -> str:
    return f"{option} (--{option.replace('_', '-')})"


def folded(name: str) -> str:
    """A name without the differences that people do not mean: case, spacing, Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def keyword(name: str) -> str:
    """A name reduced to its letters and digits, to compare with the customary ones."""
    return re.sub(r"[\W_]+", "", folded(name))


def nearly_alike(names: Iterable[str]) -> list[str]:
    """Those of some distinct names that may be one name typed in two ways."""
    plain = {name: _as_meant(name) for name in names}
    spellings: dict[str, list[str]] = {
        key: [] for key, n in Counter(plain.values()).items() if n > 1
    }
    for name, key in plain.items():
        if key in spellings:
            spellings[key].append(name)
    return [name for forms in spellings.values() for name in forms]


def _as_meant(name: str) -> str:
    plain = folded(unicodedata.normalize("NFKC", name)).removesuffix(".0")
    return plain.lstrip("0").rstrip(".,;:!? ")


def finder(candidates: Sequence[str]) -> Callable[[str], str | None]:
    """Looks a name up as it is, or else `folded` if that leaves one candidate."""
    exact, alike = set(candidates), defaultdict(list)
    for candidate in candidates:
        alike[folded(candidate)].append(candidate)

    def look_up(name: str) -> str | None:
        found = [name] if name in exact else alike.get(folded(name), [])
        return found[0] if len(found) == 1 else None

    return look_up


def find(name: str, candidates: Sequence[str]) -> str | None:
    return name if name in candidates else finder(candidates)(name)


def quoted(text: object) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= 60 else f"{shown[:28]}…{shown[-28:]}")


def listed(names: Sequence[str], most: int = 12) -> str:
    """The ends of a long list: a table's labels are usually its last columns."""
    if len(names) <= most:
        return ", ".join(map(quoted, names))
    return f"{listed(names[: most // 2])} … {listed(names[-most // 2 :])} ({len(names):,} in all)"
