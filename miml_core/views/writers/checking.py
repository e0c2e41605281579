"""Reading a saved web page's commands and figures, to compare them with new ones.

The figures are the very text that a reader sees, inside elements that have a `data-place`.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import zip_longest

from miml_core._runtime.errors import MIMLError

_WITHOUT_END = ("img", "br", "meta", "input", "link", "hr")


@dataclass
class ShownView:
    command: list[str]
    figures: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.views: list[ShownView] = []
        self.places: list[str | None] = [None]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if command := given.get("data-command"):
            self.views.append(ShownView(list(map(str, json.loads(command)))))
        if tag not in _WITHOUT_END:
            self.places.append(given.get("data-place", self.places[-1]))

    def handle_endtag(self, tag: str) -> None:
        if tag not in _WITHOUT_END and len(self.places) > 1:
            self.places.pop()

    def handle_data(self, data: str) -> None:
        if self.views and (place := self.places[-1]) and data.strip():
            self.views[-1].figures[place].append(" ".join(data.split()))


def shown_views(page: str) -> list[ShownView]:
    reader = _Reader()
    try:
        reader.feed(page)
    except (ValueError, TypeError, AssertionError) as error:
        raise MIMLError("This report is damaged: its commands cannot be read.") from error
    if not reader.views:
        raise MIMLError("This is no report of ours: it holds no view with its command.")
    return reader.views


def differences(saved: ShownView, new: ShownView) -> Iterator[str]:
    """Yield a line for each place of a saved view that differs, with the first text that does."""
    for place, texts in saved.figures.items():
        pairs = zip_longest(texts, new.figures.get(place, ()))
        for then, now in [pair for pair in pairs if pair[0] != pair[1]][:1]:
            yield f"{place}: {then or 'nothing'} in the report, {now or 'nothing'} now"
