"""Commands quoted so that they can be pasted."""

import csv
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from io import StringIO

from miml_core.io.options import ReadOptions

_BARE = re.compile(r"[A-Za-z0-9_+=:,./-]+")
# What sh, cmd or PowerShell would still act on between double quotes.
_LIVE_IN_QUOTES = re.compile(r'[$`\\"!%“”„\n]')
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")


def as_command_word(word: str) -> str:
    """Put ./ before a file's name that the command would take for a flag."""
    is_flag = word[2:].partition("=")[0].replace("-", "_") in ReadOptions.__dataclass_fields__
    return f"./{word}" if word.startswith("-") and not is_flag else word


def reading_flags(options: Mapping[str, object]) -> list[str]:
    """Give the flags that make the command read files with these options."""
    flags = []
    for name, value in options.items():
        if isinstance(value, tuple):
            row = StringIO()
            csv.writer(row, lineterminator="").writerow(value)
            value = row.getvalue()
        if value is not None:
            flags.append(f"--{name.replace('_', '-')}={value}")
    return flags


def _line(words: Sequence[str], quote: Callable[[str], str]) -> str:
    return " ".join(
        word
        if _BARE.fullmatch(word)
        else quote(word)
        if _LIVE_IN_QUOTES.search(word)
        else f'"{word}"'
        for word in words
    )


def _powershell(word: str) -> str:
    return "'" + _POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", word) + "'"


def shell_lines(words: Sequence[str]) -> dict[str, str]:
    """Quote a command for each shell by its name, or under "" alone if one line suits them all."""
    posix, windows = _line(words, shlex.quote), _line(words, _powershell)
    if not any(map(_LIVE_IN_QUOTES.search, words)):
        return {"": posix}
    return {"macOS and Linux": posix, "Windows PowerShell": windows}
