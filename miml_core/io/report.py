"""What a reading tells its user besides the set: notices, choices to correct, and the first rows.

Readers take a frozen request and return values. On the way they `warn`, as pandas' readers do, and
whoever called them collects that by `recording`. Python's own warnings cannot serve here, since
their filters belong to the process, and the server reads in threads. Nothing that is recorded
changes what is read; at most it changes the advice in a message.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.iterables import unique
from miml_core.io.names import listed
from miml_core.io.options import OPTIONS, option_name

PREVIEW_ROWS = 10


class Choice(NamedTuple):
    """What the user may set an option to. `value` is what was understood, if anything was."""

    candidates: Sequence[str]
    value: Iterable[str] | None


@dataclass(eq=False)
class ReadReport:
    """What a reading has told, and in the end its set or its error.

    Attributes
    ----------
    preview, previewed
        Some rows to show, and their file's name if they are the start of a table.
    file
        The one that is being read.
    """

    dataset: Dataset | None = None
    error: str | None = None
    notices: list[str] = field(default_factory=list)
    choices: dict[str, Choice] = field(default_factory=dict)
    preview: pd.DataFrame | None = None
    previewed: str = ""
    file: str = ""


class FileError(MIMLError):
    """An error whose message already names its file."""


_current: ContextVar[ReadReport] = ContextVar("recording")


@contextmanager
def recording() -> Iterator[ReadReport]:
    """Collect what the readers in the block tell. An outer recording gets none of it."""
    token = _current.set(ReadReport())
    try:
        yield _current.get()
    finally:
        _current.reset(token)


@contextmanager
def about(file: str) -> Iterator[None]:
    """Name this file in the errors and notices of the block."""
    told = _current.get()
    outer = told.file
    told.file = file
    try:
        yield
    except FileError:
        raise
    except MIMLError as error:
        raise FileError(_with_file(str(error))) from error
    finally:
        told.file = outer


def _with_file(message: str) -> str:
    return " ".join(f"{_current.get().file}: {message}".split())


def warn(message: str) -> None:
    """Record a notice, unless it is empty or has been given before."""
    notices = _current.get().notices
    if message and _with_file(message) not in notices:
        notices.append(_with_file(message))


def show(header: Sequence[str], rows: Sequence[Sequence[str]], table: str = "") -> None:
    """Record the rows to show, in place of any before."""
    told = _current.get()
    told.preview = pd.DataFrame(rows, columns=header, dtype=object)
    told.previewed = table


def offer(option: str, candidates: Iterable[str], value: Iterable[str] | None = None) -> None:
    """Record an option that the user may correct, with the name or names that were understood.

    An option applies to all files, so offers add up. Without a `value`, an earlier one stands.
    """
    before = offered(option) or Choice((), None)
    if value is None:
        value = before.value
    elif OPTIONS[option]["multiple"]:
        value = tuple(unique([*(before.value or ()), *value]))
    if candidates := unique([*before.candidates, *candidates]):
        _current.get().choices[option] = Choice(candidates, value)


def offered(option: str) -> Choice | None:
    """Return what has been offered for an option. It is None if no file at hand has use for it."""
    return _current.get().choices.get(option)


def question(option: str, candidates: Sequence[str], problem: str) -> MIMLError:
    """Offer an option without a value, and return the error that asks for one."""
    offer(option, candidates, "")
    answers = f"; choose from {listed(candidates)}" if candidates else " differently"
    return MIMLError(f"{problem} Set {option_name(option)}{answers}.")


def advice(*options: str) -> str:
    """Word a sentence on those of these options that apply to the files at hand."""
    names = " or ".join(map(option_name, filter(offered, options)))
    return f" If that is wrong, set {names}." if names else ""
