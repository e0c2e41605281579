"""What every medium can draw: a bag's card, the bag opened up, and a matched pair."""

from collections.abc import Iterable
from functools import cached_property
from html import escape

import numpy as np
import streamlit as st

from miml_core._runtime import Workspace
from miml_core.datasets import Bags, Bools, Dataset, Floats, instance_table
from miml_core.explain import Matching, instance_distances
from pages.ui import display, palette
from pages.ui.media import thumbnails
from pages.ui.media.charts import instance_matrix

_MOST_CHIPS = 6
_TYPICAL_BAGS = 300
_MOST_MATRIX_ROWS = 40


class Medium:
    """A bag as plain vectors. Other media override what they can show better."""

    legend = (
        "This set has no pictures. A card has a row for each instance and a column for each "
        "feature: orange above the set's mean, blue below."
    )
    shows_instances = False
    """Whether `instance_card` can draw an instance on its own."""

    def __init__(self, data: Dataset, workspace: Workspace) -> None:
        self.data, self.workspace = data, workspace

    @cached_property
    def _typical(self) -> tuple[Floats, Floats]:
        some = np.concatenate(self.data.bags[:: max(1, len(self.data) // _TYPICAL_BAGS)])
        spread = some.std(axis=0)
        return some.mean(axis=0), np.where(spread > 0, spread, 1.0)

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

    def face(self, bag: int) -> str:
        data = self.data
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

    def instance_card(self, bag: int, instance: int, caption: str) -> str:
        """`caption` is HTML."""
        raise NotImplementedError

    def show_opened(self, bag: int) -> None:
        values = instance_table(self.data, bag)
        digits = dict.fromkeys(values.columns, st.column_config.NumberColumn(format="%.5g"))
        display.table(values, "The bag's unscaled values", hide_index=False, column_config=digits)

    def show_matched(self, pair: tuple[int, int], seen: Bags, matching: Matching) -> None:
        """`seen` has all bags in the coordinates in which they were matched."""
        distances = instance_distances(*(seen[bag][:_MOST_MATRIX_ROWS] for bag in pair))
        figure = instance_matrix(distances, matching)
        display.chart(figure, "instance-matrix", "Instance distances, with the matches outlined")
        if self.data.sizes[list(pair)].max() > _MOST_MATRIX_ROWS:
            st.caption(f"Only the first {_MOST_MATRIX_ROWS} instances of a bag are drawn.")


def id_tag(bag_id: str) -> str:
    """Cut from the left when it does not fit: file names differ at their end."""
    return f'<span class="id" title="{escape(bag_id)}"><bdi>#{escape(bag_id)}</bdi></span>'


def grid(cards: Iterable[str], least_width: int = 120) -> str:
    return f'<div class="grid" style="--least:{least_width}px">{"".join(cards)}</div>'


def row(cards: Iterable[str], columns: int) -> str:
    return f'<div class="row" style="--columns:{columns}">{"".join(cards)}</div>'
