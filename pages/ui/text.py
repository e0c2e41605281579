"""Keeping users' text plain where Markdown would read something into it."""

import os
import re
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import gettempdir

from miml_core._runtime.files import data_dir, project_root, typed_path
from miml_core.io import OPTIONS, option_name

_HARMLESS_WORD = re.compile(
    r"(?!www\.)(?:[^\W_]|[.,;?%()'\"=/×±…’“”★↑↓+]|-(?!-))*:?", re.IGNORECASE
)
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d[).,]?")


def plain(text: str) -> str:
    """Give Markdown that shows `text` as it is, but for the server's own paths.

    Backslashes do not stop Streamlit from making links, icons and arrows; code spans do.
    """
    text = _without_our_folders(text)
    words = [
        word if _HARMLESS_WORD.fullmatch(word) or _TIME_OF_DAY.fullmatch(word) else _code(word)
        for word in text.split()
    ]
    # At the start of a line, these would make a list.
    return " ".join(_code(w) if place == 0 and w in "+-" else w for place, w in enumerate(words))


def _without_our_folders(text: str) -> str:
    """Name the server's folders, and its mirror, by what they are and not by where."""
    if "/" not in text and os.sep not in text:
        return text
    mirror = os.environ.get("MIML_MIRROR", "")
    names = {
        mirror.rstrip("/"): "$MIML_MIRROR",
        str(typed_path(mirror)): "$MIML_MIRROR",
        str(data_dir()): "$MIML_DATA_DIR",
    }
    others = project_root(), Path.cwd(), Path.home(), sys.prefix, gettempdir()
    names = dict.fromkeys(map(str, others), "…") | names
    for folder in sorted(names, key=len, reverse=True):
        if len(folder) > 1:
            text = re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w-])", names[folder], text)
    return text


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
