"""Keeping users' text plain where Markdown would read something into it."""

import re
from collections.abc import Collection

from miml_core.io import OPTIONS, option_name

_HARMLESS_WORD = re.compile(r"(?!www\.)(?:[^\W_]|[.,;%()'\"=/×±…’“”★↑↓+]|-(?!-))*:?", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d[).,]?")


def plain(text: str) -> str:
    """Give Markdown that shows `text` as it is.

    Backslashes do not stop Streamlit from making links, icons and arrows; code spans do.
    """
    words = [
        word if _HARMLESS_WORD.fullmatch(word) or _TIME_OF_DAY.fullmatch(word) else _code(word)
        for word in text.split()
    ]
    # At the start of a line, these would make a list.
    return " ".join(_code(w) if place == 0 and w in "+-" else w for place, w in enumerate(words))


def _code(word: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    # Streamlit rewrites its icon syntax before it parses, even inside code.
    return f"{fence} {word.replace(':material/', ':material' + chr(0x2060) + '/')} {fence}"


def with_controls(message: str, at_hand: Collection[str] = ()) -> str:
    """Name the upload's controls, where the library names its options and the command's flags."""
    for option, about in OPTIONS.items():
        where = "below" if option in at_hand else "at the upload"
        message = message.replace(option_name(option), f"“{about['title']}” {where}")
    return plain(message)
