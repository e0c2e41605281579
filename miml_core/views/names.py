"""Users' names, made fit for a chart or a list of options."""

import html
from collections import Counter
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import TypeVar

T = TypeVar("T")
_LONGEST_TICK, _START_KEPT = 44, 6


def chart_text(text: str) -> str:
    return html.escape(text, quote=False)


def tick_text(text: str) -> str:
    """Cut a text so that it fits an axis."""
    return chart_text(text if len(text) <= _LONGEST_TICK else f"{text[: _LONGEST_TICK - 1]}…")


def are_named(features: Sequence[str]) -> bool:
    """Tell whether features have names that say something, unlike "DINOv2 1", "DINOv2 2"."""
    return len(features) == 1 or len({name.rstrip("0123456789") for name in features}) > 1


def numbered_apart(titles: Mapping[T, str]) -> dict[T, str]:
    """Number the titles that are equal, which a widget would take for one option."""
    uses, seen, apart = Counter(titles.values()), Counter[str](), {}
    for key, title in titles.items():
        seen[title] += 1
        apart[key] = f"{title} ({seen[title]})" if uses[title] > 1 else title
    return apart


def told_apart(names: Sequence[str], longest: int) -> list[str]:
    """Cut long names to their start and the part where they leave their closest twin."""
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
