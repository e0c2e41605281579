"""Keeping users' text plain where Markdown or Plotly's HTML would read something into it."""

import html
import re

_HARMLESS_WORD = re.compile(r"(?!www\.)(?:[^\W_]|[.,;%()'\"=/×±…’“”★↑↓+]|-(?!-))*:?", re.IGNORECASE)
_LONGEST_TICK = 44


def plain(text: str) -> str:
    """Markdown that shows `text` as it is.

    Backslashes do not stop Streamlit from making links, icons and arrows; code spans do.
    """
    words = [word if _HARMLESS_WORD.fullmatch(word) else _code(word) for word in text.split()]
    # At the start of a line, these would make a list.
    return " ".join(_code(w) if place == 0 and w in "+-" else w for place, w in enumerate(words))


def _code(word: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    # Streamlit rewrites its icon syntax before it parses, even inside code.
    return f"{fence} {word.replace(':material/', ':material' + chr(0x2060) + '/')} {fence}"


def chart_text(text: str) -> str:
    return html.escape(text, quote=False)


def tick_text(text: str) -> str:
    """Short enough for an axis."""
    return chart_text(text if len(text) <= _LONGEST_TICK else f"{text[: _LONGEST_TICK - 1]}…")
