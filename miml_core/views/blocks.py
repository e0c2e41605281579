"""The blocks that a view is made of. All their text is plain, except the HTML of cards."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Choices = Mapping[str, object]
"""Changes to a page's address. None forgets a choice."""


@dataclass(frozen=True)
class Heading:
    title: str
    caption: str = ""


@dataclass(frozen=True)
class Text:
    """Some sentences, after a bold `lead`. Without any text, nothing is shown.

    A text with a `place` is one that `miml report --check` compares, under that name. On a page,
    an `action` is a button's title and what a click chooses.
    """

    text: str
    tone: Literal["caption", "caution", "finding", "success", "info", "warning"] = "caption"
    place: str = ""
    lead: str = ""
    action: tuple[str, Choices] | None = None

    def __str__(self) -> str:
        return sentences(self.lead, self.text)


@dataclass(frozen=True)
class Table:
    """A table whose cells are already as a reader is to see them.

    Attributes
    ----------
    keys : int
        How many of the first columns name a row.
    terms : sequence of str
        The glossary's term for each column, where users have named those. The last is repeated.
    is_checked : bool
        False for times, which no second run repeats.
    is_folded : bool
        Whether it is for reference: a web page shows it on a click, and a page leaves it out.
    is_cut : bool
        Whether a terminal gets only its first rows.
    has_total : bool
        Whether its last row sums up the others.
    for_paper : callable, optional
        Makes the table that stands for this one in LaTeX.
    """

    frame: pd.DataFrame
    title: str
    caption: str = ""
    keys: int = 1
    terms: Sequence[str] = ()
    is_checked: bool = True
    is_folded: bool = False
    is_cut: bool = False
    has_total: bool = False
    for_paper: Callable[[], "Table"] | None = None


@dataclass(frozen=True)
class Chart:
    """A figure, which is made only where one can be shown. `key` is unique in its view."""

    key: str
    alt: str
    make: Callable[[], "Figure"]
    caption: str = ""


@dataclass(frozen=True)
class Cards:
    """HTML that shows bags, in which all users' text is escaped.

    A page draws neighboring cards with one `key` as one element. A terminal prints `instead`. In
    a web page, which has no server to ask, a click on the `invitation` opens `more`.
    """

    key: str
    make: Callable[[], str]
    caption: str = ""
    place: str = ""
    instead: Callable[[], "Block"] | None = None
    more: Callable[[], Iterable["Block"]] | None = None
    invitation: str = ""


@dataclass(frozen=True)
class Map:
    """The atlas, as the JSON that atlas.js needs to draw it."""

    drawing: dict[str, object]
    caption: str


Block = Heading | Text | Table | Chart | Cards | Map


def sentences(*parts: str | None) -> str:
    """Join those of the parts that are not empty."""
    return " ".join(filter(None, parts))


def page_of(page: int, count: int, size: int) -> slice:
    """Give the items of a page, from 0. One past the end shows the last."""
    start = size * min(page, max(0, count - 1) // size)
    return slice(start, min(count, start + size))
