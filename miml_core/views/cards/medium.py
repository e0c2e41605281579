"""What every medium draws: a bag's card, the bag opened up or scored, and a matched pair."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from html import escape
from typing import NamedTuple

import numpy as np

from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets import Bags, Bools, Dataset, Floats, Indices
from miml_core.explain import Pair
from miml_core.views.cards import plots, thumbnails
from miml_core.views.cards.lights import Lights
from miml_core.views.charts import palette

_MOST_CHIPS, _MOST_OPENED = 6, 24


class OwnQuery(NamedTuple):
    """What a visitor may bring to find its neighbors: its noun, and its files' suffixes."""

    noun: str
    suffixes: tuple[str, ...]
    can_record: bool = False


class Medium:
    """A bag as plain vectors. Other media override what they can show better."""

    legend = (
        "This set has no pictures. A card plots the bag's instances in blue among the set's, "
        "along the two directions in which those vary most."
    )
    own_query: OwnQuery | None = None
    tile_ratio = 2.2
    """Width over height of a bag in the atlas."""
    card_width = 120
    """The least that a card needs, in pixels."""
    switch_width = 80
    """The same for an instance that is shown as a switch."""

    def __init__(self, data: Dataset, workspace: Workspace, pixels: int) -> None:
        self.data, self.workspace, self._pixels = data, workspace, pixels
        self.backdrop = data
        """The set among whose instances a bag is plotted."""

    @cached_property
    def _plot(self) -> plots.SetPlot:
        key = key_of("set plot", self.backdrop.digest)
        return self.workspace.cached(key, lambda: plots.SetPlot.of(self.backdrop))

    def chips(self, labels: Bools, shared_with: Bools | None = None) -> str:
        """Against `shared_with`, a shared label gets a tick and the others a dashed outline."""
        own = np.flatnonzero(labels).tolist()
        if shared_with is not None:
            own.sort(key=lambda label: not shared_with[label])
        chips = []
        for label in own[:_MOST_CHIPS]:
            look = "" if shared_with is None else "shared" if shared_with[label] else "other"
            name = escape(self.data.shown_labels[label])
            chips.append(
                f'<span class="chip {look}" style="--label:{palette.color(label)}" title="{name}">'
                f"{'✓ ' if look == 'shared' else ''}{name}</span>"
            )
        if len(own) > _MOST_CHIPS:
            chips.append(f"<small>+{len(own) - _MOST_CHIPS} more</small>")
        return f'<span class="chips">{"".join(chips) or "<small>no label</small>"}</span>'

    def verdict(self, bag: int, predicted: Bools, more: str = "") -> str:
        """Draw the labels that are predicted for a bag, and count the mistakes. `more` is HTML."""
        truth = self.data.labels[bag]
        wrong = f"{(predicted < truth).sum()} missed, {(predicted > truth).sum()} false"
        return (
            f'<div class="verdict"><small>Predicted:</small>{self.chips(predicted, truth)}'
            f"<small>({wrong})</small>{more}</div>"
        )

    def face(self, bag: int) -> str:
        return self._plot.bag(self.data.bags[bag])

    def lit(self, bag: int, lights: Lights) -> str:
        """Draw the bag's face, in which instances light up."""
        if self.data.media.sources is None:
            return self._plot.lit(self.data.bags[bag], lights)
        # Where they lie in the picture, text or sound is not known, so they are named.
        names = (f"<small {lights.spot([n], 'spot')}>no. {n + 1}</small>" for n in lights.lit_by)
        return (self.whole if lights.handle else self.face)(bag) + "".join(names)

    def whole(self, bag: int) -> str:
        """All that a person needs to label the bag."""
        return self.face(bag) + self.gist(bag)

    def gist(self, bag: int) -> str:
        """Some of a bag's values as HTML, where its face says too little to judge it by."""
        means = zip(self.data.feature_names[:3], self.data.bags[bag].mean(axis=0), strict=False)
        values = ", ".join(f"{escape(name[:20])} {mean:.3g}" for name, mean in means)
        return f"<small>{values}</small>" if self.legend else ""

    def tile_text(self, bag: int) -> str:
        """What the atlas writes on a bag, as plain text."""
        labels = np.compress(self.data.labels[bag], self.data.shown_labels)[:_MOST_CHIPS]
        return ", ".join(labels) or ("no label" if self.data.labelled[bag] else "unlabelled")

    def preview(self, bag: int) -> str:
        """What the atlas adds to a selected bag, whose tile is too small to hold it."""
        return ""

    def sheet(self, bags: Indices) -> thumbnails.Sheet | None:
        """The atlas's pictures of these bags, if there are any."""
        if self.tile_ratio != 1:
            return None
        key = key_of("sheet", self.data.digest, self.data.name, self.data.bag_ids, bags)
        return self.workspace.cached(
            key, lambda: thumbnails.sheet(bags.tolist(), self.tile_picture)
        )

    def tile_picture(self, bag: int) -> bytes:
        """What the atlas shows of a bag, in a medium whose tiles are square."""
        return (self.data.pictures or ())[bag]

    def card(
        self,
        bag: int,
        caption: str = "",
        shared_with: Bools | None = None,
        action: str = "",
        *,
        selected: bool = False,
        footer: str = "",
        face: str = "",
    ) -> str:
        """`caption`, `footer` and `face` are HTML. An `action` from `picks` makes it a button."""
        data = self.data
        chips = "<small>unlabelled</small>"
        if data.labelled[bag]:
            chips = self.chips(data.labels[bag], shared_with)
        if (given := data.by_model.get(data.bag_ids[bag])) is not None:
            chips = f"<small>by a model:</small>{self.chips(np.isin(data.label_names, given))}"
        html = (
            f'{face or self.face(bag)}<span class="caption">{id_tag(data.bag_ids[bag])}'
            f"<b>{caption}</b></span>{footer}{chips}"
        )
        if note := data.bag_notes.get(bag):
            html += f'<small class="note" title="{escape(note)}">⚠ {escape(note_tag(note))}</small>'
        return _card(html, action, "card selected" if selected else "card")

    def instance_face(self, bag: int, instance: int) -> str:
        return self._plot.bag(self.data.bags[bag], instance)

    def instance_card(self, bag: int, instance: int, caption: str, action: str = "") -> str:
        """`caption` is HTML."""
        face = self.instance_face(bag, instance)
        return _card(f'{face}<span class="caption start">{caption}</span>', action)

    def parts(
        self,
        bag: int,
        instances: Iterable[int],
        lights: Lights,
        switch: Callable[[int], str] | None,
    ) -> str:
        """Draw instances one by one, each perhaps with the HTML of its switch."""
        cards = []
        for instance in instances:
            tag = "button" if lights.handle else "div"
            cards.append(
                f'<div class="part"><{tag} {lights.spot([instance], "card")}>'
                f"{self.instance_face(bag, instance)}<b>{instance + 1}</b></{tag}>"
                f"{switch(instance) if switch else ''}</div>"
            )
        return f'<div class="parts scrolls">{grid(cards, self.switch_width)}</div>'

    def scored(self, bag: int, scores: Floats, strengths: Floats, color: str) -> str:
        """The bag with each instance lit by its strength, from 0 to 1."""
        return self._plot.scored(self.data.bags[bag], scores, strengths, color)

    def opened(self, bag: int) -> str:
        """Draw the bag beside its instances, each of which lights its place when pointed at."""
        data, cards = self.data, []
        instances, known = range(data.sizes[bag])[:_MOST_OPENED], data.instance_truth(bag)
        lights = Lights.of_each(instances, -1)
        for n in instances:
            names = "" if known is None else ", ".join(np.compress(known[n], data.shown_labels))
            card = self.instance_card(bag, n, f"<b>{n + 1}</b> {escape(names)}")
            cards.append(f"<div {lights.spot([n], 'part')}>{card}</div>")
        credit = data.bag_credits.get(data.bag_ids[bag])
        about = f"<small>By {escape(credit)}.</small>" if credit else ""
        return (
            f'<div class="stage"><div class="query">{self.card(bag, face=self.lit(bag, lights))}'
            f"{about}</div>{grid(cards, self.card_width)}</div>"
        )

    def matched(
        self, bags: Sequence[int], lights: Sequence[Lights], pairs: Sequence[Pair], mapped: Bags
    ) -> str:
        """Draw two bags, in which the two instances of one of the pairs are lit.

        `mapped` has the bags' instances where they were matched.
        """
        if self.data.media.sources is None:
            about = (
                "The first bag's instances are round, and the second's square. This is a flat "
                "view, so a pair may be farther apart than it looks."
            )
            return (
                f"{plots.matched(mapped, lights, pairs)}{self._names(bags)}<small>{about}</small>"
            )
        faces = map(self.lit, bags, lights)
        return row((self.card(bag, face=face) for bag, face in zip(bags, faces, strict=True)), 2)

    def _names(self, bags: Sequence[int]) -> str:
        """Give the ids and labels that go under a drawing of two bags."""
        return row((self.card(bag, face=" ") for bag in bags), 2)

    def enlarged(self, bags: tuple[int, int], pair: Pair) -> str:
        """Two instances side by side, if they have faces of their own."""
        faces = map(self.instance_face, bags, (pair.first, pair.second))
        cards = (f'<div class="card">{face}</div>' for face in faces)
        return "" if self.data.media.places is None else row(cards, 2)


def _card(html: str, action: str, look: str = "card") -> str:
    tag = "button" if action else "div"
    return f'<{tag} class="{look}" {action}>{html}</{tag}>'


def picks(choices: Mapping[str, object], *, scroll_to_top: bool = False) -> str:
    """Give the attributes that make an element put `choices` in the address when it is clicked."""
    return f'data-pick="{escape(json.dumps(choices))}"' + (" data-top" if scroll_to_top else "")


def switches(key: str, prefix: str, off: Sequence[int], count: int) -> str:
    """Give the attribute of an element that holds `count` switches, each with a data-switch number.

    A click stores under `key` the prefix and the numbers that are off. One always stays on.
    """
    about = {"key": key, "prefix": prefix, "off": list(off), "count": count}
    return f'data-switches="{escape(json.dumps(about))}"'


def case(parts: str, n_sides: int, n_shown: int, look: str = "") -> str:
    """Lay out a row of one bag beside some neighbors on each side."""
    return f'<div class="case {look}" style="--sides:{n_sides};--shown:{n_shown}fr">{parts}</div>'


def beside(query: str, sides: Mapping[str, str], n_shown: int) -> str:
    """Lay out a bag's card beside the HTML of each side, by its title."""
    columns = (
        f'<div class="stack" data-side="{escape(title)}">{html}</div>'
        for title, html in sides.items()
    )
    return case(query + "".join(columns), len(sides), n_shown)


def column_titles(first: str, sides: Iterable[str], n_shown: int, each: str) -> str:
    """Give the titles above such rows."""
    titles = [f"<h4>{escape(side)}: <small>{each}</small></h4>" for side in sides]
    return case(f"<h4>{first}</h4>{''.join(titles)}", len(titles), n_shown, "head")


def bar(start: float, end: float, color: str, text: str) -> str:
    """Give a figure's cell in a `ranking`, and one with a bar between two shares of its width."""
    place = f"left:{min(start, end):.1%};width:{abs(end - start):.1%};--label:{color}"
    return f'<td class="figure">{text}</td><td class="track"><i style="{place}"></i></td>'


def ranking(first: str, sides: Iterable[str], rows: Iterable[str]) -> str:
    """Make a short table that scrolls, with a name and then a `bar` for each side in a row."""
    head = "".join(f'<th colspan="2">{escape(side)}</th>' for side in sides)
    return (
        f'<div class="ranking" tabindex="0"><table class="answer chances">'
        f"<tr><th>{first}</th>{head}</tr>"
        f"{''.join(rows)}</table></div>"
    )


def note_tag(note: str) -> str:
    return note.strip().partition(" ")[0].strip(":,.").lower()[:20]


def id_tag(bag_id: str) -> str:
    """Cut from the left when it does not fit: file names differ at their end."""
    return f'<span class="id" title="{escape(bag_id)}"><bdi>#{escape(bag_id)}</bdi></span>'


def grid(cards: Iterable[str], least_width: int = 120) -> str:
    return f'<div class="grid" style="--least:{least_width}px">{"".join(cards)}</div>'


def row(cards: Iterable[str], columns: int, least_width: int = 62) -> str:
    """So many columns, or fewer where the cards would get too narrow."""
    sizes = f"--columns:{columns};--least:{least_width}px"
    return f'<div class="row" style="{sizes}">{"".join(cards)}</div>'
