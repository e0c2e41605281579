"""A study: a title, and views that are each a note and a command. Its file is TOML."""

import json
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from miml_core._runtime.errors import MIMLError

MOST_VIEWS, MOST_STUDY_BYTES = 50, 1_000_000


@dataclass(frozen=True)
class StudyView:
    """`command` has the words after "miml"."""

    note: str
    command: Sequence[str]


@dataclass(frozen=True)
class Study:
    title: str
    views: Sequence[StudyView]

    @classmethod
    def parse(cls, text: str, untitled: str = "A study") -> "Study":
        try:
            parsed = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise MIMLError(f"This is not TOML: {error}.") from error
        except (ValueError, RecursionError) as error:
            raise MIMLError(
                "This has a huge number or deep brackets. A study needs neither."
            ) from error
        found = _known(parsed, "The study", title=str, view=list)
        views = found.get("view", [])
        if not 0 < len(views) <= MOST_VIEWS:
            raise MIMLError(f"A study has 1 to {MOST_VIEWS} parts headed [[view]].")
        return cls(found.get("title", untitled), [_view(one, n) for n, one in enumerate(views, 1)])

    def as_toml(self) -> str:
        views = (
            f"\n[[view]]\nnote = {_quoted(one.note)}\n"
            f"command = {_quoted(shlex.join(one.command))}\n"
            for one in self.views
        )
        return f"title = {_quoted(self.title)}\n{''.join(views)}"


def _quoted(text: str) -> str:
    """TOML's strings are JSON's, but for one control character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _known(table: Any, where: str, **kinds: type) -> Mapping[str, Any]:
    if not isinstance(table, dict):
        raise MIMLError(f"{where} must be a part headed [[view]].")
    found = {key.lower(): value for key, value in table.items()}
    for key, value in found.items():
        if key not in kinds:
            raise MIMLError(f"{where} has {key!r}, but may only have {' and '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            form = "text in quotes" if kinds[key] is str else f"parts headed [[{key}]]"
            raise MIMLError(f"{where}: {key} must be {form}.")
    if len(found) < len(table):
        raise MIMLError(f"{where} has one key in two spellings: {', '.join(table)}.")
    return found


def _view(table: Any, number: int) -> StudyView:
    found = _known(table, f"View {number}", note=str, command=str)
    try:
        words = shlex.split(found.get("command", "").replace("\\\n", " "))
    except ValueError as error:
        raise MIMLError(f"View {number}: its command cannot be read. {error}.") from error
    if not (words := words[words[:1] == ["miml"] :]):
        raise MIMLError(f'View {number} needs a command, such as command = "sweep outfits".')
    return StudyView(found.get("note", ""), words)
