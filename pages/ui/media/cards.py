"""Bags as HTML cards: a picture or a heat strip, a caption, and labels."""

from collections.abc import Iterable
from functools import cached_property
from html import escape

import numpy as np

from miml_core.datasets import Bools, Dataset, Floats, open_picture, patch
from pages.ui import palette
from pages.ui.media import thumbnails

_MOST_CHIPS = 6
_TYPICAL_BAGS = 300
NO_PICTURES = (
    "This set has no pictures. A card has a row for each instance and a column for each feature: "
    "orange above the set's mean, blue below."
)


class Cards:
    def __init__(self, data: Dataset, pixels: int = thumbnails.LARGE) -> None:
        self.data, self._pixels = data, pixels

    @cached_property
    def _typical(self) -> tuple[Floats, Floats]:
        some = np.concatenate(self.data.bags[:: max(1, len(self.data) // _TYPICAL_BAGS)])
        spread = some.std(axis=0)
        return some.mean(axis=0), np.where(spread > 0, spread, 1.0)

    @cached_property
    def _shape(self) -> str:
        square = self.data.pictures and thumbnails.thumbnail(self.data.pictures[0])[1] == 1
        return "square" if square else "wide"

    def chips(self, labels: Bools, shared_with: Bools | None = None) -> str:
        """Against `shared_with`, a shared label gets a tick and the others a dashed outline."""
        own = np.flatnonzero(labels).tolist()
        if shared_with is not None:
            own.sort(key=lambda label: not shared_with[label])
        chips = []
        for label in own[:_MOST_CHIPS]:
            look = "" if shared_with is None else "shared" if shared_with[label] else "other"
            name = escape(self.data.label_names[label])
            chips.append(
                f'<span class="chip {look}" style="--label:{palette.color(label)}" title="{name}">'
                f"{'✓ ' if look == 'shared' else ''}{name}</span>"
            )
        if len(own) > _MOST_CHIPS:
            chips.append(f"<small>+{len(own) - _MOST_CHIPS} more</small>")
        return f'<span class="chips">{"".join(chips) or "<small>no label</small>"}</span>'

    def picture(self, picture: bytes, alt: str) -> str:
        source = thumbnails.thumbnail(picture, self._pixels)[0]
        return f'<img class="{self._shape}" src="{source}" decoding="async" alt="{escape(alt)}">'

    def face(self, bag: int) -> str:
        data = self.data
        if data.pictures is not None:
            return self.picture(data.pictures[bag], f"Bag {data.bag_ids[bag]}")
        deviations = (data.bags[bag] - self._typical[0]) / self._typical[1]
        highest = np.argsort(-deviations.mean(axis=0))[:2]
        names = escape(", ".join(data.feature_names[feature] for feature in highest))
        size = len(deviations)
        return (
            f'<img class="strip" src="{thumbnails.heat_strip(deviations)}" alt="Feature values">'
            f"<small>{size:,} instance{'s' * (size > 1)}; highest: {names}</small>"
        )

    def card(
        self,
        bag: int,
        caption: str = "",
        shared_with: Bools | None = None,
        action: str = "",
        *,
        selected: bool = False,
        footer: str = "",
    ) -> str:
        """`caption` and `footer` are HTML. An `action` from `markup.picks` makes it a button."""
        data = self.data
        note = data.bag_notes.get(bag)
        warning = f'<small class="note" title="{escape(note)}">⚠ mismatched</small>' if note else ""
        tag = "button" if action else "div"
        return (
            f'<{tag} class="card{" selected" * selected}" {action}>{self.face(bag)}'
            f'<span class="caption">{id_tag(data.bag_ids[bag])}'
            f"<b>{caption}</b></span>{footer}{self.chips(data.labels[bag], shared_with)}"
            f"{warning}</{tag}>"
        )

    def patch(self, bag: int, instance: int, caption: str) -> str:
        """One instance cut out of its picture. `caption` is HTML."""
        data = self.data
        if data.pictures is None or data.regions is None:
            raise ValueError("Only a set with pictures and regions has patches.")
        part = patch(open_picture(data.pictures[bag]), data.regions[bag], instance)
        return (
            f'<div class="card"><img class="square" src="{thumbnails.address(part)}" '
            f'alt="Instance {instance + 1} of bag {escape(data.bag_ids[bag])}">'
            f'<span class="caption start">{caption}</span></div>'
        )


def id_tag(bag_id: str) -> str:
    """Cut from the left when it does not fit: file names differ at their end."""
    return f'<span class="id" title="{escape(bag_id)}"><bdi>#{escape(bag_id)}</bdi></span>'


def grid(cards: Iterable[str], least_width: int = 120) -> str:
    return f'<div class="grid" style="--least:{least_width}px">{"".join(cards)}</div>'


def row(cards: Iterable[str], columns: int) -> str:
    return f'<div class="row" style="--columns:{columns}">{"".join(cards)}</div>'
