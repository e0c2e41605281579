"""The lesson's last two steps, which are about a real set."""

import json
from collections.abc import Iterator
from functools import partial
from html import escape

from miml_core.evaluation import Experiment
from miml_core.explain import SideBySide, find_cases
from miml_core.teaching.experiments import figure_one
from miml_core.views.blocks import Block, Cards, sentences
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import row
from miml_core.views.gallery import GalleryView
from miml_core.views.parts import Stage
from miml_core.views.requests import NeighborsRequest
from miml_core.views.words import describe_protocol
from miml_core.views.writers.html import SavedView, saved_view

_SHOWN, _MOST_CHARACTERS = 6, 7_000_000


def figure(experiment: Experiment) -> dict[str, object]:
    """Give Figure 1, and the words that say what it is of."""
    data = experiment.data
    about = sentences(f"{data.name}: {describe_protocol(experiment)}.", data.credit, data.terms)
    return figure_one(experiment) | {"about": about}


class _Cases(GalleryView):
    """A strip of the request's test bags, and then each one beside its references."""

    def blocks(self) -> Iterator[Block]:
        near = self.near
        medium = medium_of(near.data, near.experiment.workspace)
        bags = self.request.bags_in("show", near.data)
        strip = "".join(
            medium.card(bag, action=f'data-set="toy_case={number}"')
            for number, bag in enumerate(bags, 1)
        )
        html = f'<div class="strip" style="--least:{medium.card_width}px">{strip}</div>'
        yield Cards("", lambda: html, sentences(near.fault, medium.legend))
        spaces = {title: side.instances for title, side in near.sides.items() if side.instances}
        for bag in bags:
            stage = Stage(medium, bag, spaces, None)
            yield stage.cards(partial(self._references, stage))

    def _references(self, stage: Stage) -> str:
        html, least = "", stage.medium.card_width * 3 // 4
        for side in self.near.sides:
            nearest = self.near.references(side, stage.bag)[:_SHOWN]
            cards = (stage.neighbor(side, bag, f"{distance:.3g}", "") for bag, distance in nearest)
            title = f"{escape(side)} distance: the nearest references"
            html += f"<h4>{title}</h4>{row(cards, _SHOWN, least)}"
        return html


def gallery(experiment: Experiment) -> SavedView:
    """Give a fair sample of test bags. Where sounds would not fit in the file, there are fewer."""
    near = SideBySide(experiment, 0)
    ids = tuple(near.data.bag_ids[bag] for bag in find_cases(near))
    for count in (20, 10, 5, 2, 1):
        saved = saved_view(_Cases(NeighborsRequest(show=ids[:count]), near))
        if len(json.dumps(saved)) <= _MOST_CHARACTERS:
            return saved
    return saved | {"sounds": {}}
