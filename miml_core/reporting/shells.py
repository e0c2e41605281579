"""Commands quoted so that they can be pasted."""

import re
import shlex
from collections.abc import Callable, Sequence

from miml_core.io.options import ReadOptions

_BARE = re.compile(r"[A-Za-z0-9_+=:,./-]+")
# What sh, cmd or PowerShell would still act on between double quotes.
_LIVE_IN_QUOTES = re.compile(r'[$`\\"!%“”„\n]')
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")


def as_command_word(word: str) -> str:
    """Put ./ before a file's name that the command would take for a flag."""
    is_flag = word[2:].partition("=")[0].replace("-", "_") in ReadOptions.__dataclass_fields__
    return f"./{word}" if word.startswith("-") and not is_flag else word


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


def shell_lines(commands: Sequence[Sequence[str]]) -> dict[str, str]:
    """The commands by the shell that they are for; under "" alone if they suit every shell."""
    posix, windows = (
        "\n".join(_line(words, quote) for words in commands) for quote in (shlex.quote, _powershell)
    )
    if not any(_LIVE_IN_QUOTES.search(word) for words in commands for word in words):
        return {"": posix}
    return {"macOS and Linux": posix, "Windows PowerShell": windows}
