"""Keeping users' text plain where Markdown or Plotly's HTML would read something into it."""

import html
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from os.path import commonprefix
from typing import TypeVar

from miml_core.io import OPTIONS, option_name

T = TypeVar("T")
_HARMLESS_WORD = re.compile(r"(?!www\.)(?:[^\W_]|[.,;%()'\"=/×±…’“”★↑↓+]|-(?!-))*:?", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d[).,]?")
_LONGEST_TICK, _START_KEPT = 44, 6


def plain(text: str) -> str:
    """Markdown that shows `text` as it is.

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


def chart_text(text: str) -> str:
    return html.escape(text, quote=False)


def tick_text(text: str) -> str:
    """Short enough for an axis."""
    return chart_text(text if len(text) <= _LONGEST_TICK else f"{text[: _LONGEST_TICK - 1]}…")


def numbered_apart(titles: Mapping[T, str]) -> dict[T, str]:
    """Number the titles that are equal, which a widget would take for one option."""
    uses, seen, apart = Counter(titles.values()), Counter[str](), {}
    for key, title in titles.items():
        seen[title] += 1
        apart[key] = f"{title} ({seen[title]})" if uses[title] > 1 else title
    return apart


def told_apart(names: Sequence[str], longest: int) -> list[str]:
    """Long names are cut down to their start and the part where they leave their closest twin."""
    short = []
    for place, name in enumerate(names):
        others = [*names[:place], *names[place + 1 :]]
        starts = (commonprefix([name, other]) for other in others)  # noqa: RUF071
        shared = max(map(len, starts), default=0)
        if len(name) <= longest:
            short.append(name)
        elif shared < longest - 4:
            short.append(f"{name[: longest - 1]}…")
        else:
            kept = longest - _START_KEPT - 2
            start = min(shared - kept // 3, len(name) - kept - 1)
            end = (
                name[start:] if len(name) - start <= kept + 1 else f"{name[start : start + kept]}…"
            )
            short.append(f"{name[:_START_KEPT]}…{end}")
    # Names that differ in several places may still come out alike.
    return list(numbered_apart(dict(enumerate(short))).values())


def with_controls(message: str, at_hand: Collection[str] = ()) -> str:
    """Name the upload's controls, where the library names its options and the command's flags."""
    for option, about in OPTIONS.items():
        where = "below" if option in at_hand else "at the upload"
        message = message.replace(option_name(option), f"“{about['title']}” {where}")
    return plain(message)
